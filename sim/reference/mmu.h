// From a program's address to a place in the machine: Sv39, then PMP, then the memory map.
#pragma once

#include <map>
#include <unordered_set>

#include "bus.h"
#include "rewritten_code.h"

namespace reference {

struct Place {
    uint8_t* bytes = nullptr;  // null for a device
    uint32_t physical = 0;
    uint8_t fault = 0;  // the cause of the trap, or 0 if the access may go ahead
};

class Mmu {
public:
    Mmu(const Config& config, const Privileged& privileged, const Bus& bus)
        : config(config), privileged(privileged), bus(bus) {
        follow_mode();
        if (config.coherent_fetch) rewritten_code.turn_off();
    }

    // `size` is the log2 of the bytes, which matters only to PMP.
    Place locate(uint64_t address, Access access, unsigned size = 0) {
        const Entry& entry = entry_for(address, access);
        if (entry.page != address / page_size) return refill(address, access, size);
        const uint32_t offset = address % page_size;
        return {entry.bytes + offset, entry.physical + offset, 0};
    }
    // As locate(), but `bytes` is null unless the TLB has the page.
    Place look_up(uint64_t address, Access access) {
        const Entry& entry = entry_for(address, access);
        if (entry.page != address / page_size) return {};
        if (!entry.bytes) __builtin_unreachable();  // spares the caller a second test
        const uint32_t offset = address % page_size;
        return {entry.bytes + offset, entry.physical + offset, 0};
    }
    // The bytes at `pc`, if four can be read there with no more checks.
    const uint8_t* quick_fetch(uint64_t pc) {
        const Entry& entry = entry_for(pc, Access::fetch);
        return entry.page == (pc + 2) / page_size ? entry.bytes + pc % page_size : nullptr;
    }
    // As locate(), from the page tables as they are now.
    Place refill(uint64_t address, Access access, unsigned size);
    // As locate(), from the entry that a core's TLB may have kept since the last SFENCE.VMA.
    std::optional<Place> locate_stale(uint64_t address, Access access, unsigned size = 0);
    // For debuggers: no permissions, and no side effects.
    std::optional<uint64_t> peek(uint64_t address) const;
    bool is_page_table(uint64_t physical) const { return tables.count(physical / page_size); }

    void flush();
    void fence();  // SFENCE.VMA
    void fence_code() {  // FENCE.I
        if (rewritten_code.fence()) flush();
    }
    RewrittenCode rewritten_code;
    bool remembers_leaves = false;  // for locate_stale(), which only lock step needs
    // Call after each change to the mode or to mstatus.
    void follow_mode();

private:
    // The TLB holds only accesses that succeeded, to whole pages of RAM or ROM that PMP does not split.
    struct Entry {
        uint64_t page = ~uint64_t{0};
        uint8_t* bytes = nullptr;
        uint32_t physical = 0;
    };
    struct Leaf {
        uint8_t fault = 0;
        uint64_t entry = 0, entry_address = 0, physical = 0;
    };
    static constexpr unsigned tlb_size = 256;

    Entry& entry_for(uint64_t address, Access access) {
        return current[static_cast<unsigned>(access)][address / page_size % tlb_size];
    }
    bool translates(unsigned mode) const { return mode != machine && privileged.satp >> 60; }
    unsigned mode_for(Access access) const {
        return access == Access::fetch ? privileged.mode : privileged.data_mode();
    }
    Place check_physical(uint64_t physical, Access access, unsigned size) const;
    Leaf walk(uint64_t address, Access access) const;
    Leaf translate(uint64_t address, Access access, unsigned mode);
    bool page_allows(uint64_t entry, Access access, unsigned mode) const;

    const Config& config;
    const Privileged& privileged;
    const Bus& bus;
    // One TLB for each kind of access in each mode, so that a trap need not empty any. The unused
    // mode 2 is supervisor mode with SUM set.
    Entry tlb[3][4][tlb_size];
    Entry* current[3];
    std::vector<Entry*> filled;
    bool filled_with_mxr = false;
    std::map<std::pair<uint64_t, uint64_t>, Leaf> leaves_since_fence;  // by satp and page
    mutable std::unordered_set<uint64_t> tables;
};

}  // namespace reference
