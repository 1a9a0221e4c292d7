// Pairs the writes on a core's bus with the reference's stores. Either may come first.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "../reference/reference.h"
#include "watch.h"

namespace harness {

class StoreCheck {
public:
    struct Fault {
        reference::Retirement store;
        std::vector<reference::Difference> differences;
    };

    explicit StoreCheck(const std::vector<reference::Region>& regions) : regions(regions) {}

    std::optional<Fault> core_wrote(const Watch& write);
    std::optional<Fault> retired(const reference::Retirement& done);
    // The store has trapped, so the bus may have seen a write that failed.
    void store_was_refused(const reference::Retirement& store);
    // A store that never reached the bus, or a write that no store made, which explains
    // why this load went wrong.
    std::optional<Fault> behind(const reference::Retirement& load) const;

private:
    struct Awaited {
        reference::Retirement store;
        unsigned bytes_seen;  // a bit for each, as a misaligned store comes in parts
    };

    struct Write : Watch {
        reference::Retirement next;  // the first instruction to retire after it
        unsigned age = 0;            // in instructions
    };

    std::optional<Fault> compare();
    static Fault stray(const Write& write);
    const reference::Region* region_at(uint64_t address) const;
    bool repeats_the_last(const Watch& write) const;

    std::vector<reference::Region> regions;
    std::deque<Write> writes;
    std::deque<Awaited> stores;
    Watch last;
};

}  // namespace harness
