/* The measured region of a benchmark, under the name that riscv-tests give it. */
#include <coosca/hart.h>
#include <stdio.h>

#include "stats.h"

unsigned long long measured_cycles;

void setStats(int enable) {
    static unsigned long long first_cycle, first_instruction;
    unsigned long long cycle = read_cycles(), instruction = read_instructions();
    if (enable) {
        first_cycle = cycle;
        first_instruction = instruction;
    } else {
        measured_cycles = cycle - first_cycle;
        printf("cycles %llu instret %llu\n", measured_cycles, instruction - first_instruction);
    }
}
