// The instructions of the SYSTEM opcode, and taking traps.
#include "hart.h"

namespace reference {

void Hart::raise(unsigned cause, uint64_t tval) {
    record.trap = true;
    record.cause = cause;
    record.tval = tval;
}

void Hart::enter_trap() {
    if (caught_ebreak) return stop_soon();
    trap_log.note(record, progress.cycles(), progress.instructions());
    record.rd = 0;
    record.load = record.store = false;
    pc = privileged.enter_trap(pc, record.interrupt, record.cause, record.tval);
    if (config.traps_end_reservation) reservation.reset();
    mmu.follow_mode();
    report_csr(csr::mstatus);
    progress.steps++;
    progress.traps++;
}

bool Hart::take_interrupt() {
    const std::optional<unsigned> cause = privileged.interrupt_to_take();
    if (!cause) return false;
    begin_record();
    record.instruction = 0;
    record.interrupt = true;
    raise(*cause, 0);
    enter_trap();
    return true;
}

void Hart::report_csr(unsigned number) {
    record.csr_changed = true;
    record.csr = number;
    record.csr_value = *privileged.read(number);
}

void Hart::write_csr(unsigned number, uint64_t value, unsigned retiring) {
    privileged.write(number, value, retiring);
    if (TrapLog::is_trap_vector(number)) trap_log.leave_handler(progress.instructions() + retiring);
    if (number == csr::satp || (number >= csr::pmpcfg0 && number < csr::pmpaddr0 + 64)) mmu.flush();
    mmu.follow_mode();
    stop_soon();
}

uint64_t Hart::access_csr(const Decoded& instruction, uint64_t operand) {
    const unsigned number = field(instruction.bits, 31, 20);
    const bool writing = instruction.op == Op::csrrw || field(instruction.bits, 19, 15) != 0;
    const std::optional<uint64_t> value =
        privileged.permits(number, writing) ? privileged.read(number) : std::nullopt;
    if (!value) {
        raise(cause::illegal_instruction, instruction.bits);
        return 0;
    }
    // A device can add to SEIP, but cannot hide what software has set there.
    const bool is_pending = number == csr::mip || number == csr::sip;
    const uint64_t unknown = core ? privileged.unpredictable_bits(number) : 0;
    const auto with_unknown_bits = [&](uint64_t ours, uint64_t theirs) {
        return (is_pending ? ours : ours & ~unknown) | (theirs & unknown);
    };
    const uint64_t old = core ? with_unknown_bits(*value, core->rd_value) : *value;
    if (!writing) return old;

    // The interrupt controller's wire takes no part in a read-modify-write (privileged, 3.1.9).
    const uint64_t base = is_pending ? privileged.software_pending : old;
    write_csr(number,
              instruction.op == Op::csrrw   ? operand
              : instruction.op == Op::csrrs ? base | operand
                                            : base & ~operand, 1);
    progress.steps++;  // a counter reads as it will once this instruction has been counted
    report_csr(number);
    progress.steps--;
    if (core) record.csr_value = with_unknown_bits(record.csr_value, core->csr_value);
    return old;
}

// Returns the next pc.
uint64_t Hart::control(const Decoded& instruction, uint64_t next_pc) {
    const auto returned_to = [&](uint64_t target) {
        trap_log.leave_handler(progress.instructions() + 1);
        if (config.traps_end_reservation) reservation.reset();
        mmu.follow_mode();
        report_csr(csr::mstatus);
        stop_soon();
        return target;
    };
    switch (instruction.op) {
    case Op::ecall: raise(cause::user_ecall + privileged.mode, 0); return next_pc;
    case Op::ebreak:
        caught_ebreak = catches_ebreak && !core;
        raise(cause::breakpoint, pc);
        return next_pc;
    case Op::mret:
        if (privileged.mode != machine) break;
        return returned_to(privileged.return_from_machine());
    case Op::sret:
        if (!privileged.permits_supervisor(status::TSR)) break;
        return returned_to(privileged.return_from_supervisor());
    case Op::wfi:
        if (!privileged.permits_wfi()) break;
        waiting = !core;
        stop_soon();
        return next_pc;
    case Op::sfence_vma:
        if (!privileged.permits_supervisor(status::TVM)) break;
        mmu.fence();
        return next_pc;
    default: break;
    }
    raise(cause::illegal_instruction, instruction.bits);
    return next_pc;
}

}  // namespace reference
