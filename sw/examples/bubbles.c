/* Measures what hazards cost. Compare --design five_stage with --design six_stage. */
#include <coosca.h>
#include <stdio.h>

/* The cycles that two instructions take between two reads of the counter. */
#define CYCLES(first, second)                                                                      \
    ({                                                                                             \
        long before, after;                                                                        \
        __asm__ volatile("csrr %0, mcycle\n" first "\n" second "\ncsrr %1, mcycle"                 \
                         : "=&r"(before), "=r"(after)                                              \
                         :                                                                         \
                         : "t0");                                                                  \
        (int)(after - before);                                                                     \
    })

int main(void) {
    int plain = CYCLES("nop", "nop");
    int result = CYCLES("li t0, 1", "addi t0, t0, 1") - plain;
    int load = CYCLES("lw t0, 0(sp)", "addi t0, t0, 1") - plain;
    int branch = CYCLES("beq zero, zero, 1f; nop", "1: nop") - plain;
    printf("Bubbles: %d after a sum, %d after a load, %d after a taken branch.\n", result, load,
           branch);
    return 0;
}
