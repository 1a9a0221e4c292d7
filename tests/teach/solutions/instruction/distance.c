#include <coosca.h>

unsigned long distance(const uint8_t *a, const uint8_t *b, unsigned long count) {
    const uint64_t *wide_a = (const uint64_t *)a, *wide_b = (const uint64_t *)b;
    unsigned long total = 0;
#pragma GCC unroll 8
    for (unsigned long i = 0; i < count / 8; i++) total += difference(wide_a[i], wide_b[i]);
    for (unsigned long i = count & ~7ul; i < count; i++) total += difference(a[i], b[i]);
    return total;
}
