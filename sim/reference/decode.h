// Instruction bits to operations. Written apart from the bricks, so as not to share their mistakes.
#pragma once

#include "config.h"

namespace reference {

// An immediate form is the same operation as its register form: ADDI is `add`, and so is LUI.
enum class Op : uint8_t {
    illegal, auipc, jal, jalr, beq, bne, blt, bge, bltu, bgeu,
    lb, lh, lw, ld, lbu, lhu, lwu, sb, sh, sw, sd,
    add, sub, sll, slt, sltu, xor_, srl, sra, or_, and_, addw, subw, sllw, srlw, sraw,
    mul, mulh, mulhsu, mulhu, div, divu, rem, remu, mulw, divw, divuw, remw, remuw,
    lr, sc, amoswap, amoadd, amoxor, amoand, amoor, amomin, amomax, amominu, amomaxu,
    sh1add, sh2add, sh3add, add_uw, sh1add_uw, sh2add_uw, sh3add_uw, slli_uw,
    andn, orn, xnor, clz, ctz, cpop, clzw, ctzw, cpopw, min, minu, max, maxu,
    sext_b, sext_h, zext_h, rol, ror, rolw, rorw, orc_b, rev8, bclr, bext, binv, bset,
    fence, fence_i, ecall, ebreak, mret, sret, wfi, sfence_vma, csrrw, csrrs, csrrc,
    cbo_inval, cbo_flush, floating, custom,
};

// A register that the instruction does not use is x0, and a missing immediate is 0.
struct alignas(16) Decoded {
    uint32_t bits = 0;  // as fetched
    int32_t imm = 0;    // for `custom`, its index; for a CSR instruction, the 5-bit immediate
    Op op = Op::illegal;
    uint8_t rd = 0, rs1 = 0, rs2 = 0;
    bool reads_rs1 = false, reads_rs2 = false;
    uint8_t float_op = 0, float_uses = 0;  // for `floating`: see float_decode.h
};

class Decoder {
public:
    explicit Decoder(const Config& config);

    // An entry is checked against the bits just fetched, so code that changes needs no flush.
    const Decoded& lookup(uint64_t pc, uint32_t bits) {
        Decoded& entry = cache[(pc >> 1) % cache_size];
        if (entry.bits != bits) entry = decode(bits);
        return entry;
    }

    bool knows(uint64_t pc, uint32_t bits) const { return cache[(pc >> 1) % cache_size].bits == bits; }

    struct Encoding;

private:
    Decoded decode(uint32_t bits) const;

    static constexpr size_t cache_size = 1 << 15;
    const Config& config;
    bool compressed;
    std::vector<const Encoding*> by_opcode[32];
    std::vector<Decoded> cache;
};

// The 32-bit instruction that a compressed one stands for, or 0 if there is none.
uint32_t expand(uint32_t half, unsigned xlen);

constexpr uint32_t field(uint64_t value, unsigned top, unsigned bottom) {
    return (value >> bottom) & ((uint64_t{2} << (top - bottom)) - 1);
}

constexpr int64_t sign_extend(uint64_t value, unsigned bits) {
    return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

}  // namespace reference
