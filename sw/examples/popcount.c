/* Counts bits with the instruction in soc/examples/popcount.py. Run it with --design popcount. */
#include <coosca.h>
#include <stdio.h>

#ifndef HAS_POPCOUNT
#error "This program needs the popcount instruction: add --design popcount."
#endif

int main(void) {
    unsigned ones = 0;
    for (unsigned n = 0; n < 256; n++) ones += popcount(n);
    printf("The 256 bytes have %u ones.\n", ones);
    return ones != 1024;
}
