// What the architectural tests ask a platform to define. The core and Spike run the same ELF.
#ifndef COOSCA_MODEL_TEST_H
#define COOSCA_MODEL_TEST_H

// Some releases compare the names of modes as symbols, which Clang wants defined.
.set M, 3
.set S, 1
.set V, 2
.set Vmode, 2  // No mode that a test can go to has this number.

// A trap's signature shows the mode of mtvec, so Spike must start in the one that a core has fixed.
#if defined(COOSCA_MTVEC_MODE)
#define COOSCA_SET_MTVEC_MODE csrwi mtvec, COOSCA_MTVEC_MODE;
#else
#define COOSCA_SET_MTVEC_MODE
#endif

// A test's entry point need not be its first instruction, but the boot ROM jumps to RAM's base.
#define RVMODEL_BOOT                 \
    .pushsection .text.boot, "ax";   \
    .globl _start;                   \
    _start: j rvtest_entry_point;    \
    .popsection;                     \
    COOSCA_SET_MTVEC_MODE

#define RVMODEL_HALT      \
    li x1, 1;             \
    lla x2, tohost;       \
    sw x1, 0(x2);         \
    j .;

#define RVMODEL_DATA_BEGIN           \
    .pushsection .tohost, "aw";      \
    .globl tohost, fromhost;         \
    tohost: .dword 0;                \
    fromhost: .dword 0;              \
    .popsection;                     \
    .balign 16;                      \
    .globl begin_signature;          \
    begin_signature:

#define RVMODEL_DATA_END    \
    .balign 16;             \
    .globl end_signature;   \
    end_signature:

// Results go to the signature alone.
#define RVMODEL_IO_INIT
#define RVMODEL_IO_CHECK()
#define RVMODEL_IO_WRITE_STR(scratch, text)
#define RVMODEL_IO_ASSERT_GPR_EQ(scratch, reg, value)
#define RVMODEL_IO_ASSERT_SFPR_EQ(freg, reg, value)
#define RVMODEL_IO_ASSERT_DFPR_EQ(freg, reg, value)

#define COOSCA_MSIP 0x2000000
#define RVMODEL_SET_MSW_INT li t1, 1; li t2, COOSCA_MSIP; sw t1, 0(t2);
#define RVMODEL_CLEAR_MSW_INT li t2, COOSCA_MSIP; sw x0, 0(t2);
#define RVMODEL_CLEAR_MTIMER_INT
#define RVMODEL_CLEAR_MEXT_INT

#endif
