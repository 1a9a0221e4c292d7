/* Each program here closes a gap that a mutant found. It runs in machine mode, in lock step.
   It starts at `main`, and jumps to `pass` or `fail`. A trap goes on at the address in s11. */
    .section .text.init
    .globl _start
_start:
    la t0, trap
    csrw mtvec, t0
    la s11, fail
    j main

    .balign 4
trap:
    csrr s10, mcause
    csrr s9, mtval
    mv t6, s11
    la s11, fail
    jr t6

pass:
    li t0, 1
    j exit
fail:
    li t0, 3
exit:
    sw t0, tohost, t1
    j exit

    .section .tohost, "aw"
    .balign 8
    .globl tohost, fromhost
tohost:
    .dword 0
fromhost:
    .dword 0

    .text
