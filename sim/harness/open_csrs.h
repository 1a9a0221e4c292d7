// What the privileged specification leaves open about CSRs. There the reference follows the core.
#pragma once

#include <map>

#include "../reference/reference.h"

namespace harness {

class OpenCsrs {
public:
    // `wired` has a bit for each interrupt that reaches the core.
    explicit OpenCsrs(uint64_t wired);

    static bool is_access(uint32_t word) { return (word & 0x7f) == 0x73 && word >> 12 & 3; }

    void fix_bits(reference::Reference& reference, unsigned csr, uint64_t mask, uint64_t value);
    // Around an instruction for which is_access() holds.
    void before(reference::Reference& reference, const reference::Retirement& actual);
    void after(reference::Reference& reference, const reference::Retirement& done);
    // Whether the core may have read this, where the reference read something else.
    bool allows(unsigned csr, uint64_t expected, uint64_t actual) const;
    // `other_interrupts` were pending too, and the core may have taken any of them instead.
    void trap_was_taken(uint64_t other_interrupts);

private:
    void keep_fixed(reference::Reference& reference, unsigned csr);

    const uint64_t wired;
    std::map<unsigned, uint64_t> unknown;  // the bits that no one has set or read yet
    std::map<unsigned, std::pair<uint64_t, uint64_t>> fixed;
    uint64_t possible_interrupts = 0;
};

}  // namespace harness
