#include "debug_mode.h"

#include <new>
#include <sstream>

namespace reference {
namespace {

constexpr unsigned DCSR = 0x7b0, DPC = 0x7b1, MINSTRET = 0xb02, MINSTRETH = 0xb82;
constexpr uint64_t PRV = 3, STEP = 1 << 2, STEPIE = 1 << 11;
constexpr unsigned BY_TRIGGER = 2;
constexpr uint32_t FENCE_I = 0x100f, SFENCE_VMA = 0x12000073;

bool is_custom(const Config& config, uint32_t word) {
    const auto& all = config.custom_instructions;
    return std::any_of(all.begin(), all.end(), [&](auto& it) { return (word & it.mask) == it.match; });
}

}  // namespace

std::string DebugMode::enter(uint64_t pc, unsigned cause) {
    dpc = hart.pc;
    dcsr = (dcsr & ~PRV) | hart.privileged.mode;
    std::ostringstream wrong;
    wrong << std::hex << std::showbase;
    if (pc != hart.pc) {
        wrong << "The core halted at " << pc << ", but the reference is at " << hart.pc << ".";
    } else if (cause == BY_TRIGGER) {
        // Only its model knows the address that a custom instruction would access.
        const auto hit = hart.find_trigger();
        const bool custom = is_custom(hart.config, hart.record.instruction);
        if (!(hit ? hit->halts : custom))
            wrong << "A trigger halted the core at " << pc << ", but in the reference none does.";
    }
    return wrong.str();
}

void DebugMode::follow(const Retirement& ran) {
    if (ran.trap) return;
    if ((ran.instruction & 0x707f) == FENCE_I) hart.mmu.fence_code();
    if ((ran.instruction & 0xfe007fff) == SFENCE_VMA) hart.mmu.fence();
    if (ran.csr_changed) follow_csr_access(ran);
    if (ran.rd2) hart.x[ran.rd2] = ran.rd2_value;
    if (ran.rd) hart.x[ran.rd] = ran.rd_value;
    if (ran.writes_frd) hart.f[ran.frd] = ran.frd_value;
}

void DebugMode::follow_csr_access(const Retirement& ran) {
    const unsigned number = ran.csr, function = field(ran.instruction, 14, 12);
    const uint64_t operand = function & 4 ? field(ran.instruction, 19, 15) : ran.rs1_value;
    const uint64_t old = number == DCSR  ? dcsr
                         : number == DPC ? dpc
                                         : hart.privileged.read(number).value_or(0);
    const uint64_t value = function % 4 == 1   ? operand
                           : function % 4 == 2 ? old | operand
                                               : old & ~operand;
    if (number == DPC) {
        dpc = value & ~uint64_t{hart.privileged.has_compressed ? 1u : 3u};
    } else if (number == DCSR) {
        const bool exists = hart.config.has_mode("us-m"[value & PRV]);
        dcsr = (value & ~PRV) | ((exists ? value : dcsr) & PRV);
    } else if (hart.privileged.read(number)) {
        hart.write_csr(number, value, 0);
    }
}

void DebugMode::leave() {
    Privileged& privileged = hart.privileged;
    hart.pc = dpc;
    privileged.masks_interrupts = (dcsr & (STEP | STEPIE)) == STEP;
    if (privileged.mode == (dcsr & PRV)) return;
    privileged.mode = dcsr & PRV;
    if (privileged.mode != machine) privileged.mstatus &= ~status::MPRV;
    hart.reservation.reset();
    hart.mmu.follow_mode();
}

void DebugMode::reset() {
    // Other parts of the hart refer to it, so it is made afresh in the same place.
    Privileged& privileged = hart.privileged;
    auto time = std::move(privileged.time);
    privileged.~Privileged();
    new (&privileged) Privileged(hart.config, hart.progress);
    privileged.time = std::move(time);
    for (unsigned number : {MINSTRET, MINSTRETH})
        if (privileged.read(number)) privileged.write(number, 0, 0);

    hart.pc = hart.config.reset_address;
    hart.reservation.reset();
    hart.mmu.fence();
    hart.mmu.fence_code();
    hart.mmu.flush();
    hart.mmu.follow_mode();
    dcsr = machine;
}

}  // namespace reference
