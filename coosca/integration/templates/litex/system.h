#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#define CSR_MSTATUS_MIE 0x8

#define csrr(csr) ({ unsigned long value_; __asm__ volatile("csrr %0, " #csr : "=r"(value_)); value_; })
#define COOSCA_CSR(op, csr, value) \
    ({ __asm__ volatile(op " " #csr ", %0" : : "rK"((unsigned long)(value)) : "memory"); })
#define csrw(csr, value) COOSCA_CSR("csrw", csr, value)
#define csrs(csr, bits) COOSCA_CSR("csrs", csr, bits)
#define csrc(csr, bits) COOSCA_CSR("csrc", csr, bits)

static inline void flush_cpu_icache(void) { __asm__ volatile("{{flush_instructions}}" : : : "memory"); }

/* Writes back and forgets every line, so that the next load sees what a device has written. */
static inline void flush_cpu_dcache(void) { __asm__ volatile("{{flush_data}}" : : : "memory"); }

void flush_l2_cache(void);
void busy_wait(unsigned int milliseconds);
void busy_wait_us(unsigned int microseconds);

#ifdef __cplusplus
}
#endif
