// Keeps the reference beside the core, and tells it what devices wrote to RAM.
#pragma once

#include <deque>

#include "../reference/reference.h"

namespace harness {

class LockStep {
public:
    explicit LockStep(const reference::Config& config) : reference(config) {}
    explicit LockStep(reference::Reference&& under_way) : reference(std::move(under_way)) {}

    bool check(const reference::Retirement& actual, uint64_t cycle) {
        if (is_coherent) follow_reservation(actual);
        if (!device_writes.empty()) catch_up(actual, cycle);
        return reference.check(actual);
    }
    void device_wrote(uint64_t address, uint64_t word, unsigned mask, uint64_t cycle) {
        device_writes.push_back({address, word, cycle, mask});
    }
    void device_wrote_to_cache(uint64_t address, uint64_t word, unsigned mask, uint64_t cycle);
    // Passes on every write that is still held back.
    void settle();

    reference::Reference reference;

private:
    struct Write {
        uint64_t address, word, cycle;
        unsigned mask;
    };

    void catch_up(const reference::Retirement& actual, uint64_t cycle);
    void follow_reservation(const reference::Retirement& actual);
    void catch_up_with_fetch(const reference::Retirement& actual);
    bool agrees(const reference::Retirement& load) const;
    void pass_on_oldest();

    std::deque<Write> device_writes;
    bool is_coherent = false;  // Devices write through the core's cache.
    uint64_t reserved = 0;     // the doubleword of the last LR
    bool reserved_was_written = false;
};

}  // namespace harness
