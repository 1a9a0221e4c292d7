// Fetches, loads, stores and atomics. A size is the log2 of the bytes. The host is little-endian.
#include <cstring>

#include "hart.h"

namespace reference {
namespace {

uint64_t low_bytes(uint64_t value, unsigned size) {
    return value & ~uint64_t{0} >> (64 - (8 << size));
}

// Copies of a constant length compile to one move each.
void copy(void* to, const void* from, unsigned size) {
    switch (size) {
    case 0: std::memcpy(to, from, 1); break;
    case 1: std::memcpy(to, from, 2); break;
    case 2: std::memcpy(to, from, 4); break;
    default: std::memcpy(to, from, 8);
    }
}

template <typename T> T read_as(const uint8_t* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

uint64_t read(const uint8_t* bytes, unsigned size) {
    switch (size) {
    case 0: return *bytes;
    case 1: return read_as<uint16_t>(bytes);
    case 2: return read_as<uint32_t>(bytes);
    default: return read_as<uint64_t>(bytes);
    }
}

// Sign extension keeps the unsigned order of words, so one comparison serves both widths.
uint64_t combine(Op op, int64_t old, int64_t operand) {
    const uint64_t a = old, b = operand;
    switch (op) {
    case Op::amoadd: return a + b;
    case Op::amoxor: return a ^ b;
    case Op::amoand: return a & b;
    case Op::amoor: return a | b;
    case Op::amomin: return std::min(old, operand);
    case Op::amomax: return std::max(old, operand);
    case Op::amominu: return std::min(a, b);
    case Op::amomaxu: return std::max(a, b);
    default: return b;
    }
}

}  // namespace

uint32_t Hart::fetch_slowly() {
    uint32_t bits = 0;
    for (unsigned offset : {0, 2}) {
        const uint64_t address = (pc + offset) & config.xlen_mask();
        Place place = mmu.locate(address, Access::fetch);
        if (place.fault && core && !core_agrees(place))
            place = mmu.locate_stale(address, Access::fetch).value_or(place);
        if (place.fault) {
            raise(place.fault, address);
            return record.instruction = 0;
        }
        bits |= read(place.bytes, 1) << 8 * offset;
        if ((bits & 3) != 3) break;
    }
    return bits;
}

void Hart::note_new_code() {
    RewrittenCode& code = mmu.rewritten_code;
    if (!code.first_run && code.has_changed(pc, record.instruction)) code.first_run = pc;
}

bool Hart::core_agrees(Place place) const {
    if (core->trap || place.fault) return core->trap && core->cause == place.fault;
    return core->address == place.physical;
}

// Between a change to a page table and its SFENCE.VMA, the old and the new mapping are both right.
Place Hart::relocate(uint64_t address, unsigned size, Access access) {
    const std::optional<Place> stale = mmu.locate_stale(address, access, size);
    return stale && core_agrees(*stale) ? *stale : mmu.refill(address, access, size);
}

[[gnu::always_inline]] inline Place Hart::locate(uint64_t address, unsigned size, Access access) {
    Place place;
    if (address & ((1 << size) - 1)) {
        place.fault = access == Access::load ? cause::load_misaligned : cause::store_misaligned;
        if (config.allows_misaligned) {
            const Place last = mmu.locate((address + (1 << size) - 1) & config.xlen_mask(), access);
            place = last.fault ? last : mmu.locate(address, access);
        }
    } else {
        place = mmu.locate(address, access, size);
        if (core && !core_agrees(place)) place = relocate(address, size, access);
    }
    record.virtual_address = address;
    record.address = place.physical;
    record.size = size;
    if (place.fault) raise(place.fault, address);
    return place;
}

// A user's device may answer with a bus error, which only the hardware knows of.
bool Hart::device_refused(Place place, unsigned fault) {
    if (!core->trap || core->cause != fault) return false;
    if (bus.find(place.physical)->kind != Bus::Kind::users_device) return false;
    raise(fault, record.virtual_address);
    return true;
}

// A core may set a page's A bit for a fetch that it then throws away (privileged, 4.3.1).
void Hart::accept_early_accessed_bit(Place place, unsigned size) {
    if (place.physical % 8 || core->trap) return;
    const uint64_t entry = read(place.bytes, size), executable = pte::V | pte::X;
    if ((entry & executable) == executable &&
        low_bytes(core->load_value, size) == (entry | pte::A) && mmu.is_page_table(place.physical))
        *place.bytes |= pte::A;
}

uint64_t Hart::load(uint64_t address, unsigned size) {
    const Place place = locate(address, size, Access::load);
    if (place.fault) return 0;
    record.load = true;
    if (place.bytes) {
        if (core && config.updates_accessed_dirty) accept_early_accessed_bit(place, size);
        return read(place.bytes, size);
    }
    if (core)
        return device_refused(place, cause::load_access) ? 0 : low_bytes(core->load_value, size);
    stop_soon();
    return low_bytes(bus.read_device(*bus.find(place.physical), place.physical, 1 << size), size);
}

[[gnu::always_inline]] inline void Hart::store_at(Place place, unsigned size, uint64_t value) {
    record.store = true;
    record.store_value = value = low_bytes(value, size);
    if (place.bytes) {
        copy(place.bytes, &value, size);
        if (place.physical / 8 != watched_word) return;
        stored_to_watched = true;
    } else if (core) {
        device_refused(place, cause::store_access);
    } else {
        bus.write_device(*bus.find(place.physical), place.physical, 1 << size, value);
    }
    stop_soon();
}

void Hart::store(uint64_t address, unsigned size, uint64_t value) {
    const Place place = locate(address, size, Access::store);
    if (!place.fault) store_at(place, size, value);
}

uint64_t Hart::atomic(const Decoded& instruction, uint64_t address, uint64_t operand) {
    const unsigned size = field(instruction.bits, 13, 12), bits = 8 << size;
    const bool only_loads = instruction.op == Op::lr;
    const Place place = locate(address, size, only_loads ? Access::load : Access::store);
    if (place.fault) return 0;
    if (!bus.find(place.physical)->memory) {
        raise(only_loads ? cause::load_access : cause::store_access, address);
        return 0;
    }

    const uint64_t word = place.physical / (config.xlen / 8);
    if (instruction.op == Op::sc) {
        const bool reserved = reservation == word;
        reservation.reset();
        if (reserved) store_at(place, size, operand);
        return !reserved;
    }
    record.load = true;
    if (core && config.updates_accessed_dirty) accept_early_accessed_bit(place, size);
    const int64_t old = sign_extend(read(place.bytes, size), bits);
    if (only_loads) reservation = word;
    else store_at(place, size, combine(instruction.op, old, sign_extend(operand, bits)));
    return old;
}

// With no cache, all that is left is the checks: those of a load, reported as a store's.
void Hart::cache_operation(const Decoded& instruction, uint64_t address) {
    const uint64_t enable = instruction.op == Op::cbo_inval ? envcfg::CBIE : envcfg::CBCFE;
    if (!privileged.permits_cache_operation(enable))
        return raise(cause::illegal_instruction, instruction.bits);
    if (const unsigned fault = mmu.locate(address, Access::load).fault)
        raise(fault == cause::load_page ? cause::store_page : cause::store_access, address);
}

}  // namespace reference
