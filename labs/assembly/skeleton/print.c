/* Your C. See handout.md. */
#include <stdint.h>

#define UART ((volatile uint8_t *)0x10000000)

void print_decimal(long value) {
    (void)value; /* TODO */
    UART[0] = '?';
}
