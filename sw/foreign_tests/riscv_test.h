// The riscv-tests' environment for a core from elsewhere. The usual one tries CSRs that may not
// exist, and ends with an ECALL. This one uses no CSR at all unless the core has traps.
#pragma once
#include_next "riscv_test.h"

#undef RVTEST_CODE_BEGIN
#undef RVTEST_CODE_END
#undef RVTEST_PASS
#undef RVTEST_FAIL

#ifdef __riscv_zicsr
// The table suits an mtvec that is always vectored, or that must be a multiple of 256.
#define TAKE_TRAPS                                                  \
    la t0, trap_vector; csrw mtvec, t0; csrwi mie, 0; init; j 2f;   \
    .option push; .option rvc; .balign 256; .option norvc;          \
    trap_vector: .rept 12; j 1f; .endr; .option pop;                \
    1: csrr t5, mcause; addi t5, t5, -CAUSE_USER_ECALL;             \
    sltiu t5, t5, 4; bnez t5, write_tohost;                         \
    la t5, mtvec_handler; beqz t5, 1f; jr t5;                       \
    1: ori TESTNUM, TESTNUM, 1337; j write_tohost;                  \
    2:
#else
#define TAKE_TRAPS
#endif

#define RVTEST_CODE_BEGIN                                           \
    .section .text.init; .weak mtvec_handler; .globl _start;        \
    _start: j reset_vector;                                         \
    write_tohost: sw TESTNUM, tohost, t5; sw zero, tohost + 4, t5;  \
    j write_tohost;                                                 \
    reset_vector: INIT_XREG; TAKE_TRAPS

#define RVTEST_CODE_END unimp
#define RVTEST_PASS li TESTNUM, 1; j write_tohost
#define RVTEST_FAIL 1: beqz TESTNUM, 1b; sll TESTNUM, TESTNUM, 1; or TESTNUM, TESTNUM, 1; j write_tohost
