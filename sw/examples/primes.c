/* The sieve of Eratosthenes, timed with the hart's counters. */
#include <coosca.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIMIT = 10000 };

static int count_primes(char *crossed_out) {
    int count = 0;
    for (int n = 2; n < LIMIT; n++) {
        if (crossed_out[n]) continue;
        count++;
        for (int multiple = n * n; multiple < LIMIT; multiple += n) crossed_out[multiple] = 1;
    }
    return count;
}

int main(void) {
    char *crossed_out = calloc(LIMIT, 1);
    if (!crossed_out) {
        puts("There is not enough RAM.");
        return 1;
    }
    unsigned long long cycles = read_cycles(), instructions = read_instructions();
    int count = count_primes(crossed_out);
    cycles = read_cycles() - cycles;
    instructions = read_instructions() - instructions;

    printf("%d primes below %d\n", count, LIMIT);
    printf("%llu instructions in %llu cycles\n", instructions, cycles);
    return 0;
}
