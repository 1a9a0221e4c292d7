// The RAMs behind coosca_sim's ports. Pages that are never touched take no room.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "../reference/config.h"

namespace harness {

class Ram {
public:
    explicit Ram(const std::vector<reference::Region>& regions) {
        for (const auto& region : regions) {
            if (!region.memory) continue;
            // The spare word lets a read run past the end.
            void* bytes = std::calloc(region.size + 8, 1);
            if (!bytes) throw std::bad_alloc();
            banks.push_back({region.base, region.size, {static_cast<uint8_t*>(bytes), &std::free}});
        }
    }

    bool load(uint64_t address, const void* data, size_t count) {
        uint8_t* bytes = find(address, count);
        if (bytes) std::memcpy(bytes, data, count);
        return bytes;
    }

    bool holds(uint64_t address, const void* data, size_t count) const {
        const uint8_t* bytes = find(address, count);
        return bytes && std::memcmp(bytes, data, count) == 0;
    }

    uint64_t read(uint64_t address) const {
        uint64_t word = 0;
        if (const uint8_t* bytes = find(address, 1)) std::memcpy(&word, bytes, sizeof word);
        return word;
    }

    // A RAM is whole words, so all the lanes lie in the same one.
    void write(uint64_t address, uint64_t word, unsigned mask) {
        uint8_t* bytes = find(address, 1);
        for (; bytes && mask; mask >>= 1, word >>= 8, bytes++)
            if (mask & 1) *bytes = word & 0xff;
    }

private:
    struct Bank {
        uint64_t base, size;
        std::unique_ptr<uint8_t[], decltype(&std::free)> bytes;
    };

    uint8_t* find(uint64_t address, size_t count) const {
        for (const Bank& bank : banks)
            if (uint64_t at = address - bank.base; at < bank.size && count <= bank.size - at)
                return &bank.bytes[at];
        return nullptr;
    }

    std::vector<Bank> banks;
};

}  // namespace harness
