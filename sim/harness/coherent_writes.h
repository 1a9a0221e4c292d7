// Tells the reference of devices' writes that went through the core's data cache (CoherentDma).
// Each has its place among the instructions, so a stale value in a cache is a mismatch.
#pragma once

#include <algorithm>
#include <deque>

#include "../reference/reference.h"

namespace harness {

class CoherentWrites {
public:
    // It comes after the next `instructions` that are checked.
    void add(uint64_t address, uint64_t word, unsigned mask, unsigned instructions) {
        writes.push_back({address, word, checked + instructions, mask});
    }

    // Call it before each check of the lane that has the loads and stores.
    void catch_up(reference::Reference& reference, const reference::Retirement& actual) {
        while (!writes.empty() && writes.front().after <= checked && is_due(reference, actual))
            pass_on_oldest(reference);
        checked++;
    }

    void settle(reference::Reference& reference) {
        while (!writes.empty()) pass_on_oldest(reference);
    }

private:
    // So many loads may have read the cache before the write, and commit after it.
    static constexpr unsigned UNDER_WAY = 2;

    struct Write {
        uint64_t address, word, after;
        unsigned mask;
    };

    // Stores and atomic instructions use the cache as they commit, so they come after the write.
    bool is_due(const reference::Reference& reference, const reference::Retirement& actual) const {
        const bool is_atomic = (actual.instruction & 0x7f) == 0x2f;
        const auto is_overwritten = [&](const Write& write) {
            return actual.store && write.address / 8 == actual.address / 8;
        };
        return checked >= writes.front().after + UNDER_WAY || is_atomic ||
               std::any_of(writes.begin(), writes.end(), is_overwritten) ||
               has_seen_a_write(reference, actual);
    }

    static bool has_seen_a_write(const reference::Reference& reference,
                                 const reference::Retirement& actual) {
        uint64_t held = 0;
        return actual.load && !actual.trap &&
               reference.read_physical(actual.address, &held, 1u << actual.size) &&
               (held ^ actual.load_value) << (64 - (8 << actual.size)) != 0;
    }

    void pass_on_oldest(reference::Reference& reference) {
        const Write& write = writes.front();
        for (unsigned lane = 0; lane < 8; lane++) {
            const uint8_t byte = write.word >> 8 * lane & 0xff;
            if (write.mask >> lane & 1) reference.write_physical(write.address + lane, &byte, 1);
        }
        reference.end_reservation_of(write.address);
        writes.pop_front();
    }

    std::deque<Write> writes;
    uint64_t checked = 0;
};

}  // namespace harness
