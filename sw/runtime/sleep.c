/* Waiting for time to pass. With a timer the core waits in WFI, which a simulator skips. */
#include <coosca/hart.h>
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "host.h"

#if defined CLINT_BASE && !defined CORE_METER_BASE
#define MTIMECMP ((volatile uint32_t *)(CLINT_BASE + 0x4000))
#define MTIME ((volatile uint32_t *)(CLINT_BASE + 0xbff8))
enum { MSTATUS_MIE = 8, MIE_TIMER = 1 << TIMER_INTERRUPT };

static uint64_t read_halves(volatile uint32_t *halves) {
    uint32_t high, low;
    do high = halves[1], low = halves[0];
    while (high != halves[1]);
    return (uint64_t)high << 32 | low;
}

static void set_timer(uint64_t ticks) {
    MTIMECMP[0] = -1;
    MTIMECMP[1] = ticks >> 32;
    MTIMECMP[0] = ticks;
    (void)read_halves(MTIMECMP); /* by which time the interrupt's wire has followed */
}

/* Until `end`, or an interrupt of the program's own, which is then taken. */
static void wait_once(uint64_t end) {
    uintptr_t status = read_csr(mstatus);
    clear_csr(mstatus, MSTATUS_MIE);
    uintptr_t enabled = read_csr(mie);
    uint64_t own_alarm = read_halves(MTIMECMP);
    uint64_t cycles = read_cycles(), ticks = read_halves(MTIME);
    uintptr_t wanted = status & MSTATUS_MIE ? enabled : 0;
    if (!(wanted & MIE_TIMER) || own_alarm > end) set_timer(end);
    write_csr(mie, wanted | MIE_TIMER);
    wait_for_interrupt();

    /* mcycle stands still while a simulator skips, and the program's clock is made from it. */
    cycles += (read_halves(MTIME) - ticks) * CYCLES_PER_TICK;
    if (cycles > read_cycles()) {
#if __riscv_xlen == 32
        write_csr(mcycle, 0);
        write_csr(mcycleh, cycles >> 32);
#endif
        write_csr(mcycle, cycles);
    }
    set_timer(own_alarm);
    write_csr(mie, enabled);
    set_csr(mstatus, status & MSTATUS_MIE);
}
#endif

void __sleep_microseconds(uint64_t count) {
    /* In 65,536ths, since RV32 has no instruction that divides 64 bits. */
    const uint64_t cycles_in_one = ((uint64_t)CLOCK_HZ << 16) / 1000000 + (CLOCK_HZ % 15625 != 0);
    uint64_t end = read_clock_cycles() + (count * cycles_in_one >> 16);
    for (uint64_t now; (now = read_clock_cycles()) < end;) {
#ifdef MTIME
        uint32_t left = end - now > UINT32_MAX ? UINT32_MAX : end - now;
        wait_once(read_halves(MTIME) + left / CYCLES_PER_TICK + 1);
#endif
    }
}

#define WEAK __attribute__((weak))
WEAK unsigned sleep(unsigned seconds) { return __sleep_microseconds(seconds * 1000000ull), 0; }
WEAK int usleep(useconds_t count) { return __sleep_microseconds(count), 0; }

WEAK int nanosleep(const struct timespec *length, struct timespec *left) {
    if (length->tv_sec < 0 || length->tv_nsec < 0 || length->tv_nsec > 999999999)
        return errno = EINVAL, -1;
    __sleep_microseconds(length->tv_sec * 1000000ull + (length->tv_nsec + 999) / 1000);
    if (left) *left = (struct timespec){0, 0};
    return 0;
}
