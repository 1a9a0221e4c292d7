#include "virtio_block.h"

#include <algorithm>
#include <cstring>

namespace reference {
namespace {

enum Offset : uint64_t {
    MagicValue = 0x00,
    Version = 0x04,
    DeviceID = 0x08,
    VendorID = 0x0c,
    DeviceFeatures = 0x10,
    DeviceFeaturesSel = 0x14,
    QueueSel = 0x30,
    QueueNumMax = 0x34,
    QueueNum = 0x38,
    QueueReady = 0x44,
    QueueNotify = 0x50,
    InterruptStatus = 0x60,
    InterruptACK = 0x64,
    Status = 0x70,
    FirstRing = 0x80,  // each has a low and a high word, and the next is 16 bytes on
    Capacity = 0x100,
    SegMax = 0x10c,
};
enum Ring { descriptors, available, used };

constexpr uint32_t largest_queue = 256;
constexpr uint64_t features = uint64_t{1} << 32 | 1 << 2;  // VERSION_1 and SEG_MAX
constexpr uint32_t DRIVER_OK = 4, NEEDS_RESET = 64;
constexpr uint32_t used_buffer = 1, configuration_changed = 2;
constexpr uint32_t T_IN = 0, T_OUT = 1, T_FLUSH = 4;
constexpr uint8_t S_OK = 0, S_IOERR = 1, S_UNSUPP = 2;

struct Descriptor {
    static constexpr uint16_t NEXT = 1, WRITE = 2, INDIRECT = 4;
    uint64_t address;
    uint32_t length;
    uint16_t flags, next;
};

struct Header {
    uint32_t type, reserved;
    uint64_t sector;
};

}  // namespace

uint8_t* VirtioBlock::ram(uint64_t address, uint64_t count, bool writing) const {
    if (uint8_t* bytes = dma(address, count, writing)) return bytes;
    throw Broken{};
}

template <typename T> T VirtioBlock::load(uint64_t address) const {
    T value;
    std::memcpy(&value, ram(address, sizeof value, false), sizeof value);
    return value;
}

template <typename T> void VirtioBlock::store(uint64_t address, T value) const {
    std::memcpy(ram(address, sizeof value, true), &value, sizeof value);
}

// A request's buffers, as one run of readable bytes and one of writable bytes.
class VirtioBlock::Chain {
public:
    Chain(const VirtioBlock& device, uint16_t head) : device(device) {
        for (uint16_t next = head;; next = buffers.back().next) {
            if (next >= device.state.size || buffers.size() == device.state.size) throw Broken{};
            const auto buffer = device.load<Descriptor>(device.state.rings[descriptors] + 16 * next);
            const bool is_writable = buffer.flags & Descriptor::WRITE;
            (is_writable ? writable : readable) += buffer.length;
            if (buffer.address >> 32 || buffer.flags & Descriptor::INDIRECT ||
                (readable | writable) >> 32 || (writable && !is_writable))
                throw Broken{};
            if (is_writable && buffer.length) last_byte = buffer.address + buffer.length - 1;
            buffers.push_back(buffer);
            if (!(buffer.flags & Descriptor::NEXT)) break;
        }
        if (!writable || readable < sizeof(Header)) throw Broken{};
    }

    void move(void* bytes, uint32_t count, bool writing) {
        for (auto ours = static_cast<uint8_t*>(bytes); count;) {
            while (!buffers[current].length) current++;
            Descriptor& buffer = buffers[current];
            const uint32_t part = std::min(count, buffer.length);
            uint8_t* theirs = device.ram(buffer.address, part, writing);
            std::memcpy(writing ? theirs : ours, writing ? ours : theirs, part);
            buffer.address += part;
            buffer.length -= part;
            ours += part;
            count -= part;
            if (writing) written += part;
        }
    }

