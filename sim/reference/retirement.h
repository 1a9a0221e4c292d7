// The record of one instruction or trap: RetirementPort in coosca/core/record.py.
// write_header in coosca/simulate/record.py writes this file.
#pragma once

#include <cstdint>

namespace reference {

// Values are zero-extended from xlen.
struct Retirement {
    uint64_t pc = {};
    uint64_t tval = {};
    uint64_t rs1_value = {};
    uint64_t rs2_value = {};
    uint64_t rs3_value = {};
    uint64_t rd_value = {};
    uint64_t rd2_value = {};
    uint64_t frs1_value = {};
    uint64_t frs2_value = {};
    uint64_t frs3_value = {};
    uint64_t frd_value = {};
    uint64_t load_value = {};
    uint64_t store_value = {};
    uint64_t csr_value = {};
    uint64_t virtual_address = {};
    uint32_t instruction = {};
    uint32_t address = {};
    uint16_t csr = {};
    uint8_t tag = {};
    uint8_t mode = {};
    uint8_t cause = {};
    uint8_t rd = {};
    uint8_t rd2 = {};
    uint8_t frd = {};
    uint8_t fflags = {};
    uint8_t size = {};
    uint8_t rs1 = {};
    uint8_t rs2 = {};
    uint8_t rs3 = {};
    uint8_t reads_frs = {};
    uint8_t beside = {};
    bool trap = {};
    bool interrupt = {};
    bool writes_frd = {};
    bool load = {};
    bool store = {};
    bool csr_changed = {};
    bool reads_rs1 = {};
    bool reads_rs2 = {};
    bool reads_rs3 = {};
};

}  // namespace reference

// The members that the core reports. The reference and the harness fill in the rest.
#define FOR_EACH_REPORTED(DO) \
    DO(tag) \
    DO(pc) \
    DO(instruction) \
    DO(mode) \
    DO(trap) \
    DO(interrupt) \
    DO(cause) \
    DO(tval) \
    DO(rs1_value) \
    DO(rs2_value) \
    DO(rs3_value) \
    DO(rd) \
    DO(rd_value) \
    DO(rd2) \
    DO(rd2_value) \
    DO(frs1_value) \
    DO(frs2_value) \
    DO(frs3_value) \
    DO(writes_frd) \
    DO(frd) \
    DO(frd_value) \
    DO(fflags) \
    DO(load) \
    DO(store) \
    DO(address) \
    DO(size) \
    DO(load_value) \
    DO(store_value) \
    DO(csr_changed) \
    DO(csr) \
    DO(csr_value)

// Those that a second lane reports.
#define FOR_EACH_PAIRED(DO) \
    DO(tag) \
    DO(pc) \
    DO(instruction) \
    DO(mode) \
    DO(rs1_value) \
    DO(rs2_value) \
    DO(rs3_value) \
    DO(rd) \
    DO(rd_value)
