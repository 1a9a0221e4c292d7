/* Prints the distance between two rows of pixels. The checks use their own copy of this file. */
#include <coosca.h>
#include <stdio.h>

unsigned long distance(const uint8_t *a, const uint8_t *b, unsigned long count);

/* The checks put their pixels here before the program starts. */
struct job {
    unsigned long is_given, count;
    uint8_t a[32768], b[32768];
};

int main(void) {
    struct job *job = (struct job *)0x81000000;
    if (job->is_given) return printf("%lu\n", distance(job->a, job->b, job->count)) < 0;

    for (unsigned i = 0; i < 4099; i++) job->a[i] = i * i, job->b[i] = 37 * i;
    unsigned long began = read_cycles(), answer = distance(job->a, job->b, 4099);
    return printf("%lu, in %lu cycles\n", answer, (unsigned long)read_cycles() - began) < 0;
}
