#include "recorder.h"

#include <cinttypes>

namespace harness {

Recorder::~Recorder() { close_trace(); }

std::vector<Retirement> Recorder::history() const {
    std::vector<Retirement> ordered;
    for (uint64_t i = noted < recent.size() ? 0 : noted - recent.size(); i < noted; i++)
        ordered.push_back(recent[i % recent.size()]);
    return ordered;
}

std::vector<Cost> Recorder::costs() const {
    std::vector<Cost> all;
    for (const auto& entry : cost_at) all.push_back(entry.second);
    return all;
}

bool Recorder::open_trace(const char* path, unsigned register_bits) {
    digits = register_bits / 4;
    trace = std::fopen(path, "w");
    return trace;
}

bool Recorder::close_trace() {
    if (!trace) return true;
    bool whole = !std::ferror(trace);
    whole &= std::fclose(trace) == 0;
    trace = nullptr;
    return whole;
}

void Recorder::note_in_full(const Retirement& retired, uint64_t cycle) {
    if (keeping) kept.push_back(retired);
    if (profiling) {
        Cost& cost = cost_at[retired.pc];
        cost.pc = retired.pc;
        cost.instructions += !retired.trap;
        cost.cycles += cycle - previous_cycle;
        previous_cycle = cycle;
    }
    if (trace && !retired.trap) write_trace(retired);
}

// A line as `spike --log-commits` writes it.
void Recorder::write_trace(const Retirement& retired) {
    int instruction_digits = (retired.instruction & 3) == 3 ? 8 : 4;
    std::fprintf(trace, "core   0: %u 0x%0*" PRIx64 " (0x%0*" PRIx32 ")", retired.mode, digits,
                 retired.pc, instruction_digits, retired.instruction);
    if (retired.fflags)  // Spike shows all that have been raised so far.
        std::fprintf(trace, " c1_fflags 0x%0*" PRIx64, digits, registers[FCSR] & 0x1f);
    if (retired.writes_frd)
        std::fprintf(trace, " f%-2u 0x%0*" PRIx64, retired.frd, int(float_bits / 4), retired.frd_value);
    if (retired.rd2)
        std::fprintf(trace, " x%-2u 0x%0*" PRIx64, retired.rd2, digits, retired.rd2_value);
    if (retired.rd)
        std::fprintf(trace, " x%-2u 0x%0*" PRIx64, retired.rd, digits, retired.rd_value);
    if (retired.csr_changed) {
        auto name = csr_names.find(retired.csr);
        std::fprintf(trace, " c%u_%s 0x%0*" PRIx64, retired.csr,
                     name == csr_names.end() ? "unknown-csr" : name->second.c_str(), digits,
                     retired.csr_value);
    }
    if (retired.load) std::fprintf(trace, " mem 0x%0*" PRIx64, digits, retired.virtual_address);
    if (retired.store) {
        int bits = 8 << retired.size;
        std::fprintf(trace, " mem 0x%0*" PRIx64 " 0x%0*" PRIx64, digits, retired.virtual_address,
                     bits / 4, retired.store_value & ~uint64_t{0} >> (64 - bits));
    }
    std::fputc('\n', trace);
}

}  // namespace harness
