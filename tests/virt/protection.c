/* Random PMP entries over a small field, judged a byte at a time. GRAIN is the design's. */
#include <coosca.h>
#include <stdio.h>

enum { R = 1, W = 2, X = 4, OFF = 0, TOR = 8, NA4 = 16, NAPOT = 24, KIND = 24 };
enum { ENTRIES = 4, FIELD = 16 * GRAIN, MPRV = 1 << 17, MPP = 3 << 11 };
static uint16_t field[FIELD / 2 + 2] __attribute__((aligned(FIELD)));
static uintptr_t addresses[ENTRIES], begins[ENTRIES], ends[ENTRIES];
static uint8_t configs[ENTRIES];
static volatile uintptr_t cause, value;

static unsigned roll(unsigned sides) {
    static uint32_t state = 1;
    return ((state = state * 1664525 + 1013904223) >> 16) % sides;
}

void handle_trap(struct trap_frame *frame) {
    cause = frame->cause, value = frame->value;
    frame->pc = frame->x[1];
    set_csr(mstatus, MPP);
}

static void choose_entries(void) {
    uintptr_t packed = 0;
    for (int n = 0; n < ENTRIES; n++) {
        const uintptr_t at = (uintptr_t)field + roll(16) * GRAIN;
        int kind = n ? roll(4) * 8 : OFF; /* so that no range starts at address 0 */
        if (kind == NA4 && GRAIN > 4) kind = NAPOT;
        const uintptr_t size = kind == NAPOT ? (GRAIN > 4 ? GRAIN : 8) << roll(3) : 4;
        begins[n] = kind == TOR ? addresses[n - 1] * 4 & -GRAIN : at & -size;
        ends[n] = kind == OFF ? 0 : kind == TOR ? at : begins[n] + size;
        addresses[n] = kind == NAPOT ? (begins[n] + size / 2 - 1) / 4 : at / 4;
        configs[n] = kind | (int[]){0, R, R | W, R | W}[roll(4)] | roll(2) * X;
        packed |= (uintptr_t)configs[n] << 8 * n;
    }
    write_csr(pmpaddr0, addresses[0]);
    write_csr(pmpaddr1, addresses[1]);
    write_csr(pmpaddr2, addresses[2]);
    write_csr(pmpaddr3, addresses[3]);
    write_csr(pmpcfg0, packed);
}

static int allows(uintptr_t address, unsigned size, int right, int in_machine_mode) {
    for (int n = 0; n < ENTRIES; n++) {
        unsigned held = 0;
        for (uintptr_t at = address; at < address + size; at++) held += at >= begins[n] && at < ends[n];
        if (held) return held == size && (in_machine_mode || configs[n] & right);
    }
    return in_machine_mode;
}

#define TRY(instruction)                                                                    \
    __asm__ volatile("la ra, 1f; csrc mstatus, %1; csrs mstatus, %2;" instruction            \
                     "; 1: csrc mstatus, %3"                                                \
                     : : "r"(address), "r"(MPP), "r"(mode), "r"(MPRV) : "ra", "t0", "memory")

static int data_access_is_right(void) {
    const unsigned size = 1 << roll(__riscv_xlen == 64 ? 4 : 3), writes = roll(2);
    const uintptr_t address = (uintptr_t)field + (roll(FIELD) & -size), mode = roll(3) ? MPRV : 0;
    cause = 0;
    switch (size + 16 * writes) {
    case 1: TRY("lb t0, (%0)"); break;
    case 2: TRY("lh t0, (%0)"); break;
    case 4: TRY("lw t0, (%0)"); break;
    case 17: TRY("sb t0, (%0)"); break;
    case 18: TRY("sh t0, (%0)"); break;
    case 20: TRY("amoor.w t0, zero, (%0)"); break;
#if __riscv_xlen == 64
    case 8: TRY("ld t0, (%0)"); break;
    case 24: TRY("sd t0, (%0)"); break;
#endif
    }
    if (allows(address, size, writes ? W : R, !mode)) return cause == 0;
    return cause == (writes ? 7 : 5) && value == address;
}

/* User mode runs an ECALL, whose halves may lie in two regions. */
static int fetch_is_right(void) {
    const uintptr_t address = (uintptr_t)field + roll(FIELD / 2) * 2, mode = 0;
    ((uint16_t *)address)[0] = 0x73;
    ((uint16_t *)address)[1] = 0;
    TRY("csrw mepc, %0; mret");
    for (uintptr_t half = address; half < address + 4; half += 2)
        if (!allows(half, 2, X, 0)) return cause == 1 && value == half;
    return cause == 8;
}

int main(void) {
    write_csr(pmpaddr0, -1);
    if ((read_csr(pmpaddr0) & -read_csr(pmpaddr0)) != GRAIN / 4) return puts("wrong grain"), 1;
    for (int round = 0; round < 100; round++) {
        choose_entries();
        for (int n = 0; n < 10; n++)
            if (!(n % 4 ? data_access_is_right() : fetch_is_right()))
                return printf("round %d, access %d: cause %d\n", round, n, (int)cause), 1;
    }
    return 0;
}
