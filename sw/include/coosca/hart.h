/* Counters, CSRs and traps in machine mode. */
#pragma once

#include <stdint.h>

/* `csr` is a name that the assembler knows, such as mstatus, or a number. */
#define COOSCA_TEXT(csr) #csr
#define read_csr(csr)                                                                              \
    ({                                                                                             \
        uintptr_t value_;                                                                          \
        __asm__ volatile("csrr %0, " COOSCA_TEXT(csr) : "=r"(value_) : : "memory");                \
        value_;                                                                                    \
    })
#define COOSCA_CHANGE_CSR(operation, csr, value)                                                   \
    __asm__ volatile(operation " " COOSCA_TEXT(csr) ", %0" : : "r"((uintptr_t)(value)) : "memory")
#define write_csr(csr, value) COOSCA_CHANGE_CSR("csrw", csr, value)
#define set_csr(csr, bits) COOSCA_CHANGE_CSR("csrs", csr, bits)
#define clear_csr(csr, bits) COOSCA_CHANGE_CSR("csrc", csr, bits)

#if __riscv_xlen == 64
#define read_counter(csr) read_csr(csr)
#else
/* The low half may wrap between the two reads. */
#define read_counter(csr)                                                                          \
    ({                                                                                             \
        uint32_t high_, low_;                                                                      \
        do {                                                                                       \
            high_ = read_csr(csr##h);                                                              \
            low_ = read_csr(csr);                                                                  \
        } while (high_ != read_csr(csr##h));                                                       \
        (uint64_t)high_ << 32 | low_;                                                              \
    })
#endif

#ifdef CORE_METER_BASE /* A core from elsewhere may have no counters, so a device counts for it. */
static inline unsigned long long read_meter(int counter) {
    volatile uint32_t *halves = (volatile uint32_t *)CORE_METER_BASE + 2 * counter;
    uint32_t high, low;
    do high = halves[1], low = halves[0];
    while (high != halves[1]);
    return (uint64_t)high << 32 | low;
}
static inline unsigned long long read_cycles(void) { return read_meter(0); }
static inline unsigned long long read_instructions(void) { return read_meter(1); }
#define read_clock_cycles() read_meter(2) /* These pass even while the core's own clock is held. */
#else
#define read_clock_cycles() read_cycles()
static inline unsigned long long read_cycles(void) { return read_counter(mcycle); }
static inline unsigned long long read_instructions(void) { return read_counter(minstret); }
#endif

/* Bits of mie, and the causes of the same interrupts in mcause. */
enum { SOFTWARE_INTERRUPT = 3, TIMER_INTERRUPT = 7, EXTERNAL_INTERRUPT = 11 };
#define CAUSE_IS_INTERRUPT ((uintptr_t)1 << (__riscv_xlen - 1))

/* Enables one of the interrupts above, and interrupts as a whole. */
static inline void enable_interrupt(int which) {
    set_csr(mie, 1 << which);
    set_csr(mstatus, 1 << 3);
}
static inline void disable_interrupt(int which) { clear_csr(mie, 1 << which); }
static inline void wait_for_interrupt(void) { __asm__ volatile("wfi" : : : "memory"); }

struct trap_frame {
    uintptr_t x[32];
    uintptr_t pc, cause, value; /* mepc, mcause and mtval */
#ifdef __riscv_flen
    /* Unless mstatus.FS was off, these are saved too, and the handler starts with fcsr clear. */
    uintptr_t has_floats, fcsr;
#if __riscv_flen == 64
    uint64_t f[32];
#else
    uint32_t f[32];
#endif
#endif
};

/* Define this to take traps yourself. When it returns, the program goes on from frame->pc with
   the registers in frame->x. */
void handle_trap(struct trap_frame *frame);

/* What happens otherwise: prints the cause, the pc and its symbol, and exits with 100 + cause. */
__attribute__((noreturn)) void report_trap(const struct trap_frame *frame);
