// Copies 1 MiB with a plain loop, which is far more than a cache holds.
#include <coosca.h>
#include <stdio.h>

#define WORDS ((1 << 20) / sizeof(long))

static long from[WORDS], to[WORDS];

int main(void) {
    const volatile long* source = from;  // Or the compiler would call memcpy.
    for (unsigned long i = 0; i < WORDS; i += 509) from[i] = i;

    unsigned long cycles = read_cycles(), instructions = read_instructions();
    for (unsigned long i = 0; i < WORDS; i++) to[i] = source[i];
    cycles = read_cycles() - cycles, instructions = read_instructions() - instructions;

    printf("cycles %lu instret %lu\n", cycles, instructions);
    for (unsigned long i = 0; i < WORDS; i += 509)
        if (((volatile long*)to)[i] != (long)i) return 1;
    return 0;
}
