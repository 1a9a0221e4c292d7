// What each instruction does.
#include <cstring>

#include "arithmetic.h"
#include "hart.h"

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
    const X b = rs2 + in.imm;  // whichever of the two the instruction has
    const X address = a + in.imm;
    const unsigned shift = b % width<X>;
    const uint32_t a32 = a, b32 = b;

    const auto jump = [&](X target) {
        const X link = next_pc;
        if (target & 2 && !privileged.has_compressed) raise(cause::fetch_misaligned, target);
        next_pc = target;
        return link;
    };
    const auto branch = [&](bool taken) { return taken ? jump(pc + in.imm) : 0; };

    switch (in.op) {
    case Op::auipc: return pc + in.imm;
    case Op::jal: return jump(pc + in.imm);
    case Op::jalr: return jump(address & ~X{1});
    case Op::beq: return branch(a == rs2);
    case Op::bne: return branch(a != rs2);
    case Op::blt: return branch(as_signed(a) < as_signed(rs2));
    case Op::bge: return branch(as_signed(a) >= as_signed(rs2));
    case Op::bltu: return branch(a < rs2);
    case Op::bgeu: return branch(a >= rs2);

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

    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::sll: return a << shift;
    case Op::slt: return as_signed(a) < as_signed(b);
    case Op::sltu: return a < b;
    case Op::xor_: return a ^ b;
    case Op::srl: return a >> shift;
    case Op::sra: return as_signed(a) >> shift;
    case Op::or_: return a | b;
    case Op::and_: return a & b;
    case Op::addw: return word(a32 + b32);
    case Op::subw: return word(a32 - b32);
    case Op::sllw: return word(a32 << b % 32);
    case Op::srlw: return word(a32 >> b % 32);
    case Op::sraw: return word(as_signed(a32) >> b % 32);

    case Op::mul: return a * b;
    case Op::mulh: return high_product_signed(a, b);
    case Op::mulhsu: return high_product_signed_unsigned(a, b);
    case Op::mulhu: return high_product(a, b);
    case Op::div: return signed_quotient(a, b);
    case Op::divu: return quotient(a, b);
    case Op::rem: return signed_remainder(a, b);
    case Op::remu: return remainder(a, b);
    case Op::mulw: return word(a32 * b32);
    case Op::divw: return word(signed_quotient(a32, b32));
    case Op::divuw: return word(quotient(a32, b32));
    case Op::remw: return word(signed_remainder(a32, b32));
    case Op::remuw: return word(remainder(a32, b32));

    case Op::lr: case Op::sc: case Op::amoswap: case Op::amoadd: case Op::amoxor: case Op::amoand:
    case Op::amoor: case Op::amomin: case Op::amomax: case Op::amominu: case Op::amomaxu:
        return atomic(in, a, rs2);

    case Op::sh1add: return (a << 1) + b;
    case Op::sh2add: return (a << 2) + b;
    case Op::sh3add: return (a << 3) + b;
    case Op::add_uw: return X{a32} + b;
    case Op::sh1add_uw: return (X{a32} << 1) + b;
    case Op::sh2add_uw: return (X{a32} << 2) + b;
    case Op::sh3add_uw: return (X{a32} << 3) + b;
    case Op::slli_uw: return X{a32} << shift;

    case Op::andn: return a & ~b;
    case Op::orn: return a | ~b;
    case Op::xnor: return ~(a ^ b);
    case Op::clz: return leading_zeros(a);
    case Op::ctz: return trailing_zeros(a);
    case Op::cpop: return __builtin_popcountll(a);
    case Op::clzw: return leading_zeros(a32);
    case Op::ctzw: return trailing_zeros(a32);
    case Op::cpopw: return __builtin_popcount(a32);
    case Op::min: return std::min(as_signed(a), as_signed(b));
    case Op::minu: return std::min(a, b);
    case Op::max: return std::max(as_signed(a), as_signed(b));
    case Op::maxu: return std::max(a, b);
    case Op::sext_b: return sign_extend(a, 8);
    case Op::sext_h: return sign_extend(a, 16);
    case Op::zext_h: return a & 0xffff;
    case Op::rol: return rotate_right(a, -shift);
    case Op::ror: return rotate_right(a, shift);
    case Op::rolw: return word(rotate_right(a32, -b32));
    case Op::rorw: return word(rotate_right(a32, b32));
    case Op::orc_b: return fill_nonzero_bytes(a);
    case Op::rev8: return reverse_bytes(a);

    case Op::bclr: return a & ~(X{1} << shift);
    case Op::bext: return a >> shift & 1;
    case Op::binv: return a ^ X{1} << shift;
    case Op::bset: return a | X{1} << shift;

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
    }
    __builtin_unreachable();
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

void Hart::run_until(uint64_t limit) {
    step_limit = limit;
    if (config.xlen == 64) {
        do step<uint64_t>();
        while (progress.steps < step_limit && pc != stop_pc);
    } else {
        do step<uint32_t>();
        while (progress.steps < step_limit && pc != stop_pc);
    }
}

}  // namespace reference
