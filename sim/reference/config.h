// What the reference knows of a design: the C++ form of Hart and Platform in coosca/.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace reference {

struct Region {
    // `finisher`, `clint`, `plic`, `uart` and `virtio_block` have models here. Other devices use
    // the callbacks.
    std::string name;
    uint64_t base = 0, size = 0;
    bool memory = false;  // ordinary RAM; a region that is only executable is a ROM
    bool executable = false;
    bool writable = true;
    unsigned interrupt_source = 0;  // its input of the PLIC, or 0

    bool holds(uint64_t address) const { return address - base < size; }
};

struct CustomInstruction {
    uint32_t mask = 0, match = 0;
    bool reads_rs1 = true, reads_rs2 = true, reads_rs3 = false;
    bool writes_rd = true, writes_rs1 = false;
    // The same for the floating-point registers. `reads_frs` has a bit for each of the three.
    unsigned reads_frs = 0;
    bool writes_frd = false, writes_frs1 = false;
};

class Hart;

// What a custom instruction's model is given, and the results that it fills in.
struct CustomCall {
    Hart* hart;  // for Hart::access_for_model
    uint64_t operands[3];
    uint64_t result = 0, new_rs1 = 0;
    uint64_t float_operands[3] = {}, float_result = 0, new_frs1 = 0;
};

struct Config {
    unsigned xlen = 64;
    std::vector<std::string> extensions;  // "i", "m", "zicsr", ...
    // A word of each standard instruction that the design has without the rest of its extension.
    std::vector<uint32_t> lone_instructions;
    std::string modes = "m";              // "m", "mu" or "msu"
    bool sv39 = false;
    unsigned asid_bits = 0;
    bool updates_accessed_dirty = false;
    unsigned pmp_entries = 0, pmp_grain = 4096;
    bool coherent_fetch = false;  // so a program needs no FENCE.I
    bool allows_misaligned = false;  // loads and stores in RAM, without paging
    bool traps_end_reservation = true;
    unsigned event_counters = 0;
    unsigned triggers = 0;
    bool has_debug_mode = false;
    std::vector<CustomInstruction> custom_instructions;
    std::vector<unsigned> custom_csrs;

    std::vector<Region> regions;
    uint64_t reset_address = 0x1000;
    unsigned cycles_per_tick = 5;

    // The model of custom_instructions[index]. Called once each time that one retires or faults.
    std::function<void(unsigned index, uint32_t word, CustomCall* call)> run_custom;
    // Without these, a custom CSR is taken from the core in lock step, and is plain storage alone.
    std::function<uint64_t(unsigned number)> read_custom_csr;
    std::function<void(unsigned number, uint64_t value)> write_custom_csr;
    // Accesses to regions[index], when it has no model here. Never called in lock step.
    std::function<uint64_t(unsigned index, uint64_t offset, unsigned bytes)> read_device;
    std::function<void(unsigned index, uint64_t offset, unsigned bytes, uint64_t value)>
        write_device;

    bool has(const std::string& extension) const {
        return std::find(extensions.begin(), extensions.end(), extension) != extensions.end();
    }
    bool has_mode(char letter) const { return modes.find(letter) != std::string::npos; }
    uint64_t xlen_mask() const { return ~uint64_t{0} >> (64 - xlen); }
};

}  // namespace reference
