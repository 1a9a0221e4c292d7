// A trigger stops an instruction before it runs. So it is looked for between steps, and the code
// that executes instructions knows nothing of it.
#include "hart.h"

namespace reference {
namespace {

constexpr uint64_t ADDRESS_MATCH = 2;

// What an instruction would do to memory.
struct Intent {
    unsigned kinds = 0, size = 0;
    int64_t offset = 0;
};

Intent intent_of(uint32_t word) {
    constexpr unsigned LR = 2, SC = 3;
    const unsigned size = field(word, 13, 12), atomic = field(word, 31, 27);
    switch (field(word, 6, 0)) {
    case 0x03: case 0x07: return {Triggers::LOAD, size, sign_extend(field(word, 31, 20), 12)};
    case 0x23: case 0x27:
        return {Triggers::STORE, size,
                sign_extend(field(word, 31, 25) << 5 | field(word, 11, 7), 12)};
    case 0x2f:
        return {(atomic == SC ? 0 : Triggers::LOAD) | (atomic == LR ? 0 : Triggers::STORE), size};
    default: return {};
    }
}

}  // namespace

std::optional<uint64_t> Triggers::read(unsigned number) const {
    if (all.empty()) return {};
    const Trigger& trigger = all[selected];
    switch (number) {
    case TSELECT: return selected;
    case TDATA1:
        return ADDRESS_MATCH << (config.xlen - 4) |
               uint64_t{trigger.is_debuggers} << (config.xlen - 5) | trigger.halts << 12 |
               trigger.modes << 3 | trigger.kinds;
    case TDATA2: return trigger.address;
    case TINFO: return 1 << ADDRESS_MATCH;
    default: return 0;
    }
}

void Triggers::write(unsigned number, uint64_t value, bool by_debugger) {
    by_debugger &= config.has_debug_mode;
    Trigger& trigger = all[selected];
    if (number == TSELECT && value < all.size()) selected = value;
    if (trigger.is_debuggers && !by_debugger) return;
    if (number == TDATA2) trigger.address = value;
    if (number != TDATA1) return;
    const unsigned modes = 1 << machine | config.has_mode('s') << supervisor | config.has_mode('u');
    trigger.kinds = field(value, 2, 0);
    trigger.modes = field(value, 6, 3) & modes;
    trigger.is_debuggers = by_debugger && value >> (config.xlen - 5) & 1;
    trigger.halts = trigger.is_debuggers && field(value, 15, 12) == 1;
    armed = std::any_of(all.begin(), all.end(), [](auto& each) { return each.kinds && each.modes; });
}

std::optional<Triggers::Hit> Triggers::match(unsigned kinds, unsigned mode, uint64_t address,
                                             unsigned size) const {
    const uint64_t bytes = address % (1u << size) ? 1 : 1u << size;  // misaligned: never made
    std::optional<Hit> hit;
    for (const Trigger& each : all)
        if (each.kinds & kinds && each.modes >> mode & 1 && each.address - address < bytes)
            hit = Hit{address, each.halts || (hit && hit->halts)};
    return hit;
}

std::optional<Triggers::Hit> Hart::find_trigger() {
    const Triggers& triggers = privileged.triggers;
    begin_record();
    record.instruction = 0;
    if (const auto hit = triggers.match(Triggers::EXECUTE, privileged.mode, pc, 0)) return hit;

    // A fault of the fetch, or an illegal instruction, comes before its access.
    const uint32_t bits = fetch_slowly();
    if (record.trap) return {};
    if (!decoder.knows(pc, record.instruction = bits)) note_new_code();
    const Op op = decoder.lookup(pc, bits).op;
    if (op == Op::illegal || op == Op::custom) return {};
    if (op == Op::floating && !privileged.float_is_on()) return {};
    const uint32_t word = (bits & 3) == 3 ? bits : expand(bits, config.xlen);
    const Intent intent = intent_of(word);
    const uint64_t address = (x[field(word, 19, 15)] + intent.offset) & config.xlen_mask();
    return triggers.match(intent.kinds, privileged.mode, address, intent.size);
}

// One that should halt the core traps here too, so a core that runs past it is a mismatch.
bool Hart::take_trigger() {
    const auto hit = find_trigger();
    if (!hit) return false;
    raise(cause::breakpoint, hit->address);
    enter_trap();
    return true;
}

}  // namespace reference
