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

    void core_wrote(const Watch& write) { writes.push_back(write); }
    void reference_stored(const reference::Retirement& store) { stores.push_back({store, 0}); }
    // The store has trapped, so the bus may have seen a write that failed.
    void store_was_refused(const reference::Retirement& store);
    std::optional<Fault> compare();
    // A store that never reached the bus, and that explains why this load went wrong.
    std::optional<Fault> lost_before(const reference::Retirement& load) const;

private:
    struct Awaited {
        reference::Retirement store;
        unsigned bytes_seen;  // a bit for each, as a misaligned store comes in parts
    };

    const reference::Region* region_at(uint64_t address) const;
    bool repeats_the_last(const Watch& write) const;

    std::vector<reference::Region> regions;
    std::deque<Watch> writes;
    std::deque<Awaited> stores;
    Watch last;
};

}  // namespace harness
