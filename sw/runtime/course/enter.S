/* Starts assembly as a teaching simulator does: with every register zero, but for the stack.

   __enter(a0, a1, sp) never returns. ENTRY is the program's first label. */

    .text
    .globl __enter
__enter:
    mv sp, a2
    .irp n, 5, 6, 7, 8, 9, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    li x\n, 0
    .endr
#ifdef __riscv_flen
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#if __riscv_flen == 64
    fcvt.d.w f\n, zero
#else
    fcvt.s.w f\n, zero
#endif
    .endr
#endif
    call ENTRY
    tail EXIT
    .size __enter, . - __enter
