// A virtio block device over MMIO (Virtual I/O Device specification 1.2: 2.7, 4.2.2 and 5.2).
// It serves each request as soon as it is told of it. docs/virt.md lists the choices made here.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "disk.h"

namespace reference {

class VirtioBlock {
public:
    // Where `count` bytes of RAM are kept, or null if any is not RAM.
    using Dma = std::function<uint8_t*(uint64_t address, uint64_t count, bool writing)>;
    explicit VirtioBlock(Dma dma) : dma(std::move(dma)) {}

    uint64_t read(uint64_t offset) const;
    void write(uint64_t offset, uint32_t value);
    bool interrupting() const { return state.interrupt_status; }
    // Offsets and words that bring a device from reset to this one's state.
    std::vector<std::pair<uint64_t, uint32_t>> restoring_writes() const;

    Disk* disk = nullptr;

private:
    struct Broken {};  // thrown when the driver has broken a rule
    class Chain;

    uint32_t read_word(uint64_t offset) const;
    void serve_queue();
    uint8_t serve(Chain& chain);
    uint8_t* ram(uint64_t address, uint64_t count, bool writing) const;
    template <typename T> T load(uint64_t address) const;
    template <typename T> void store(uint64_t address, T value) const;

    struct {
        uint32_t status = 0, interrupt_status = 0, features_select = 0, queue_select = 0;
        uint32_t size = 0;
        uint64_t rings[3] = {};
        bool ready = false, notified = false;
    } state;
    const Dma dma;
};

}  // namespace reference
