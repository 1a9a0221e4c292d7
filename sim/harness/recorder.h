// Keeps what the user asked to know about retired instructions.
#pragma once

#include <array>
#include <cstdio>
#include <string>
#include <unordered_map>
#include <vector>

#include "../reference/names.h"
#include "../reference/retirement.h"

namespace harness {

using reference::Retirement;

struct Cost {
    uint64_t pc = 0, instructions = 0, cycles = 0;
};

class Recorder {
public:
    static constexpr unsigned HISTORY = 32;
    static constexpr unsigned F0 = 32, FCSR = 64;  // places in `registers`

    ~Recorder();

    // Only the core knows the `tag` by which the viewer follows an instruction, and its lane.
    void note(const Retirement& record, uint64_t cycle, unsigned tag = 0, unsigned beside = 0) {
        Retirement& retired = recent[noted++ % recent.size()] = record;
        retired.tag = tag;
        retired.beside = beside;
        if (!retired.trap && retired.rd2) registers[retired.rd2] = retired.rd2_value;
        if (!retired.trap && retired.rd) registers[retired.rd] = retired.rd_value;
        if (!retired.trap && retired.writes_frd) registers[F0 + retired.frd] = retired.frd_value;
        if (!retired.trap) registers[FCSR] |= retired.fflags;
        if (retired.csr_changed) note_csr(retired.csr, retired.csr_value);
        if (wanted()) note_in_full(retired, cycle);
    }
    // Also for what a debugger writes.
    void note_csr(unsigned number, uint64_t value) {
        uint64_t& fcsr = registers[FCSR];
        if (number == reference::csr::fflags) fcsr = (fcsr & 0xe0) | (value & 0x1f);
        if (number == reference::csr::frm) fcsr = (value & 7) << 5 | (fcsr & 0x1f);
        if (number == reference::csr::fcsr) fcsr = value & 0xff;
    }
    // Whether anything but history() needs to see each instruction.
    bool wanted() const { return keeping || profiling || trace; }

    // The last instructions and traps, oldest first.
    std::vector<Retirement> history() const;
    uint64_t count() const { return noted; }
    const Retirement& latest() const { return recent[(noted - 1) % recent.size()]; }
    void forget() { noted = 0; }
    // An instruction costs the cycles since the one before it.
    std::vector<Cost> costs() const;
    bool open_trace(const char* path, unsigned register_bits);
    bool close_trace();  // false if it could not all be written

    // x0 to x31, f0 to f31 and fcsr, as the instructions noted so far left them.
    std::array<uint64_t, FCSR + 1> registers = {};
    unsigned float_bits = 64;
    bool keeping = false, profiling = false;
    std::vector<Retirement> kept;  // for Python, which empties it after each run()
    std::unordered_map<unsigned, std::string> csr_names;

private:
    void note_in_full(const Retirement& retired, uint64_t cycle);
    void write_trace(const Retirement& retired);

    std::array<Retirement, HISTORY> recent;
    uint64_t noted = 0, previous_cycle = 0;
    std::unordered_map<uint64_t, Cost> cost_at;
    std::FILE* trace = nullptr;
    int digits = 16;
};

}  // namespace harness
