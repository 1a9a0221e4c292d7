/* The rules of Sstc. */
#include <coosca.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define STCE ((uintptr_t)1 << (__riscv_xlen - 1))
enum { STIP = 1 << 5, MPP = 3 << 11, TIME_VISIBLE = 2, FAR = 50000000 };
static volatile uintptr_t cause;

void handle_trap(struct trap_frame *frame) {
    cause = frame->cause;
    frame->pc = frame->x[1];
    set_csr(mstatus, MPP);
}

static void set_deadline(uint64_t time) {
    write_csr(0x14d, time);
#if __riscv_xlen == 32
    write_csr(0x15d, time >> 32);
#endif
}

static void enable(uintptr_t stce) {
#if __riscv_xlen == 32
    write_csr(0x31a, stce);
    write_csr(0x30a, 0); /* The low half has no say. */
#else
    write_csr(0x30a, stce);
#endif
}

static int supervisor_may_read_it(void) {
    __asm__ volatile("la ra, 2f; la t0, 1f; csrw mepc, t0; csrc mstatus, %0; csrs mstatus, %1;"
                     "mret; 1: csrr t0, 0x14d; ecall; 2:"
                     : : "r"(MPP), "r"(1 << 11) : "ra", "t0", "memory");
    return cause == 9;
}

static int pending(void) { return read_csr(mip) & STIP; }

int main(void) {
    write_csr(pmpaddr0, -1);
    write_csr(pmpcfg0, 0x1f);
    for (int n = 0; n < 4; n++) {
        enable(n & 1 ? STCE : 0);
        write_csr(mcounteren, n & TIME_VISIBLE);
        CHECK(supervisor_may_read_it() == (n == 3));
    }

    enable(0);
    set_deadline(0);
    CHECK(!pending());
    set_csr(mip, STIP);
    CHECK(pending());
    enable(STCE);
    clear_csr(mip, STIP);
    CHECK(pending());
    set_deadline(1ull << 32);
    set_csr(mip, STIP);
    CHECK(!pending());

    /* Only a simulator that skips idle time gets through this in time. */
    const uint64_t due = read_counter(time) + FAR;
    set_deadline(due);
    clear_csr(mstatus, 1 << 3);
    set_csr(mie, STIP);
    wait_for_interrupt();
    CHECK(pending() && read_counter(time) - due < 100);
    return 0;
}
