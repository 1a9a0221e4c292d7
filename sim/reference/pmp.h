// Physical memory protection (privileged specification, 3.7), with a grain of one page.
#pragma once

#include "names.h"

namespace reference {

class Pmp {
public:
    explicit Pmp(unsigned count) : count(count) {}

    uint8_t read_config(unsigned index) const { return entries[index].config; }

    void write_config(unsigned index, uint8_t value) {
        if (index >= count || entries[index].config & L) return;
        value &= L | A | X | W | R;
        if (!(value & R)) value &= ~W;
        if ((value & A) == NA4) value |= NAPOT;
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

    bool allows(uint64_t address, Access access, unsigned mode) const {
        const uint8_t needed = access == Access::fetch ? X : access == Access::load ? R : W;
        for (unsigned index = 0; index < count; index++) {
            if (!matches(index, address >> 2)) continue;
            const uint8_t config = entries[index].config;
            return (mode == machine && !(config & L)) || config & needed;
        }
        return mode == machine || count == 0;
    }

private:
    static constexpr uint8_t R = 1, W = 2, X = 4, A = 24, TOR = 8, NA4 = 16, NAPOT = 24, L = 128;
    static constexpr uint64_t grain = page_size / 4 - 1;

    bool matches(unsigned index, uint64_t word) const {
        const uint64_t address = read_address(index);
        switch (entries[index].config & A) {
        case TOR:
            return word >= (index ? entries[index - 1].address & ~grain : 0) && word < address;
        case NAPOT: return ((word ^ address) & ~(address ^ (address + 1))) == 0;
        default: return false;
        }
    }

    struct Entry {
        uint8_t config = 0;
        uint64_t address = 0;
    } entries[64];
    unsigned count;
};

}  // namespace reference
