#pragma once

#include <generated/csr.h>
#include <generated/soc.h>
#include <system.h>

#define COOSCA_IRQ_MASK (*(volatile unsigned int *){{mask}}ul)
#define COOSCA_IRQ_PENDING (*(volatile unsigned int *){{pending}}ul)

static inline unsigned int irq_getie(void) { return (csrr(mstatus) & CSR_MSTATUS_MIE) != 0; }

static inline void irq_setie(unsigned int enabled) {
    if (enabled) csrs(mstatus, CSR_MSTATUS_MIE);
    else csrc(mstatus, CSR_MSTATUS_MIE);
}

static inline unsigned int irq_getmask(void) { return COOSCA_IRQ_MASK; }
static inline unsigned int irq_pending(void) { return COOSCA_IRQ_PENDING; }

/* Reading it back leaves time for the line to the core to fall. */
static inline void irq_setmask(unsigned int mask) {
    COOSCA_IRQ_MASK = mask;
    (void)COOSCA_IRQ_MASK;
}
