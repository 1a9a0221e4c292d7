/* A kernel that treats the board as xv6 does. It runs in supervisor mode with paging, leaves the
   A and D bits to the hardware, and serves the timer, the UART and the disk by interrupts.
   Each digit that is typed names a sector, which it copies to one page and runs in user mode,
   with no FENCE.I. At any other key it writes what the programs gave to sector 0, and exits. */
#include <coosca.h>

#include "virtio.h"

#define PLIC(offset) (*(volatile uint32_t *)(0x0c000000 + (offset)))
#define UART ((volatile uint8_t *)0x10000000)
enum { DISK_SOURCE = 1, UART_SOURCE = 10, CLAIM = 0x201004, TICK = 2000 };
enum { V = 1, RWX = 14, U = 16, A = 64, SIE = 2, SPP = 1 << 8, USER_BASE = 0x40000000 };

static uint64_t root[512] __attribute__((aligned(4096)));
static uint64_t middle[512] __attribute__((aligned(4096)));
static uint64_t leaves[512] __attribute__((aligned(4096)));
static uint8_t page[4096] __attribute__((aligned(4096))), block[SECTOR], results[SECTOR];
static volatile int ticks, disk_is_busy, typed;
static volatile char keys[64];

__attribute__((interrupt("supervisor"), aligned(4))) static void on_trap(void) {
    const uintptr_t cause = read_csr(scause);
    if (cause == (CAUSE_IS_INTERRUPT | 5)) {
        ticks++;
        write_csr(0x14d, read_csr(time) + TICK);
    } else if (cause == (CAUSE_IS_INTERRUPT | 9)) {
        const unsigned source = PLIC(CLAIM);
        if (source == DISK_SOURCE) REGISTER(ACKNOWLEDGE) = REGISTER(CAUSES), disk_is_busy = 0;
        while (source == UART_SOURCE && UART[5] & 1) keys[typed++] = UART[0];
        PLIC(CLAIM) = source;
    } else if (cause == 8) { /* The user's program has ended, so go on in run_user. */
        write_csr(sepc, read_csr(sscratch));
        set_csr(sstatus, SPP);
    } else {
        *(volatile uint32_t *)0x100000 = (50 + cause) << 16 | 0x3333;
    }
}

#define SLEEP_UNTIL(condition) \
    for (int done = 0; !done;) { \
        clear_csr(sstatus, SIE); \
        if (!(done = (condition))) wait_for_interrupt(); \
        set_csr(sstatus, SIE); \
    }

static void use_disk(int kind, int sector, void *data) {
    disk_is_busy = 1;
    prepare(kind, sector, data, SECTOR);
    submit();
    SLEEP_UNTIL(!disk_is_busy);
    CHECK(status == OK);
}

static int run_user(void) {
    register uintptr_t result __asm__("a0") = USER_BASE;
    clear_csr(sstatus, SIE | SPP);
    set_csr(sstatus, 1 << 5);
    __asm__ volatile("la t0, 1f; csrw sscratch, t0; csrw sepc, %0; sret; 1:"
                     : "+r"(result) : : "t0", "memory");
    return result;
}

static uint64_t entry(uintptr_t address, int flags) { return address >> 2 | flags | V; }

static void kernel(void) {
    root[0] = entry(0, RWX);
    root[1] = entry((uintptr_t)middle, 0);
    root[2] = entry(0x80000000, RWX);
    middle[0] = entry((uintptr_t)leaves, 0);
    leaves[0] = entry((uintptr_t)page, RWX | U);
    write_csr(satp, 8ull << 60 | (uintptr_t)root >> 12);
    __asm__ volatile("sfence.vma");

    write_csr(stvec, on_trap);
    write_csr(0x14d, read_csr(time) + TICK);
    PLIC(4 * DISK_SOURCE) = PLIC(4 * UART_SOURCE) = 1;
    PLIC(0x2080) = 1 << DISK_SOURCE | 1 << UART_SOURCE;
    UART[1] = 1;
    write_csr(sie, 0x220);
    start_disk();
    use_disk(IN, 0, block);
    printf("last time: %s\n", block);

    for (int n = 0;; n++) {
        SLEEP_UNTIL(typed > n);
        if (keys[n] < '1' || keys[n] > '9') break;
        use_disk(IN, keys[n] - '0', block);
        memcpy(page, block, SECTOR);
        results[n] = run_user();
    }
    SLEEP_UNTIL(ticks >= 20);
    CHECK(leaves[0] & A);
    use_disk(OUT, 0, results);
    printf("this time: %s\n", results);
    exit(0);
}

int main(void) {
    write_csr(pmpaddr0, -1);
    write_csr(pmpcfg0, 0x0f);
    write_csr(medeleg, 0xffff);
    write_csr(mideleg, 0xffff);
    write_csr(0x30a, 1ull << 63);
    write_csr(mcounteren, 2);
    clear_csr(mstatus, 3 << 11);
    set_csr(mstatus, 1 << 11);
    write_csr(mepc, kernel);
    __asm__ volatile("mret");
}
