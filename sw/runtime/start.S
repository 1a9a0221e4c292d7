/* The first instructions of a program. a0 is the hart and a1 the device tree. */

#if __riscv_xlen == 64
#define STORE sd
#define LOAD ld
#else
#define STORE sw
#define LOAD lw
#endif
#define WORD (__riscv_xlen / 8)

/* FRAME is the size of struct trap_frame, rounded up to keep the stack aligned. */
#ifdef __riscv_flen
#if __riscv_flen == 64
#define STORE_FLOAT fsd
#define LOAD_FLOAT fld
#else
#define STORE_FLOAT fsw
#define LOAD_FLOAT flw
#endif
#define FLOAT (__riscv_flen / 8)
#define FS (3 << 13)
#define FRAME (40 * WORD + 32 * FLOAT)

/* Loads or stores frame->f. */
.macro each_float instruction
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \instruction f\n, 37 * WORD + \n * FLOAT(sp)
    .endr
.endm
#else
#define FRAME (36 * WORD)
#endif

    .section .text.start, "ax"
.globl _start
_start:
    .option push
    .option norelax
    la gp, __global_pointer$
    .option pop
    la tp, __tls_base
#ifdef __riscv_zicsr
    la t0, trap_entry
    csrw mtvec, t0
#endif
#ifdef __riscv_flen
    li t0, FS
    csrs mstatus, t0
    fscsr zero
#endif

    /* A board's RAM is not zero after a second program is loaded. */
    la t0, __bss_start
    la t1, __bss_end
    j 2f
1:  .set offset, 0
    .rept 16 / WORD
    STORE zero, offset(t0)
    .set offset, offset + WORD
    .endr
    addi t0, t0, 16
2:  bltu t0, t1, 1b

    addi sp, t1, 128 /* enough stack to find the real one */
    mv a0, a1
    call __find_ram_end
    mv sp, a0
    tail __run_main
    .size _start, . - _start

#ifdef __riscv_zicsr
#ifdef CORE_METER_BASE /* Another core's mtvec may be always vectored, and a multiple of 256. */
    .balign 256
trap_entry:
    .option push
    .option norvc
    .rept 32
    j 1f
    .endr
    .option pop
1:
#else
    .balign 4
trap_entry:
#endif
    csrw mscratch, t0
#ifdef OWN_TRAP_STACK /* Assembly from a course may keep anything in sp. */
    .pushsection .bss
    .balign 16
    .space 2048
trap_stack:
    .popsection
    mv t0, sp
    la sp, trap_stack
#else
    /* A wild stack pointer must not hide the trap that it caused, so move it back into RAM. */
    la t0, _start
    bltu sp, t0, 1f
    LOAD t0, __ram_end
    bgtu sp, t0, 1f
    mv t0, sp
    j 2f
1:  mv t0, sp
    LOAD sp, __ram_end
#endif
2:  andi sp, sp, -16
    addi sp, sp, -FRAME
    STORE t0, 2 * WORD(sp)
    csrr t0, mscratch

    .irp n, 0, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    STORE x\n, \n * WORD(sp)
    .endr
    csrr t0, mepc
    csrr t1, mcause
    csrr t2, mtval
    STORE t0, 32 * WORD(sp)
    STORE t1, 33 * WORD(sp)
    STORE t2, 34 * WORD(sp)

#ifdef __riscv_flen
    csrr t0, mstatus
    li t1, FS
    and t0, t0, t1
    STORE t0, 35 * WORD(sp)
    beqz t0, 1f
    fscsr t0, zero
    STORE t0, 36 * WORD(sp)
    each_float STORE_FLOAT
1:
#endif

    mv a0, sp
    call handle_trap

#ifdef __riscv_flen
    /* The handler may have turned floating point on or off, and it stays that way. */
    LOAD t0, 35 * WORD(sp)
    beqz t0, 1f
    csrr t0, mstatus
    li t1, FS
    and t0, t0, t1
    beqz t0, 1f
    LOAD t0, 36 * WORD(sp)
    fscsr t0
    each_float LOAD_FLOAT
1:
#endif
    LOAD t0, 32 * WORD(sp)
    csrw mepc, t0
    .irp n, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 2
    LOAD x\n, \n * WORD(sp)
    .endr
    mret
    .size trap_entry, . - trap_entry
#endif
