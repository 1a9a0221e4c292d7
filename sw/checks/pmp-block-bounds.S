/* A NAPOT region matches its own block and no other, whatever the block's place and size.
   Each block is probed at every address that differs from its own in one bit. */
#include "check.h"

#define PAGE 4096
#define MPRV (1 << 17)
#define MPP (3 << 11)

main:
#if defined(HAS_PMP) && defined(HAS_U)
    csrwi pmpcfg0, 0x19     /* NAPOT, readable */
    li s0, RAM_BASE
    li s1, RAM_END - RAM_BASE
    li s2, PAGE             /* the size of a block */
size:
    mv s3, s2               /* its offset in RAM */
place:
    add a0, s0, s3
    srli t0, s2, 1
    addi t0, t0, -1
    or t0, t0, a0
    srli t0, t0, 2
    csrw pmpaddr0, t0
    li s4, PAGE             /* the bit that differs */
probe:
    xor a1, a0, s4
    li s10, 0
    la s11, 1f
    li t0, MPP
    csrc mstatus, t0
    li t0, MPRV
    csrs mstatus, t0
    lw t1, 0(a1)            /* as user mode */
1:  li t0, MPRV
    csrc mstatus, t0
    sltu t0, s4, s2         /* inside the block? */
    seqz t1, s10
    bne t0, t1, fail

    slli s4, s4, 1
    bltu s4, s1, probe
    slli s3, s3, 1
    bltu s3, s1, place
    slli s2, s2, 1
    bltu s2, s1, size
#endif
    j pass
