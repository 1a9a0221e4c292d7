/* Counts on a board's LEDs, four steps a second, until a button is pressed. */
#include <coosca.h>
#include <stdio.h>

#ifndef GPIO_BASE
#error "This program needs a board's LEDs and buttons: use coosca fpga load, build or simulate."
#endif

#ifndef CYCLES_PER_STEP
#define CYCLES_PER_STEP (SOC_CLOCK_HZ / 4)
#endif

int main(void) {
    for (unsigned count = 1;; count++) {
        GPIO_OUTPUT = count;
        for (uint32_t start = read_csr(mcycle); (uint32_t)read_csr(mcycle) - start < CYCLES_PER_STEP;) {
            if (GPIO_INPUT) {
                printf("Button %d was pressed.\n", __builtin_ctz(GPIO_INPUT));
                return 0;
            }
        }
    }
}
