/* Assembly with only main: the runtime sets up the stack, and C functions can be called. */

    .text
    .globl main
main:
    li a1, 0                /* F(n) */
    li t0, 1                /* F(n + 1) */
    li t1, 20
next:
    add t2, a1, t0
    mv a1, t0
    mv t0, t2
    addi t1, t1, -1
    bnez t1, next

    la a0, format
    call printf
    li a0, 0
    call exit

    .section .rodata
format:
    .string "F(20) = %d\n"
