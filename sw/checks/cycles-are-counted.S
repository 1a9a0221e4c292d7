/* The reference takes mcycle on trust, so only a program can tell that it counts. */
#include "check.h"

main:
#ifdef HAS_ZICNTR
    csrw mcycle, zero
    .rept 20
    nop
    .endr
    csrr a0, mcycle
    li t0, 20
    bltu a0, t0, fail
    li t0, 100000
    bgeu a0, t0, fail

    csrwi mcountinhibit, 1
    csrr a0, mcycle
    nop
    csrr a1, mcycle
    bne a0, a1, fail
#endif
    j pass
