#include "blocks.h"

#include <cstring>
#include <utility>

#include "hart.h"
#include "operations.h"

namespace reference {

// Where a block was left, after how many of its instructions, and why.
struct Exit {
    enum Reason : uint32_t { went_on, needs_step, code_changed };
    uint64_t pc;
    uint32_t steps;
    Reason reason;
};

// `page` is where the host keeps the block's page, and `page_pc` the program's address of that.
// Each handler ends by calling the next. Compilers make that a jump, which the host predicts far
// better than one shared `switch`.
using Handler = Exit (*)(Hart& hart, const Slot* slot, const uint8_t* page, uint64_t page_pc);

struct Slot {
    Handler run;
    uint32_t bytes;  // the four at `offset` when it was decoded
    int32_t imm;
    uint16_t offset;
    uint8_t rd, rs1, rs2;
    uint8_t length, before;  // its bytes, and the instructions before it in the block
    uint8_t float_uses;
};

namespace {

constexpr size_t most_slots = 1 << 21;  // 48 MiB
// Pages that lie this many apart share their blocks, which is harmless, as each checks its bytes.
constexpr size_t page_count = 1 << 16;
constexpr unsigned last_offset = page_size - 4;

template <typename T> T read(const uint8_t* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

template <Op op> auto zero_of_access() {
    if constexpr (op == Op::lb || op == Op::sb) return int8_t{};
    else if constexpr (op == Op::lh || op == Op::sh) return int16_t{};
    else if constexpr (op == Op::lw || op == Op::sw) return int32_t{};
    else if constexpr (op == Op::lbu) return uint8_t{};
    else if constexpr (op == Op::lhu) return uint16_t{};
    else if constexpr (op == Op::lwu) return uint32_t{};
    else return uint64_t{};
}

Exit stop_before(const Slot* slot, uint64_t page_pc, Exit::Reason reason) {
    return {page_pc + slot->offset, slot->before, reason};
}

template <typename X> Exit end_block(Hart&, const Slot* slot, const uint8_t*, uint64_t page_pc) {
    return {X(page_pc + slot->offset), slot->before, Exit::went_on};
}

bool has_changed(const Slot* slot, const uint8_t* page) {
    return __builtin_expect(read<uint32_t>(page + slot->offset) != slot->bytes, false);
}

// Where the host keeps the T at `address`. Null if the access needs a step().
template <typename T, Access access>
[[gnu::always_inline]] inline uint8_t* quick_access(Hart& hart, uint64_t address) {
    const Place place = hart.mmu.look_up(address, access);
    const bool is_watched = access == Access::store && place.physical / 8 == hart.watched_word;
    if (__builtin_expect(!place.bytes || address % sizeof(T) || is_watched, false)) return nullptr;
    return place.bytes;
}

template <typename X, Op op>
Exit perform(Hart& hart, const Slot* slot, const uint8_t* page, uint64_t page_pc) {
    if (has_changed(slot, page)) return stop_before(slot, page_pc, Exit::code_changed);
    [[maybe_unused]] const X a = hart.x[slot->rs1], b = hart.x[slot->rs2], imm = slot->imm;
    [[maybe_unused]] const X pc = page_pc + slot->offset;

    if constexpr (is_computation(op)) {
        hart.x[slot->rd] = compute<X>(op, a, b + imm);
    } else if constexpr (op == Op::auipc) {
        hart.x[slot->rd] = pc + imm;
    } else if constexpr (is_branch(op)) {
        if (is_taken(op, a, b)) return {X(pc + imm), slot->before + 1u, Exit::went_on};
    } else if constexpr (op == Op::jal || op == Op::jalr) {
        const X target = op == Op::jal ? pc + imm : (a + imm) & ~X{1};
        if (!hart.privileged.has_compressed && target & 2)
            return stop_before(slot, page_pc, Exit::needs_step);
        hart.x[slot->rd] = X(pc + slot->length);
        return {target, slot->before + 1u, Exit::went_on};
    } else if constexpr (is_load(op) || is_store(op)) {
        using T = decltype(zero_of_access<op>());
        uint8_t* bytes = quick_access<T, is_load(op) ? Access::load : Access::store>(hart, X(a + imm));
        if (!bytes) return stop_before(slot, page_pc, Exit::needs_step);
        if (is_load(op)) hart.x[slot->rd] = X(read<T>(bytes));
        else std::memcpy(bytes, &b, std::min(sizeof(T), sizeof b));
    } else if constexpr (op != Op::fence) {
        return stop_before(slot, page_pc, Exit::needs_step);
    }
    return slot[1].run(hart, slot + 1, page, page_pc);
}

// FLW, FLD, FSW and FSD. `rs2` names the floating-point register.
template <typename X, typename T, Access access>
Exit move_float(Hart& hart, const Slot* slot, const uint8_t* page, uint64_t page_pc) {
    if (has_changed(slot, page)) return stop_before(slot, page_pc, Exit::code_changed);
    uint8_t* bytes = quick_access<T, access>(hart, X(hart.x[slot->rs1] + slot->imm));
    if (!bytes || !hart.privileged.float_is_on()) return stop_before(slot, page_pc, Exit::needs_step);
    if (access == Access::store) {
        std::memcpy(bytes, &hart.f[slot->rs2], sizeof(T));
    } else {
        hart.f[slot->rs2] = boxed(read<T>(bytes), sizeof(T) == 8, hart.privileged.float_bits);
        hart.privileged.make_float_dirty();
    }
    return slot[1].run(hart, slot + 1, page, page_pc);
}

// The other floating-point instructions. `imm` holds the whole word, and `rs2` the FloatOp.
template <typename X>
Exit compute_float(Hart& hart, const Slot* slot, const uint8_t* page, uint64_t page_pc) {
    if (has_changed(slot, page)) return stop_before(slot, page_pc, Exit::code_changed);
    if (!hart.may_run_float(slot->float_uses, slot->imm))
        return stop_before(slot, page_pc, Exit::needs_step);
    hart.x[slot->rd] =
        X(hart.compute_float(FloatOp(slot->rs2), slot->float_uses, slot->imm, hart.x[slot->rs1]));
    return slot[1].run(hart, slot + 1, page, page_pc);
}

template <typename X> void fill_in_float(Slot& slot, const Decoded& decoded) {
    const FloatOp op = FloatOp(decoded.float_op);
    const uint32_t word = decoded.imm;
    const bool is_double = decoded.float_uses & uses::doubles;
    if (op == FloatOp::load) {
        slot.run = is_double ? move_float<X, uint64_t, Access::load>
                             : move_float<X, uint32_t, Access::load>;
        slot.rs2 = field(word, 11, 7);
        slot.imm = float_offset(op, word);
    } else if (op == FloatOp::store) {
        slot.run = is_double ? move_float<X, uint64_t, Access::store>
                             : move_float<X, uint32_t, Access::store>;
        slot.rs2 = field(word, 24, 20);
        slot.imm = float_offset(op, word);
    } else {
        slot.run = compute_float<X>;
        slot.rs2 = decoded.float_op;
    }
}

constexpr bool runs_in_block(Op op) {
    return is_computation(op) || is_branch(op) || is_load(op) || is_store(op) || op == Op::auipc ||
           op == Op::jal || op == Op::jalr || op == Op::fence;
}

template <typename X, size_t... number>
Handler handler_of(Op op, std::index_sequence<number...>) {
    static constexpr Handler handlers[] = {
        perform<X, runs_in_block(Op(number)) ? Op(number) : Op::illegal>...};
    return handlers[static_cast<size_t>(op)];
}

}  // namespace

Blocks::Blocks() = default;
Blocks::~Blocks() = default;

void Blocks::clear() {
    pages.clear();
    pages.resize(page_count);
    slots.assign(1, {});  // so that no block starts at 0
}

Blocks::Starts& Blocks::starts_in(uint32_t physical) {
    std::unique_ptr<Starts>& starts = pages[physical / page_size % page_count];
    if (!starts) starts = std::make_unique<Starts>();
    return *starts;
}

// A block goes on past a branch that is not taken. It gives 0 if the first instruction has been
// rewritten without a FENCE.I, which step() must note.
template <typename X> uint32_t Blocks::build(Hart& hart, const uint8_t* page, uint64_t pc) {
    constexpr auto all_ops = std::make_index_sequence<static_cast<size_t>(Op::fence) + 1>();
    const RewrittenCode& code = hart.mmu.rewritten_code;
    const uint32_t first = slots.size();
    uint16_t offset = pc % page_size;
    uint8_t count = 0;
    for (; count < longest && offset <= last_offset; count++) {
        if (count && hart.stop_pc && *hart.stop_pc % page_size == offset) break;
        const uint32_t bytes = read<uint32_t>(page + offset);
        const uint8_t length = (bytes & 3) == 3 ? 4 : 2;
        const uint32_t bits = length == 4 ? bytes : bytes & 0xffff;
        if (!code.first_run && code.has_changed(pc, bits)) break;

        const Decoded& decoded = hart.decoder.lookup(pc, bits);
        const bool jumps_badly =
            is_branch(decoded.op) && decoded.imm & 2 && !hart.privileged.has_compressed;
        const Op op = runs_in_block(decoded.op) && !jumps_badly ? decoded.op : Op::illegal;
        const uint8_t rd = decoded.rd ? decoded.rd : 32;
        slots.push_back({handler_of<X>(op, all_ops), bytes, decoded.imm, offset, rd, decoded.rs1,
                         decoded.rs2, length, count, decoded.float_uses});
        if (decoded.op == Op::floating) fill_in_float<X>(slots.back(), decoded);
        else if (op == Op::illegal || op == Op::jal || op == Op::jalr) return first;
        offset += length;
        pc += length;
    }
    if (!count) return 0;
    slots.push_back({end_block<X>, 0, 0, offset, 0, 0, 0, 0, count, 0});
    return first;
}

template <typename X> bool Blocks::run(Hart& hart, uint64_t limit) {
    const uint64_t stop_pc = hart.stop_pc.value_or(1), last_start = limit - longest;
    uint64_t pc = hart.pc, steps = hart.progress.steps;
    const auto leave = [&](bool is_done) {
        hart.pc = pc;
        hart.progress.steps = steps;
        return is_done;
    };
    while (true) {
        const uint64_t page_pc = pc - pc % page_size;
        const Place page = hart.mmu.look_up(page_pc, Access::fetch);
        if (!page.bytes || pc - page_pc > last_offset) return leave(false);
        if (slots.empty() || slots.size() > most_slots) clear();
        Starts& starts = starts_in(page.physical);
        do {
            uint32_t& start = starts[(pc - page_pc) / 2];
            if (!start && !(start = build<X>(hart, page.bytes, pc))) return leave(false);
            const Slot* slot = &slots[start];
            const Exit exit = slot->run(hart, slot, page.bytes, page_pc);
            pc = exit.pc;
            steps += exit.steps;
            if (exit.reason != Exit::went_on) {
                if (exit.reason == Exit::code_changed) start = 0;
                return leave(false);
            }
            if (steps > last_start || pc == stop_pc) return leave(true);
        } while (pc - page_pc <= last_offset);
    }
}

template bool Blocks::run<uint32_t>(Hart&, uint64_t);
template bool Blocks::run<uint64_t>(Hart&, uint64_t);

}  // namespace reference
