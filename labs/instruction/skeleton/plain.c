/* What you are to beat. */
#include <stdint.h>

unsigned long distance(const uint8_t *a, const uint8_t *b, unsigned long count) {
    unsigned long total = 0;
    for (unsigned long i = 0; i < count; i++) total += a[i] > b[i] ? a[i] - b[i] : b[i] - a[i];
    return total;
}
