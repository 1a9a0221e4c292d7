/* In the last halfword of RAM, a compressed instruction runs and a longer one faults. */
#include "check.h"

main:
#if defined(HAS_C) && defined(HAS_ZIFENCEI)
    li s0, RAM_END - 2
    li t0, 0x8082           /* c.jr ra */
    sh t0, 0(s0)
    fence.i
    jalr s0

    li t0, 0x0013           /* the first half of a nop */
    sh t0, 0(s0)
    fence.i
    la s11, 1f
    jr s0
1:  li t0, 1                /* an instruction access fault */
    bne s10, t0, fail
    addi s0, s0, 2
    bne s9, s0, fail
#endif
    j pass
