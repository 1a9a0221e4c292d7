    .text
    .globl sum, fold
sum:
    li t0, 0
    beqz a1, 2f
1:  lw t1, 0(a0)
    add t0, t0, t1
    addi a0, a0, 4
    addi a1, a1, -1
    bnez a1, 1b
2:  mv a0, t0
    ret

fold:
    addi sp, sp, -32
    sd ra, 0(sp)
    sd s0, 8(sp)
    sd s1, 16(sp)
    sd s2, 24(sp)
    mv s0, a0
    mv s1, a1
    mv s2, a2
    li a0, 0
3:  beqz s2, 4f
    lw a1, 0(s1)
    jalr s0
    addi s1, s1, 4
    addi s2, s2, -1
    j 3b
4:  ld ra, 0(sp)
    ld s0, 8(sp)
    ld s1, 16(sp)
    ld s2, 24(sp)
    addi sp, sp, 32
    ret
