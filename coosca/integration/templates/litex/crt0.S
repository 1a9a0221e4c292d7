/* The start of LiteX's BIOS, and of programs that are built as it is. */

#if __riscv_xlen == 64
#define STORE sd
#define LOAD ld
#else
#define STORE sw
#define LOAD lw
#endif
#if __riscv_flen == 64
#define STORE_FLOAT fsd
#define LOAD_FLOAT fld
#else
#define STORE_FLOAT fsw
#define LOAD_FLOAT flw
#endif
#ifdef __riscv_flen
#define FRAME (50 * 8)
#else
#define FRAME (16 * 8)
#endif

/* Saves or restores the registers that a C function may change. */
.macro each_register integer, float
    .set .Lplace, 0
    .irp name, ra, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7
    \integer \name, .Lplace(sp)
    .set .Lplace, .Lplace + 8
    .endr
#ifdef __riscv_flen
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \float f\n, .Lplace(sp)
    .set .Lplace, .Lplace + 8
    .endr
#endif
.endm

    .text
    .globl _start
_start:
    lla sp, _fstack
    lla t0, trap_entry
    csrw mtvec, t0
#ifdef __riscv_flen
    li t0, 1 << 13 /* mstatus.FS: turn the floating-point unit on */
    csrs mstatus, t0
#endif

    lla t0, _fdata
    lla t1, _edata
    lla t2, _fdata_rom
    j 2f
1:  lw t3, 0(t2)
    sw t3, 0(t0)
    addi t0, t0, 4
    addi t2, t2, 4
2:  bltu t0, t1, 1b

    lla t0, _fbss
    lla t1, _ebss
    j 4f
3:  sw zero, 0(t0)
    addi t0, t0, 4
4:  bltu t0, t1, 3b

    li t0, 1 << 11 /* mie.MEIE */
    csrw mie, t0
    call main
5:  j 5b

    .balign 4
trap_entry:
    addi sp, sp, -FRAME
    each_register STORE, STORE_FLOAT
    csrr a1, mcause
    bgez a1, exception
#ifdef __riscv_flen
    frcsr t0
    sw t0, FRAME - 8(sp)
#endif
    call isr
#ifdef __riscv_flen
    lw t0, FRAME - 8(sp)
    fscsr t0
#endif
    each_register LOAD, LOAD_FLOAT
    addi sp, sp, FRAME
    mret

/* LiteX's isr knows only interrupts. Calling it for ever lets the UART send the message. */
exception:
    lla a0, message
    csrr a2, mepc
    csrr a3, mtval
    call printf
1:  call isr
    j 1b

    .section .rodata
message:
    .string "\nException %lu at 0x%lx, with mtval 0x%lx. The CPU has stopped.\n"

#if __riscv_xlen == 64
// LiteX's interrupt handler counts trailing zeros, and its library has that only for 32 bits.
    .text
    .weak __ctzdi2
__ctzdi2:
    neg t0, a0
    and t0, t0, a0
    li a0, -1
1:  addi a0, a0, 1
    srli t0, t0, 1
    bnez t0, 1b
    ret
#endif
