#include "bus.h"

namespace reference {
namespace {

Bus::Kind kind_of(const Region& region) {
    if (region.memory || region.executable) return Bus::Kind::storage;
    if (region.name == "finisher") return Bus::Kind::finisher;
    if (region.name == "clint") return Bus::Kind::clint;
    if (region.name == "plic") return Bus::Kind::plic;
    if (region.name == "uart") return Bus::Kind::uart;
    if (region.name == "virtio_block") return Bus::Kind::virtio_block;
    return Bus::Kind::users_device;
}

}  // namespace

Bus::Bus(const Config& config, const Progress& progress)
    : clint(progress, config.cycles_per_tick),
      virtio_block([this](uint64_t address, uint64_t count, bool) {
          return ram_for_dma(address, count);
      }),
      config(config) {
    for (const Region& region : config.regions) {
        Area& area = areas.emplace_back();
        static_cast<Region&>(area) = region;
        area.kind = kind_of(region);
        if (area.kind == Kind::uart) uart_source = region.interrupt_source;
        if (area.kind == Kind::virtio_block) disk_source = region.interrupt_source;
        if (area.kind == Kind::plic) has_plic = true;
        if (area.kind != Kind::storage) continue;
        // calloc, because the host then provides only the pages that the program touches.
        area.bytes.reset(static_cast<uint8_t*>(std::calloc(region.size, 1)));
        if (!area.bytes) throw std::bad_alloc();
    }
}

const Bus::Area* Bus::find(uint64_t address) const {
    for (const Area& area : areas)
        if (area.holds(address)) return &area;
    return nullptr;
}

uint8_t* Bus::storage(uint64_t address, uint64_t count) const {
    const Area* area = find(address);
    if (!area || !area->bytes || count > area->base + area->size - address) return nullptr;
    return &area->bytes[address - area->base];
}

uint8_t* Bus::ram_for_dma(uint64_t address, uint64_t count) const {
    const Area* area = find(address);
    return area && area->memory ? storage(address, count) : nullptr;
}

uint64_t Bus::read_device(const Area& area, uint64_t address, unsigned bytes) {
    const uint64_t offset = address - area.base;
    switch (area.kind) {
    case Kind::clint: return clint.read(offset);
    case Kind::plic: return plic.read(offset);
    case Kind::uart: return uart.read(offset);
    case Kind::virtio_block: return virtio_block.read(offset);
    case Kind::users_device:
        return config.read_device ? config.read_device(&area - areas.data(), offset, bytes) : 0;
    default: return 0;
    }
}

void Bus::write_device(const Area& area, uint64_t address, unsigned bytes, uint64_t value) {
    const uint64_t offset = address - area.base;
    switch (area.kind) {
    case Kind::clint: return clint.write(offset, bytes, value);
    case Kind::plic: return plic.write(offset, value);
    case Kind::uart: return uart.write(offset, value);
    case Kind::virtio_block:
        if (bytes == 8) virtio_block.write(offset + 4, value >> 32);
        return virtio_block.write(offset, value);
    case Kind::finisher:
        if (offset == 0 && (value & 0xffff) == 0x5555) exit_code = 0;
        if (offset == 0 && (value & 0xffff) == 0x3333) exit_code = value >> 16 & 0xffff;
        return;
    default:
        if (config.write_device) config.write_device(&area - areas.data(), offset, bytes, value);
    }
}

uint64_t Bus::interrupt_lines() {
    plic.set_level(uart_source, uart.interrupting());
    plic.set_level(disk_source, virtio_block.interrupting());
    // Without a PLIC, any device's request is the machine's external interrupt.
    return clint.lines() | (has_plic ? plic.lines() : plic.any_level() ? irq::MEI : 0);
}

}  // namespace reference
