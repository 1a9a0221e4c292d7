// Physical memory protection (privileged specification, 3.7).
#pragma once

#include "names.h"

namespace reference {

class Pmp {
public:
    Pmp(unsigned count, unsigned grain_bytes) : count(count), grain(grain_bytes / 4 - 1) {}

    uint8_t read_config(unsigned index) const { return entries[index].config; }

    void write_config(unsigned index, uint8_t value) {
        if (index >= count || entries[index].config & L) return;
        value &= L | A | X | W | R;
        if (!(value & R)) value &= ~W;
        if ((value & A) == NA4 && grain) value |= NAPOT;
        entries[index].config = value;
    }

    uint64_t read_address(unsigned index) const {
        const Entry& entry = entries[index];
        return (entry.config & A) == NAPOT ? entry.address | grain >> 1 : entry.address & ~grain;
    }

    void write_address(unsigned index, uint64_t value) {
        if (index >= count || entries[index].config & L) return;
        if (index + 1 < count && (entries[index + 1].config & (L | A)) == (L | TOR)) return;
        entries[index].address = value & 0x3fffffff;
    }

    // The first entry that holds any of the bytes decides, and it must hold them all.
    bool allows(uint64_t address, uint64_t bytes, Access access, unsigned mode) const {
        const uint8_t needed = access == Access::fetch ? X : access == Access::load ? R : W;
        for (unsigned index = 0; index < count; index++) {
            const auto [begin, end] = bounds(index);
            if (begin >= end || address + bytes <= begin || address >= end) continue;
            if (address < begin || address + bytes > end) return false;
            const uint8_t config = entries[index].config;
            return (mode == machine && !(config & L)) || config & needed;
        }
        return mode == machine || count == 0;
    }

private:
    static constexpr uint8_t R = 1, W = 2, X = 4, A = 24, TOR = 8, NA4 = 16, NAPOT = 24, L = 128;

    struct Bounds {
        uint64_t begin, end;
    };
    Bounds bounds(unsigned index) const {
        const uint64_t address = read_address(index), within = address ^ (address + 1);
        switch (entries[index].config & A) {
        case TOR: return {4 * (index ? entries[index - 1].address & ~grain : 0), 4 * address};
        case NA4: return {4 * address, 4 * address + 4};
        case NAPOT: return {4 * (address & ~within), 4 * (address | within) + 4};
        default: return {0, 0};
        }
    }

    struct Entry {
        uint8_t config = 0;
        uint64_t address = 0;
    } entries[64];
    unsigned count;
    uint64_t grain;  // the low bits of a pmpaddr that it hides
};

}  // namespace reference
