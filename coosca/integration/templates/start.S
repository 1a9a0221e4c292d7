/* The first instructions of a program for this core. Build one with

   riscv64-unknown-elf-gcc {{flags}} \
       -ffreestanding -nostdlib -T {{stem}}.ld {{stem}}.start.S main.c \
       $(riscv64-unknown-elf-gcc {{library_flags}} -print-libgcc-file-name)

   What main returns goes to _exit. A trap goes to _trap, which exits with 128 plus its cause.
   A program may define either. */

    .section .text.start, "ax"
    .globl _start
_start:
    .option push
    .option norelax
    lla gp, __global_pointer$
    .option pop
    lla sp, __stack
    lla tp, __tls_base
#if {{has_traps}} /* whether the core takes traps */
    lla t0, _trap
    csrw mtvec, t0
#endif
#ifdef __riscv_flen
    li t0, 1 << 13 /* mstatus.FS: turn the floating-point unit on */
    csrs mstatus, t0
#endif

    lla t0, __data_start
    lla t1, __data_end
    lla t2, __data_source
    j 2f
1:  lbu t3, 0(t2)
    sb t3, 0(t0)
    addi t0, t0, 1
    addi t2, t2, 1
2:  bltu t0, t1, 1b

    lla t1, __bss_end
    j 4f
3:  sb zero, 0(t0)
    addi t0, t0, 1
4:  bltu t0, t1, 3b

    lla s0, __init_array_start
    lla s1, __init_array_end
    j 6f
#if __riscv_xlen == 64
5:  ld t0, 0(s0)
#else
5:  lw t0, 0(s0)
#endif
    jalr t0
    addi s0, s0, __riscv_xlen / 8
6:  bltu s0, s1, 5b

    li a0, 0
    li a1, 0
    call main
    call _exit

    .weak _exit
_exit:
{{finish}}1:  j 1b

#if {{has_traps}}
    .balign 4
    .weak _trap
_trap:
    csrr a0, mcause
    andi a0, a0, 127
    addi a0, a0, 128
    tail _exit
#endif

/* GCC calls these two by itself, to set and to copy arrays and structures. */
    .text
    .weak memset, memcpy
memset:
    add t0, a0, a2
    j 2f
1:  addi t0, t0, -1
    sb a1, 0(t0)
2:  bne t0, a0, 1b
    ret

memcpy:
    mv t0, a0
    add a2, a0, a2
    j 2f
1:  lbu t1, 0(a1)
    sb t1, 0(t0)
    addi a1, a1, 1
    addi t0, t0, 1
2:  bne t0, a2, 1b
    ret