    uint64_t readable = 0, writable = 0, last_byte = 0;
    uint32_t written = 0;

private:
    const VirtioBlock& device;
    std::vector<Descriptor> buffers;
    size_t current = 0;
};

uint8_t VirtioBlock::serve(Chain& chain) {
    Header header;
    chain.move(&header, sizeof header, false);
    if (header.type == T_FLUSH) return S_OK;
    if (header.type != T_IN && header.type != T_OUT) return S_UNSUPP;

    const bool to_disk = header.type == T_OUT;
    const uint64_t given = chain.readable - sizeof header, wanted = chain.writable - 1;
    const uint64_t length = to_disk ? given : wanted, count = length / Disk::sector_size;
    if ((to_disk ? wanted : given) || length % Disk::sector_size || header.sector >> 32 ||
        header.sector + count > read_word(Capacity))
        return S_IOERR;
    for (uint64_t number = header.sector; number < header.sector + count; number++) {
        Disk::Sector sector;
        if (!to_disk && !disk->read(number, sector)) return S_IOERR;
        chain.move(sector.data(), sector.size(), !to_disk);
        if (to_disk) disk->written[number] = sector;
    }
    return S_OK;
}

void VirtioBlock::serve_queue() {
    const uint64_t* ring = state.rings;
    const uint32_t size = state.size;
    if (!size || size > largest_queue || size & (size - 1) || ring[descriptors] % 16 ||
        ring[available] % 2 || ring[used] % 4 || (ring[0] | ring[1] | ring[2]) >> 32)
        throw Broken{};
    // Each request is finished before the next is taken, so the used ring tells which is next.
    uint16_t index = load<uint16_t>(ring[used] + 2);
    const uint16_t waiting = load<uint16_t>(ring[available] + 2) - index;
    if (waiting > size) throw Broken{};
    for (unsigned served = 0; served < waiting; served++) {
        const uint32_t slot = index % size, head = load<uint16_t>(ring[available] + 4 + 2 * slot);
        Chain chain(*this, head);
        store(chain.last_byte, serve(chain));
        store(ring[used] + 4 + 8 * slot, head);
        store(ring[used] + 8 + 8 * slot, chain.written + 1);
        store(ring[used] + 2, ++index);
        if (!(load<uint16_t>(ring[available]) & 1)) state.interrupt_status |= used_buffer;
    }
}

uint32_t VirtioBlock::read_word(uint64_t offset) const {
    switch (offset) {
    case MagicValue: return 0x74726976;  // "virt"
    case Version: return 2;
    case DeviceID: return disk ? 2 : 0;
    case VendorID: return 0x554d4551;  // "QEMU"
    case DeviceFeatures:
        return state.features_select < 2 ? features >> 32 * state.features_select : 0;
    case DeviceFeaturesSel: return state.features_select;
    case QueueSel: return state.queue_select;
    case QueueNumMax: return state.queue_select ? 0 : largest_queue;
    case QueueReady: return !state.queue_select && state.ready;
    case InterruptStatus: return state.interrupt_status;
    case Status: return state.status;
    case Capacity: return disk ? disk->sectors : 0;
    case SegMax: return largest_queue - 2;
    default: return 0;
    }
}

uint64_t VirtioBlock::read(uint64_t offset) const {
    const uint64_t first = offset & ~uint64_t{7};
    return (read_word(first) | uint64_t{read_word(first + 4)} << 32) >> 8 * (offset & 7);
}

void VirtioBlock::write(uint64_t offset, uint32_t value) {
    if (offset == DeviceFeaturesSel) state.features_select = value;
    if (offset == QueueSel) state.queue_select = value;
    if (offset == QueueNotify && !value) state.notified = true;
    if (offset == InterruptStatus) state.interrupt_status = value & 3;
    if (offset == InterruptACK) state.interrupt_status &= ~value;
    if (offset == Status && value & 0xff) state.status = (value & 0xff) | (state.status & NEEDS_RESET);
    if (offset == Status && !(value & 0xff)) state = {};
    if (!state.queue_select) {
        if (offset == QueueNum) state.size = value;
        if (offset == QueueReady) state.ready = value & 1;
        if (const uint64_t place = offset - FirstRing; place < 48 && place % 4 == 0 && place % 16 < 8)
            std::memcpy(reinterpret_cast<uint8_t*>(&state.rings[place / 16]) + place % 16, &value, 4);
    }

    if (!state.notified || !state.ready || (state.status & (DRIVER_OK | NEEDS_RESET)) != DRIVER_OK)
        return;
    state.notified = false;
    try {
        serve_queue();
    } catch (Broken) {
        state.status |= NEEDS_RESET;
        state.interrupt_status |= configuration_changed;
    }
}

std::vector<std::pair<uint64_t, uint32_t>> VirtioBlock::restoring_writes() const {
    std::vector<std::pair<uint64_t, uint32_t>> writes = {
        {Status, state.status}, {QueueNum, state.size}, {QueueReady, state.ready}};
    for (unsigned ring : {descriptors, available, used}) {
        writes.push_back({FirstRing + 16 * ring, state.rings[ring]});
        writes.push_back({FirstRing + 16 * ring + 4, state.rings[ring] >> 32});
    }
    if (state.notified) writes.push_back({QueueNotify, 0});
    writes.insert(writes.end(), {{DeviceFeaturesSel, state.features_select},
                                 {QueueSel, state.queue_select},
                                 {InterruptStatus, state.interrupt_status}});
    return writes;
}

}  // namespace reference
