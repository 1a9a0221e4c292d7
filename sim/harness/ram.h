// The RAM behind coosca_sim's ports. Pages that are never touched take no room.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

namespace harness {

class Ram {
public:
    // The spare word lets a read run past the end.
    Ram(uint64_t base, uint64_t size)
        : base(base), size(size), bytes(static_cast<uint8_t*>(std::calloc(size + 8, 1))) {
        if (!bytes) throw std::bad_alloc();
    }
    Ram(const Ram&) = delete;
    ~Ram() { std::free(bytes); }

    bool load(uint64_t address, const void* data, size_t count) {
        if (!holds(address) || count > size - (address - base)) return false;
        std::memcpy(bytes + (address - base), data, count);
        return true;
    }

    uint64_t read(uint64_t address) const {
        uint64_t word = 0;
        if (holds(address)) std::memcpy(&word, bytes + (address - base), sizeof word);
        return word;
    }

    void write(uint64_t address, uint64_t word, unsigned mask) {
        for (; mask; mask >>= 1, word >>= 8, address++)
            if (mask & 1 && holds(address)) bytes[address - base] = word & 0xff;
    }

private:
    bool holds(uint64_t address) const { return address - base < size; }

    uint64_t base, size;
    uint8_t* bytes;
};

}  // namespace harness
