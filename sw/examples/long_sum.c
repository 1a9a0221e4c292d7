// Adds up 1 MiB, which is far more than a cache holds.
#include <coosca.h>
#include <stdio.h>

#define WORDS ((1 << 20) / sizeof(long))

static volatile long numbers[WORDS];

int main(void) {
    long expected = 0, total = 0;
    for (unsigned long i = 0; i < WORDS; i += 509) expected += numbers[i] = i;

    unsigned long cycles = read_cycles(), instructions = read_instructions();
    for (unsigned long i = 0; i < WORDS; i++) total += numbers[i];
    cycles = read_cycles() - cycles, instructions = read_instructions() - instructions;

    printf("cycles %lu instret %lu\n", cycles, instructions);
    return total != expected;
}
