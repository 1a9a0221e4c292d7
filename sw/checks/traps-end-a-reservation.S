/* The specification leaves it open whether a trap or a return ends a reservation. On our cores and
   in the reference each does, and lock step compares the two. */
#include "check.h"

main:
#ifdef HAS_A
    la s0, word
    la s11, 1f
    lr.w t0, (s0)
    ecall
1:  sc.w t1, t0, (s0)

    li t0, 3 << 11          /* return to machine mode */
    csrs mstatus, t0
    la t0, 2f
    csrw mepc, t0
    lr.w t0, (s0)
    mret
2:  sc.w t1, t0, (s0)
#endif
    j pass

    .data
    .balign 4
word:
    .word 0
