// The fast way to run alone: blocks of instructions that are decoded once, and leave no record.
//
// A block does only what cannot trap: computing, jumping, and loads and stores that hit in the
// TLB. It stops before anything else, for Hart::step() to do. Each instruction is compared with
// memory as it runs, so nothing need be told of code that a store or a device has changed.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "names.h"

namespace reference {

class Hart;
struct Slot;

class Blocks {
public:
    static constexpr unsigned longest = 64;

    Blocks();
    ~Blocks();

    // Runs blocks while there is room below `limit` steps for the longest. True if it stopped for
    // that reason, or at the hart's stop_pc. False if the next instruction needs a step().
    template <typename X> bool run(Hart& hart, uint64_t limit);

private:
    // For each halfword of a physical page, the first slot of the block that starts there, or 0.
    using Starts = std::array<uint32_t, page_size / 2>;

    Starts& starts_in(uint32_t physical);
    template <typename X> uint32_t build(Hart& hart, const uint8_t* page, uint64_t pc);
    void clear();

    std::vector<std::unique_ptr<Starts>> pages;  // by number; made on first use
    std::vector<Slot> slots;
};

}  // namespace reference
