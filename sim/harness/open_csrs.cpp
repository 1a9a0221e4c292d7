#include "open_csrs.h"

#include <utility>

#include "../reference/names.h"

namespace harness {
namespace {

using namespace reference;
constexpr uint64_t ALL = ~uint64_t{0};

bool counts_something(unsigned number) {
    const unsigned first = number & ~0x9fu;
    return first == csr::mcycle || first == csr::cycle || first == csr::mcountinhibit;
}

}  // namespace

// Reset sets very little (privileged, 3.4).
OpenCsrs::OpenCsrs(uint64_t wired) : wired(wired) {
    for (unsigned number : {csr::mie, csr::mtvec, csr::mscratch, csr::mepc, csr::mcause, csr::mtval})
        unknown[number] = ALL;
    unknown[csr::mstatus] = ~uint64_t{status::MIE | status::MPRV};
}

void OpenCsrs::fix_bits(Reference& reference, unsigned number, uint64_t mask, uint64_t value) {
    fixed[number] = {mask, value};
    keep_fixed(reference, number);
}

void OpenCsrs::keep_fixed(Reference& reference, unsigned number) {
    const auto found = fixed.find(number);
    if (found == fixed.end()) return;
    const auto [mask, value] = found->second;
    reference.write_csr(number, (reference.read_csr(number).value_or(0) & ~mask) | value);
}

void OpenCsrs::before(Reference& reference, const Retirement& actual) {
    const unsigned number = actual.instruction >> 20;
    const auto found = unknown.find(number);
    if (actual.trap || !actual.rd || found == unknown.end()) return;
    const uint64_t ours = reference.read_csr(number).value_or(0), theirs = actual.rd_value;
    uint64_t open = std::exchange(found->second, 0);
    if (number == csr::mcause && std::exchange(possible_interrupts, 0) >> (theirs & 15) & 1)
        open |= 15;
    if (number == csr::mtval && !theirs) open = ALL;  // A trap need not say more (3.1.16).
    if (!((ours ^ theirs) & open)) return;
    reference.write_csr(number, (ours & ~open) | (theirs & open));
    keep_fixed(reference, number);
}

void OpenCsrs::after(Reference& reference, const Retirement& done) {
    if (done.trap || !done.csr_changed) return;
    keep_fixed(reference, done.csr);
    const auto found = unknown.find(done.csr);
    if (found == unknown.end()) return;
    const bool replaces = (done.instruction >> 12 & 3) == 1, immediate = done.instruction >> 14 & 1;
    const uint64_t operand = immediate ? done.instruction >> 15 & 31 : done.rs1_value;
    found->second &= replaces ? 0 : ~operand;
    // These two need hold only the values that the core's own traps give them.
    if (done.csr == csr::mcause || done.csr == csr::mtval) found->second = ALL;
}

bool OpenCsrs::allows(unsigned number, uint64_t expected, uint64_t actual) const {
    switch (number) {
    case csr::mie: case csr::mip: return !((expected ^ actual) & wired);
    case csr::misa: case csr::mcounteren: case csr::menvcfg: return true;
    default: return counts_something(number) || (number >= csr::mvendorid && number <= csr::mconfigptr);
    }
}

void OpenCsrs::trap_was_taken(uint64_t other_interrupts) {
    possible_interrupts = other_interrupts;
    unknown[csr::mepc] = unknown[csr::mcause] = unknown[csr::mtval] = 0;
    unknown[csr::mstatus] &= ~uint64_t{status::MPIE | status::MPP};
}

}  // namespace harness
