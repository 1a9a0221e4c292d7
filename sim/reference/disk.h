// The sectors of a disk image. The file is only read: what is written stays in memory.
#pragma once

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <map>

namespace reference {

class Disk {
public:
    static constexpr unsigned sector_size = 512;
    using Sector = std::array<uint8_t, sector_size>;

    // A last sector that the file does not fill ends in zeros.
    Disk(int file, uint64_t bytes)
        : sectors((bytes + sector_size - 1) / sector_size), file(file), bytes(bytes) {}

    bool read(uint32_t number, Sector& into) {
        if (const auto found = written.find(number); found != written.end()) {
            into = found->second;
            return true;
        }
        into = {};
        const uint64_t start = uint64_t{number} * sector_size;
        const ssize_t wanted = std::min<uint64_t>(sector_size, bytes - start);
        const ssize_t count = pread(file, into.data(), wanted, start);
        if (count != wanted) error = count < 0 ? errno : EIO;
        return count == wanted;
    }

    const uint32_t sectors;
    std::map<uint32_t, Sector> written;
    int error = 0;  // the errno of a read that failed

private:
    const int file;
    const uint64_t bytes;
};

}  // namespace reference
