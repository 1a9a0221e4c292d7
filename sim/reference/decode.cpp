// The opcode tables of the unprivileged specification, and of the bit-manipulation one.
#include "decode.h"

#include "float_decode.h"

namespace reference {

enum Format { R, I, S, B, U, J, shift, unary, csr_immediate, address_only, no_operands };

struct Decoder::Encoding {
    Op op;
    Format format;
    uint32_t mask, match;
    const char* extension;
    unsigned xlen;  // 0 for both
};

namespace {

using Encoding = Decoder::Encoding;

// How much of the word is fixed: the opcode and funct3, and this many of the top bits.
constexpr Encoding fixed(Op op, Format format, uint32_t opcode, uint32_t funct3, unsigned top_bits,
                         uint32_t top, const char* extension, unsigned xlen) {
    const uint32_t top_mask = ~(0xffffffffu >> top_bits);
    const uint32_t top_match = top_bits ? top << (32 - top_bits) : 0;
    return {op, format, top_mask | 0x707f, top_match | funct3 << 12 | opcode, extension, xlen};
}

// OP-32 and OP-IMM-32 exist only in RV64.
constexpr unsigned width_of(uint32_t opcode) { return opcode == 0x3b || opcode == 0x1b ? 64 : 0; }

constexpr Encoding plain(Op op, Format format, uint32_t opcode, uint32_t funct3,
                         const char* extension = "i", unsigned xlen = 0) {
    return fixed(op, format, opcode, funct3, 0, 0, extension, xlen);
}
constexpr Encoding r(Op op, uint32_t opcode, uint32_t funct3, uint32_t funct7,
                     const char* extension = "i") {
    return fixed(op, R, opcode, funct3, 7, funct7, extension, width_of(opcode));
}
constexpr Encoding shift6(Op op, uint32_t opcode, uint32_t funct3, uint32_t funct6,
                          const char* extension = "i") {
    return fixed(op, shift, opcode, funct3, 6, funct6, extension, width_of(opcode));
}
constexpr Encoding shift5(Op op, uint32_t funct3, uint32_t funct7, const char* extension = "i") {
    return fixed(op, shift, 0x1b, funct3, 7, funct7, extension, 64);
}
constexpr Encoding zbb_unary(Op op, uint32_t opcode, uint32_t funct3, uint32_t funct12,
                             unsigned xlen = 0) {
    return fixed(op, unary, opcode, funct3, 12, funct12, "zbb", xlen);
}
// Both widths at once: the low bit of funct3 is free.
constexpr Encoding atomic(Op op, uint32_t funct5) {
    return {op, R, 0xf800607f, funct5 << 27 | 0x202f, "a", 0};
}
constexpr Encoding exact(Op op, uint32_t word) { return {op, no_operands, ~0u, word, "i", 0}; }

constexpr Encoding encodings[] = {
    {Op::add, U, 0x7f, 0x37, "i", 0}, {Op::auipc, U, 0x7f, 0x17, "i", 0},
    {Op::jal, J, 0x7f, 0x6f, "i", 0}, plain(Op::jalr, I, 0x67, 0),
    plain(Op::beq, B, 0x63, 0), plain(Op::bne, B, 0x63, 1), plain(Op::blt, B, 0x63, 4),
    plain(Op::bge, B, 0x63, 5), plain(Op::bltu, B, 0x63, 6), plain(Op::bgeu, B, 0x63, 7),
    plain(Op::lb, I, 0x03, 0), plain(Op::lh, I, 0x03, 1), plain(Op::lw, I, 0x03, 2),
    plain(Op::lbu, I, 0x03, 4), plain(Op::lhu, I, 0x03, 5),
    plain(Op::ld, I, 0x03, 3, "i", 64), plain(Op::lwu, I, 0x03, 6, "i", 64),
    plain(Op::sb, S, 0x23, 0), plain(Op::sh, S, 0x23, 1), plain(Op::sw, S, 0x23, 2),
    plain(Op::sd, S, 0x23, 3, "i", 64),
    plain(Op::add, I, 0x13, 0), plain(Op::slt, I, 0x13, 2), plain(Op::sltu, I, 0x13, 3),
    plain(Op::xor_, I, 0x13, 4), plain(Op::or_, I, 0x13, 6), plain(Op::and_, I, 0x13, 7),
    shift6(Op::sll, 0x13, 1, 0), shift6(Op::srl, 0x13, 5, 0), shift6(Op::sra, 0x13, 5, 0x10),
    r(Op::add, 0x33, 0, 0), r(Op::sub, 0x33, 0, 0x20), r(Op::sll, 0x33, 1, 0),
    r(Op::slt, 0x33, 2, 0), r(Op::sltu, 0x33, 3, 0), r(Op::xor_, 0x33, 4, 0),
    r(Op::srl, 0x33, 5, 0), r(Op::sra, 0x33, 5, 0x20), r(Op::or_, 0x33, 6, 0),
    r(Op::and_, 0x33, 7, 0),
    plain(Op::addw, I, 0x1b, 0, "i", 64),
    shift5(Op::sllw, 1, 0), shift5(Op::srlw, 5, 0), shift5(Op::sraw, 5, 0x20),
    r(Op::addw, 0x3b, 0, 0), r(Op::subw, 0x3b, 0, 0x20), r(Op::sllw, 0x3b, 1, 0),
    r(Op::srlw, 0x3b, 5, 0), r(Op::sraw, 0x3b, 5, 0x20),
    plain(Op::fence, no_operands, 0x0f, 0), plain(Op::fence_i, no_operands, 0x0f, 1, "zifencei"),

    exact(Op::ecall, 0x00000073), exact(Op::ebreak, 0x00100073), exact(Op::mret, 0x30200073),
    exact(Op::sret, 0x10200073), exact(Op::wfi, 0x10500073),
    {Op::sfence_vma, no_operands, 0xfe007fff, 0x12000073, "i", 0},
    plain(Op::csrrw, unary, 0x73, 1, "zicsr"), plain(Op::csrrw, csr_immediate, 0x73, 5, "zicsr"),
    plain(Op::csrrs, unary, 0x73, 2, "zicsr"), plain(Op::csrrs, csr_immediate, 0x73, 6, "zicsr"),
    plain(Op::csrrc, unary, 0x73, 3, "zicsr"), plain(Op::csrrc, csr_immediate, 0x73, 7, "zicsr"),

    r(Op::mul, 0x33, 0, 1, "m"), r(Op::mulh, 0x33, 1, 1, "m"), r(Op::mulhsu, 0x33, 2, 1, "m"),
    r(Op::mulhu, 0x33, 3, 1, "m"), r(Op::div, 0x33, 4, 1, "m"), r(Op::divu, 0x33, 5, 1, "m"),
    r(Op::rem, 0x33, 6, 1, "m"), r(Op::remu, 0x33, 7, 1, "m"), r(Op::mulw, 0x3b, 0, 1, "m"),
    r(Op::divw, 0x3b, 4, 1, "m"), r(Op::divuw, 0x3b, 5, 1, "m"), r(Op::remw, 0x3b, 6, 1, "m"),
    r(Op::remuw, 0x3b, 7, 1, "m"),

    {Op::lr, unary, 0xf9f0607f, 0x1000202f, "a", 0}, atomic(Op::sc, 3), atomic(Op::amoswap, 1),
    atomic(Op::amoadd, 0), atomic(Op::amoxor, 4), atomic(Op::amoand, 12), atomic(Op::amoor, 8),
    atomic(Op::amomin, 16), atomic(Op::amomax, 20), atomic(Op::amominu, 24),
    atomic(Op::amomaxu, 28),

    r(Op::sh1add, 0x33, 2, 0x10, "zba"), r(Op::sh1add_uw, 0x3b, 2, 0x10, "zba"),
    r(Op::sh2add, 0x33, 4, 0x10, "zba"), r(Op::sh2add_uw, 0x3b, 4, 0x10, "zba"),
    r(Op::sh3add, 0x33, 6, 0x10, "zba"), r(Op::sh3add_uw, 0x3b, 6, 0x10, "zba"),
    r(Op::add_uw, 0x3b, 0, 4, "zba"), shift6(Op::slli_uw, 0x1b, 1, 2, "zba"),

    r(Op::andn, 0x33, 7, 0x20, "zbb"), r(Op::orn, 0x33, 6, 0x20, "zbb"),
    r(Op::xnor, 0x33, 4, 0x20, "zbb"), r(Op::min, 0x33, 4, 5, "zbb"),
    r(Op::minu, 0x33, 5, 5, "zbb"), r(Op::max, 0x33, 6, 5, "zbb"), r(Op::maxu, 0x33, 7, 5, "zbb"),
    r(Op::rol, 0x33, 1, 0x30, "zbb"), r(Op::rolw, 0x3b, 1, 0x30, "zbb"),
    r(Op::ror, 0x33, 5, 0x30, "zbb"), r(Op::rorw, 0x3b, 5, 0x30, "zbb"),
    shift6(Op::ror, 0x13, 5, 0x18, "zbb"), shift5(Op::rorw, 5, 0x30, "zbb"),
    zbb_unary(Op::clz, 0x13, 1, 0x600), zbb_unary(Op::clzw, 0x1b, 1, 0x600, 64),
    zbb_unary(Op::ctz, 0x13, 1, 0x601), zbb_unary(Op::ctzw, 0x1b, 1, 0x601, 64),
    zbb_unary(Op::cpop, 0x13, 1, 0x602), zbb_unary(Op::cpopw, 0x1b, 1, 0x602, 64),
    zbb_unary(Op::sext_b, 0x13, 1, 0x604), zbb_unary(Op::sext_h, 0x13, 1, 0x605),
    zbb_unary(Op::zext_h, 0x33, 4, 0x080, 32), zbb_unary(Op::zext_h, 0x3b, 4, 0x080, 64),
    zbb_unary(Op::rev8, 0x13, 5, 0x698, 32), zbb_unary(Op::rev8, 0x13, 5, 0x6b8, 64),
    zbb_unary(Op::orc_b, 0x13, 5, 0x287),

    r(Op::bclr, 0x33, 1, 0x24, "zbs"), shift6(Op::bclr, 0x13, 1, 0x12, "zbs"),
    r(Op::bext, 0x33, 5, 0x24, "zbs"), shift6(Op::bext, 0x13, 5, 0x12, "zbs"),
    r(Op::binv, 0x33, 1, 0x34, "zbs"), shift6(Op::binv, 0x13, 1, 0x1a, "zbs"),
    r(Op::bset, 0x33, 1, 0x14, "zbs"), shift6(Op::bset, 0x13, 1, 0x0a, "zbs"),

    // Software cannot tell CBO.CLEAN from CBO.FLUSH.
    {Op::cbo_inval, address_only, 0xfff07fff, 0x0000200f, "zicbom", 0},
    {Op::cbo_flush, address_only, 0xfff07fff, 0x0010200f, "zicbom", 0},
    {Op::cbo_flush, address_only, 0xfff07fff, 0x0020200f, "zicbom", 0},
};

int32_t immediate(Format format, uint32_t w) {
    switch (format) {
    case I: return sign_extend(field(w, 31, 20), 12);
    case S: return sign_extend(field(w, 31, 25) << 5 | field(w, 11, 7), 12);
    case B:
        return sign_extend(field(w, 31, 31) << 12 | field(w, 7, 7) << 11 | field(w, 30, 25) << 5 |
                               field(w, 11, 8) << 1, 13);
    case U: return w & 0xfffff000;
    case J:
        return sign_extend(field(w, 31, 31) << 20 | field(w, 19, 12) << 12 |
                               field(w, 20, 20) << 11 | field(w, 30, 21) << 1, 21);
    case shift: return field(w, 25, 20);
    case csr_immediate: return field(w, 19, 15);
    default: return 0;
    }
}

void name_registers(Decoded& decoded, uint32_t word, bool rd, bool rs1, bool rs2) {
    decoded.rd = rd ? field(word, 11, 7) : 0;
    decoded.rs1 = rs1 ? field(word, 19, 15) : 0;
    decoded.rs2 = rs2 ? field(word, 24, 20) : 0;
    decoded.reads_rs1 = rs1;
    decoded.reads_rs2 = rs2;
}

}  // namespace

Decoder::Decoder(const Config& config)
    : config(config), compressed(config.has("c")), cache(cache_size) {
    for (const Encoding& encoding : encodings) {
        bool present = config.has(encoding.extension);
        for (uint32_t word : config.lone_instructions)
            present |= (word & encoding.mask) == encoding.match;
        if (present && (!encoding.xlen || encoding.xlen == config.xlen))
            by_opcode[field(encoding.match, 6, 2)].push_back(&encoding);
    }
}

Decoded Decoder::decode(uint32_t bits) const {
    Decoded decoded;
    decoded.bits = bits;
    const uint32_t word = (bits & 3) != 3 && compressed ? expand(bits, config.xlen) : bits;

    for (const Encoding* encoding : by_opcode[field(word, 6, 2)]) {
        if ((word & encoding->mask) != encoding->match) continue;
        const Format format = encoding->format;
        const bool too_wide = format == shift ? field(word, 25, 25)
                                              : field(word, 6, 0) == 0x2f && field(word, 12, 12);
        if (too_wide && config.xlen == 32) break;
        const bool rs2 = format == R || format == S || format == B;
        const bool rd = format != S && format != B && format != address_only;
        const bool rs1 = format != U && format != J && format != csr_immediate;
        if (format != no_operands) name_registers(decoded, word, rd, rs1, rs2);
        decoded.op = encoding->op;
        decoded.imm = immediate(format, word);
        return decoded;
    }
    if (decode_float(word, config, decoded)) return decoded;
    for (size_t index = 0; index < config.custom_instructions.size(); index++) {
        const CustomInstruction& custom = config.custom_instructions[index];
        if ((word & custom.mask) != custom.match) continue;
        name_registers(decoded, word, custom.writes_rd, custom.reads_rs1, custom.reads_rs2);
        decoded.op = Op::custom;
        decoded.imm = index;
        break;
    }
    return decoded;
}

}  // namespace reference
