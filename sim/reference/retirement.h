// The record of one instruction or trap: RetirementPort in coosca/core/ports.py.
#pragma once

#include <cstdint>

namespace reference {

// Values are zero-extended from xlen.
struct Retirement {
    uint64_t pc = 0;
    uint64_t tval = 0;
    uint64_t rs1_value = 0, rs2_value = 0;
    uint64_t rd_value = 0;
    uint64_t store_value = 0;
    uint64_t csr_value = 0;
    uint32_t instruction = 0;
    uint32_t address = 0;
    uint16_t csr = 0;
    uint8_t mode = 0;
    uint8_t cause = 0;
    uint8_t rd = 0;
    uint8_t size = 0;
    bool trap = false, interrupt = false;
    bool load = false, store = false;
    bool csr_changed = false;

    // Only the reference fills these in.
    bool reads_rs1 = false, reads_rs2 = false;
    uint8_t rs1 = 0, rs2 = 0;
    uint64_t virtual_address = 0;
};

}  // namespace reference
