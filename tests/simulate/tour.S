# Visits each kind of state that --skip must move, and later looks at it. It waits in WFI before
# it lets an interrupt in, so the same instructions run however long each takes.
#include <coosca/devices.h>
.option norvc
.globl _start
_start:
    la t0, machine_handler; csrw mtvec, t0
    la t0, supervisor_handler; csrw stvec, t0
    li t0, 0x1234; csrw mscratch, t0
    li t0, 4; csrw mcountinhibit, t0; li t0, 1000; csrw minstret, t0; csrw mcountinhibit, zero

    li t0, (0x80100000 >> 2) | 0x3ff; csrw pmpaddr0, t0  # a bit that shows only when it is NAPOT
    li t0, -1; csrw pmpaddr1, t0
    li t0, 0x1f99; csrw pmpcfg0, t0                      # the first is locked
    csrr a0, pmpaddr0

    li s0, UART_BASE
    li t0, 0x83; sb t0, 3(s0); li t0, 77; sb t0, 0(s0); lbu a0, 0(s0)  # the divisor
    li t0, 3; sb t0, 3(s0); li t0, 1; sb t0, 2(s0); li t0, 99; sb t0, 7(s0)
    li s1, PLIC_BASE; li t0, 5; sw t0, 40(s1)
    li t1, PLIC_BASE + 0x2000; li t0, 1 << 10; sw t0, 0(t1)
    li s2, PLIC_BASE + 0x200000; li t0, 2; sw t0, 0(s2)
    li t0, 0x888; csrw mie, t0
    li t0, 2; sb t0, 1(s0)                               # the transmitter's interrupt
    jal let_in
    li s3, CLINT_BASE; li t0, 1; sw t0, 0(s3)
    jal let_in
    li t1, CLINT_BASE + 0xbff8; li t0, 5 << 32; sd t0, 0(t1)
    li s4, CLINT_BASE + 0x4000; li t1, 100000; add t0, t0, t1; sd t0, 0(s4)
    jal let_in
    li t1, CLINT_BASE + 0xbffc; lw a0, 0(t1); lbu a0, 7(s0); lbu a0, 3(s0); lw a0, 40(s1)

    li t0, 1 << 8; csrw medeleg, t0; li t0, 2; csrw mideleg, t0; csrs mie, t0; csrs mip, t0
    la t0, root; srli t0, t0, 12; li t1, 8 << 60; or t0, t0, t1; csrw satp, t0
    li t0, 3 << 11; csrc mstatus, t0
    la t0, user; li t1, 0x40000000; sub t0, t0, t1; csrw mepc, t0
    mret

let_in:
    wfi
    csrsi mstatus, 8
    csrci mstatus, 8
    ret

machine_handler:
    csrr a0, mepc; csrr a0, mstatus; csrr t0, mcause
    bgez t0, finish
    andi t0, t0, 15; li t1, 11; bne t0, t1, 1f
    lw t2, 4(s2)                                         # claim
    li t1, PLIC_BASE + 0x1000; lw a0, 0(t1)              # not pending while it is in service
    lbu a0, 2(s0); lbu a0, 2(s0)                         # the cause is shown once
    sw t2, 4(s2); lw a0, 0(t1)                           # and then it does not come again
1:  sw zero, 0(s3)
    beqz s4, 2f
    li t0, -1; sd t0, 0(s4)
2:  lw a0, 0(s3)
    mret

user:
    la t0, word
    lr.d t1, (t0); addi t1, t1, 1; sc.d a0, t1, (t0)
    sc.d a0, t1, (t0)                                    # fails
    ld a0, 0(t0)
    lr.w t1, (t0); ecall; sc.w a0, t1, (t0)              # fails
    ebreak

supervisor_handler:
    csrr a0, sstatus; csrr t0, scause; csrci sip, 2
    bltz t0, 1f
    csrr t0, sepc; addi t0, t0, 4; csrw sepc, t0
1:  sret

finish:
    csrr a0, mscratch; csrr a0, minstret
    li t0, 'k'; sb t0, 0(s0)
    li t0, FINISHER_BASE; li t1, 0x5555; sw t1, 0(t0)
    j .

.data
.balign 4096
root: .dword 0, 0x20000000 | 0xdf, 0x20000000 | 0xcf  # RAM for the user, and for the supervisor
.fill 509, 8, 0
word: .dword 41
