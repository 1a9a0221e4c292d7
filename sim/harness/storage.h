// Plays the storage behind coosca_sim's disk ports.
#pragma once

#include <cstring>

#include "../reference/disk.h"
#include "model.h"

namespace harness {

class Storage {
public:
    // The device asks for all the words of a sector, in order.
    void serve(Pins& pins, unsigned word_bytes) {
        const unsigned offset = pins.disk_word * word_bytes;
        if (!offset) pins.disk_error = !pins.disk_write && !disk->read(pins.disk_sector, sector);
        if (pins.disk_write) std::memcpy(&sector[offset], &pins.disk_write_data, word_bytes);
        else std::memcpy(&pins.disk_read_data, &sector[offset], word_bytes);
        if (pins.disk_write && offset + word_bytes == sector.size())
            disk->written[pins.disk_sector] = sector;
    }

    reference::Disk* disk = nullptr;

private:
    reference::Disk::Sector sector = {};
};

}  // namespace harness
