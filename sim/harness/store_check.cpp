#include "store_check.h"

namespace harness {
namespace {

using reference::Difference;
using reference::Retirement;

// No pipeline makes a store so many instructions before it reports it.
constexpr unsigned OLDEST_WRITE = 16;

uint64_t first_address(const Watch& write) { return write.address + __builtin_ctz(write.mask); }

// The bytes that are written, from the first of them.
uint64_t value_of(const Watch& write) {
    uint64_t lanes = 0;
    for (unsigned lane = 0; lane < 8; lane++)
        if (write.mask >> lane & 1) lanes |= uint64_t{0xff} << 8 * lane;
    return (write.data & lanes) >> 8 * __builtin_ctz(write.mask);
}

// Which bytes of the store the write makes, or none if it does anything else.
unsigned bytes_made(const Retirement& store, const Watch& write) {
    unsigned made = 0;
    for (unsigned lane = 0; lane < 8; lane++) {
        if (!(write.mask >> lane & 1)) continue;
        const uint64_t byte = uint64_t{write.address} + lane - store.address;
        if (byte >> store.size) return 0;
        if (uint8_t(store.store_value >> 8 * byte) != uint8_t(write.data >> 8 * lane)) return 0;
        made |= 1u << byte;
    }
    return made;
}

std::vector<Difference> differences(const Retirement& store, const Watch& write) {
    std::vector<Difference> found;
    const auto same = [&](const char* what, uint64_t ours, uint64_t theirs) {
        if (ours != theirs) found.push_back({what, ours, theirs});
    };
    same("address", store.address, first_address(write));
    same("bytes written", 1u << store.size, __builtin_popcount(write.mask));
    same("store_value", store.store_value, value_of(write));
    return found;
}

}  // namespace

const reference::Region* StoreCheck::region_at(uint64_t address) const {
    for (const auto& region : regions)
        if (region.holds(address)) return &region;
    return nullptr;
}

// A core with no handshake may hold a store while it stalls, which does RAM no harm.
bool StoreCheck::repeats_the_last(const Watch& write) const {
    const reference::Region* region = region_at(write.address);
    return region && region->memory && write.address == last.address && write.mask == last.mask &&
           value_of(write) == value_of(last);
}

void StoreCheck::store_was_refused(const Retirement& store) {
    for (; !writes.empty(); writes.pop_front()) {
        const uint64_t address = first_address(writes.front());
        const reference::Region* region = region_at(address);
        if (region && region->writable && (address - store.virtual_address) >> store.size) return;
    }
}

std::optional<StoreCheck::Fault> StoreCheck::core_wrote(const Watch& write) {
    writes.push_back({write, {}, 0});
    return compare();
}

std::optional<StoreCheck::Fault> StoreCheck::retired(const Retirement& done) {
    if (done.store) stores.push_back({done, 0});
    if (auto fault = compare()) return fault;
    for (Write& write : writes)
        if (!write.age++) write.next = done;
    for (; !writes.empty() && writes.front().age > OLDEST_WRITE; writes.pop_front())
        if (!repeats_the_last(writes.front())) return stray(writes.front());
    return {};
}

StoreCheck::Fault StoreCheck::stray(const Write& write) {
    return {write.next, {{"stray write", 0, first_address(write)}}};
}

std::optional<StoreCheck::Fault> StoreCheck::compare() {
    for (; !writes.empty() && !stores.empty(); writes.pop_front()) {
        const Write& write = writes.front();
        auto& [store, bytes_seen] = stores.front();
        const unsigned made = bytes_made(store, write), whole = (1u << (1u << store.size)) - 1;
        const bool aligned = store.address % (1u << store.size) == 0;
        if (!made || (aligned && made != whole)) {
            if (repeats_the_last(write)) continue;
            // If a later write makes the store, this one was no part of it.
            for (const Write& later : writes)
                if (write.age && bytes_made(store, later) == whole) return stray(write);
            return Fault{store, differences(store, write)};
        }
        last = write;
        if ((bytes_seen |= made) == whole) stores.pop_front();
    }
    return {};
}

std::optional<StoreCheck::Fault> StoreCheck::behind(const Retirement& load) const {
    for (const Awaited& each : stores)
        if (load.address < each.store.address + (uint64_t{1} << each.store.size) &&
            each.store.address < load.address + (uint64_t{1} << load.size))
            return Fault{each.store, {{"store", true, false}}};
    for (const Write& write : writes)
        if (write.age && write.address / 8 == load.address / 8 && !repeats_the_last(write))
            return stray(write);
    return {};
}

}  // namespace harness
