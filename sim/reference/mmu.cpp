// Privileged specification, 4.3.2 ("Virtual Address Translation Process") and 4.4 (Sv39).
#include "mmu.h"

#include <cstring>

#include "decode.h"

namespace reference {
namespace {

uint8_t access_fault(Access access) {
    return access == Access::fetch  ? cause::fetch_access
           : access == Access::load ? cause::load_access
                                    : cause::store_access;
}

uint8_t page_fault(Access access) {
    return access == Access::fetch  ? cause::fetch_page
           : access == Access::load ? cause::load_page
                                    : cause::store_page;
}

uint64_t accessed_dirty_bits(Access access) {
    return pte::A | (access == Access::store ? pte::D : 0);
}

}  // namespace

void Mmu::flush() {
    for (Entry* entry : filled) *entry = Entry{};
    filled.clear();
}

void Mmu::fence() {
    flush();
    leaves_since_fence.clear();
}

void Mmu::follow_mode() {
    const bool mxr = privileged.mstatus & status::MXR;
    if (mxr != filled_with_mxr) flush();
    filled_with_mxr = mxr;
    unsigned data_mode = privileged.data_mode();
    if (data_mode == supervisor && privileged.mstatus & status::SUM) data_mode = 2;
    current[0] = tlb[0][privileged.mode];
    current[1] = tlb[1][data_mode];
    current[2] = tlb[2][data_mode];
}

Mmu::Leaf Mmu::walk(uint64_t address, Access access) const {
    if (static_cast<uint64_t>(sign_extend(address, 39)) != address) return {page_fault(access)};
    uint64_t table = field(privileged.satp, 19, 0) * page_size;
    for (int level = 2; level >= 0; level--) {
        const unsigned offset_bits = 12 + 9 * level;
        const uint64_t entry_address = table + 8 * field(address, offset_bits + 8, offset_bits);
        const Bus::Area* area = bus.find(entry_address);
        if (!area || !area->memory ||
            !privileged.pmp.allows(entry_address, 8, Access::load, supervisor))
            return {access_fault(access)};
        if (config.updates_accessed_dirty) tables.insert(table / page_size);

        uint64_t entry;
        std::memcpy(&entry, bus.storage(entry_address, 8), 8);
        if (!(entry & pte::V) || (entry & (pte::R | pte::W)) == pte::W || entry >> 54) break;
        const uint64_t target = (entry >> 10) * page_size;
        if (entry & (pte::R | pte::X)) {
            const uint64_t offset_mask = (uint64_t{1} << offset_bits) - 1;
            if (target & offset_mask) break;  // a misaligned superpage
            return {0, entry, entry_address, target | (address & offset_mask)};
        }
        if (entry & (pte::D | pte::A | pte::U)) break;
        table = target;
    }
    return {page_fault(access)};
}

bool Mmu::page_allows(uint64_t entry, Access access, unsigned mode) const {
    const bool reaches_user_pages =
        mode == user || (access != Access::fetch && privileged.mstatus & status::SUM);
    if (entry & pte::U ? !reaches_user_pages : mode == user) return false;
    if (access == Access::fetch) return entry & pte::X;
    if (access == Access::store) return entry & pte::W;
    return entry & pte::R || (entry & pte::X && privileged.mstatus & status::MXR);
}

Mmu::Leaf Mmu::translate(uint64_t address, Access access, unsigned mode) {
    if (!translates(mode)) return {0, 0, 0, address};
    Leaf leaf = walk(address, access);
    if (leaf.fault) return leaf;
    if (remembers_leaves) leaves_since_fence.insert({{privileged.satp, address / page_size}, leaf});
    if (!page_allows(leaf.entry, access, mode)) return {page_fault(access)};

    const uint64_t needed = accessed_dirty_bits(access);
    if ((leaf.entry & needed) == needed) return leaf;
    if (!config.updates_accessed_dirty) return {page_fault(access)};
    if (!privileged.pmp.allows(leaf.entry_address, 8, Access::store, supervisor))
        return {access_fault(access)};
    leaf.entry |= needed;
    std::memcpy(bus.storage(leaf.entry_address, 8), &leaf.entry, 8);
    return leaf;
}

Place Mmu::check_physical(uint64_t physical, Access access, unsigned size) const {
    const Bus::Area* area = bus.find(physical);
    if (!area || !privileged.pmp.allows(physical, 1 << size, access, mode_for(access)) ||
        (access == Access::fetch && !area->executable) ||
        (access == Access::store && !area->writable))
        return {nullptr, 0, access_fault(access)};
    return {bus.storage(physical, 1), static_cast<uint32_t>(physical), 0};
}

Place Mmu::refill(uint64_t address, Access access, unsigned size) {
    const Leaf leaf = translate(address, access, mode_for(access));
    if (leaf.fault) return {nullptr, 0, leaf.fault};
    const Place place = check_physical(leaf.physical, access, size);
    if (place.fault) return place;

    const uint32_t page_start = place.physical - place.physical % page_size;
    if (uint8_t* page = bus.storage(page_start, page_size)) {
        if (privileged.satp >> 60) rewritten_code.turn_off();
        if (access == Access::store) rewritten_code.before_store(page_start, page);
        if (!privileged.pmp.allows(page_start, page_size, access, mode_for(access))) return place;
        Entry& entry = entry_for(address, access);
        if (!entry.bytes) filled.push_back(&entry);
        entry = {address / page_size, page, page_start};
    }
    return place;
}

std::optional<Place> Mmu::locate_stale(uint64_t address, Access access, unsigned size) {
    const auto found = leaves_since_fence.find({privileged.satp, address / page_size});
    if (!translates(mode_for(access)) || found == leaves_since_fence.end()) return {};
    const Leaf& leaf = found->second;
    if (!page_allows(leaf.entry, access, mode_for(access)))
        return Place{nullptr, 0, page_fault(access)};
    if (~leaf.entry & accessed_dirty_bits(access)) {
        if (config.updates_accessed_dirty) return {};  // which looks at the tables afresh
        return Place{nullptr, 0, page_fault(access)};
    }
    const uint64_t physical = leaf.physical - leaf.physical % page_size + address % page_size;
    return check_physical(physical, access, size);
}

std::optional<uint64_t> Mmu::peek(uint64_t address) const {
    if (!translates(privileged.mode)) return address;
    const Leaf leaf = walk(address, Access::load);
    return leaf.fault ? std::nullopt : std::optional(leaf.physical);
}

}  // namespace reference
