// One step: an instruction or its trap, with a record of all that it did.
#include <cstring>

#include "hart.h"
#include "operations.h"

namespace reference {

Hart::Hart(Config configuration)
    : config(std::move(configuration)),
      pc(config.reset_address),
      privileged(config, progress),
      bus(config, progress),
      mmu(config, privileged, bus),
      decoder(config) {
    privileged.time = [this] { return bus.clint.mtime(); };
}

// Returns the value for rd.
template <typename X>
[[gnu::always_inline]] inline X Hart::execute(const Decoded& in, X a, X rs2, X& next_pc) {
    const X address = a + in.imm;

    const auto jump = [&](X target) {
        const X link = next_pc;
        if (target & 2 && !privileged.has_compressed) raise(cause::fetch_misaligned, target);
        next_pc = target;
        return link;
    };

    switch (in.op) {
    case Op::auipc: return pc + in.imm;
    case Op::jal: return jump(pc + in.imm);
    case Op::jalr: return jump(address & ~X{1});
    case Op::beq: case Op::bne: case Op::blt: case Op::bge: case Op::bltu: case Op::bgeu:
        return is_taken(in.op, a, rs2) ? jump(pc + in.imm) : 0;

    case Op::lb: return sign_extend(load(address, 0), 8);
    case Op::lh: return sign_extend(load(address, 1), 16);
    case Op::lw: return sign_extend(load(address, 2), 32);
    case Op::ld: return load(address, 3);
    case Op::lbu: return load(address, 0);
    case Op::lhu: return load(address, 1);
    case Op::lwu: return load(address, 2);
    case Op::sb: store(address, 0, rs2); return 0;
    case Op::sh: store(address, 1, rs2); return 0;
    case Op::sw: store(address, 2, rs2); return 0;
    case Op::sd: store(address, 3, rs2); return 0;

    case Op::lr: case Op::sc: case Op::amoswap: case Op::amoadd: case Op::amoxor: case Op::amoand:
    case Op::amoor: case Op::amomin: case Op::amomax: case Op::amominu: case Op::amomaxu:
        return atomic(in, a, rs2);

    case Op::fence: return 0;
    case Op::fence_i: mmu.fence_code(); return 0;
    case Op::cbo_inval: case Op::cbo_flush: cache_operation(in, a); return 0;
    case Op::csrrw: case Op::csrrs: case Op::csrrc: return access_csr(in, address);
    case Op::floating: return run_float(in, a);
    case Op::custom: return run_custom(in);

    case Op::illegal: case Op::ecall: case Op::ebreak: case Op::mret: case Op::sret: case Op::wfi:
    case Op::sfence_vma:
        next_pc = control(in, next_pc);
        return 0;

    default: return compute<X>(in.op, a, rs2 + in.imm);
    }
}

template <typename X> [[gnu::always_inline]] inline void Hart::step() {
    begin_record();
    uint32_t bits;
    if (const uint8_t* bytes = mmu.quick_fetch(pc)) {
        std::memcpy(&bits, bytes, 4);
    } else {
        bits = fetch_slowly();
        if (record.trap) return enter_trap();
    }
    const bool is_long = (bits & 3) == 3;
    record.instruction = is_long ? bits : bits & 0xffff;

    if (!decoder.knows(pc, record.instruction)) note_new_code();
    const Decoded& instruction = decoder.lookup(pc, record.instruction);
    record.rs1 = instruction.rs1;
    record.rs2 = instruction.rs2;
    record.reads_rs1 = instruction.reads_rs1;
    record.reads_rs2 = instruction.reads_rs2;
    record.rs1_value = x[instruction.rs1];
    record.rs2_value = x[instruction.rs2];

    X next_pc = pc + (is_long ? 4 : 2);
    const X result = execute<X>(instruction, record.rs1_value, record.rs2_value, next_pc);
    if (record.trap) return enter_trap();

    record.rd = instruction.rd;
    record.rd_value = x[instruction.rd] = result;
    x[0] = 0;
    pc = next_pc;
    progress.steps++;
}

template <typename X> void Hart::run() {
    do {
        if (progress.steps + Blocks::longest <= step_limit && blocks.run<X>(*this, step_limit)) continue;
        step<X>();
    } while (progress.steps < step_limit && pc != stop_pc);
}

void Hart::run_until(uint64_t limit) {
    if (privileged.triggers.armed) {
        if (take_trigger()) return;
        limit = 0;
    }
    step_limit = limit;
    config.xlen == 64 ? run<uint64_t>() : run<uint32_t>();
}

}  // namespace reference
