// Keeps the reference beside the core, and tells it what devices wrote to RAM.
#pragma once

#include <deque>

#include "../reference/reference.h"
#include "coherent_writes.h"

namespace harness {

class LockStep {
public:
    explicit LockStep(const reference::Config& config) : reference(config) {}
    explicit LockStep(reference::Reference&& under_way) : reference(std::move(under_way)) {}

    bool check(const reference::Retirement& actual, uint64_t cycle) {
        if (!device_writes.empty()) catch_up(actual, cycle);
        return reference.check(actual);
    }
    void device_wrote(uint64_t address, uint64_t word, unsigned mask, uint64_t cycle) {
        device_writes.push_back({address, word, cycle, mask});
    }
    // Passes on every write that is still held back.
    void settle();

    reference::Reference reference;
    CoherentWrites coherent_writes;

private:
    struct Write {
        uint64_t address, word, cycle;
        unsigned mask;
    };

    void catch_up(const reference::Retirement& actual, uint64_t cycle);
    bool agrees(const reference::Retirement& load) const;
    void pass_on_oldest();

    std::deque<Write> device_writes;
};

}  // namespace harness
