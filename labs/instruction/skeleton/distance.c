/* Your version of plain.c. See handout.md. */
#include <coosca.h>

unsigned long distance(const uint8_t *a, const uint8_t *b, unsigned long count) {
    unsigned long total = 0;
    for (unsigned long i = 0; i < count; i++) total += difference(a[i], b[i]); /* TODO */
    return total;
}
