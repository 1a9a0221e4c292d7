// The physical address space: the reference's own RAM and ROM, and the devices.
#pragma once

#include <cstdlib>
#include <memory>

#include "devices.h"
#include "virtio_block.h"

namespace reference {

class Bus {
public:
    enum class Kind { storage, finisher, clint, plic, uart, virtio_block, users_device };

    struct Area : Region {
        Kind kind = Kind::users_device;
        std::unique_ptr<uint8_t[], decltype(&std::free)> bytes{nullptr, &std::free};
    };

    Bus(const Config& config, const Progress& progress);

    const Area* find(uint64_t address) const;
    // Where these bytes are kept, or null unless all are in one RAM or ROM.
    uint8_t* storage(uint64_t address, uint64_t count) const;
    uint64_t read_device(const Area& area, uint64_t address, unsigned bytes);
    void write_device(const Area& area, uint64_t address, unsigned bytes, uint64_t value);
    // The bits of mip that the devices drive now.
    uint64_t interrupt_lines();

    Clint clint;
    Plic plic;
    Uart uart;
    VirtioBlock virtio_block;
    std::optional<unsigned> exit_code;

private:
    uint8_t* ram_for_dma(uint64_t address, uint64_t count) const;

    const Config& config;
    std::vector<Area> areas;
    unsigned uart_source = 0, disk_source = 0;
    bool has_plic = false;
};

}  // namespace reference
