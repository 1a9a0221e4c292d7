// The C extension (unprivileged specification, "RVC Instruction Set Listings").
#include "decode.h"

namespace reference {
namespace {

constexpr uint32_t reserved = 0, zero = 0, ra = 1, sp = 2;

uint32_t i_type(uint32_t opcode, uint32_t funct3, uint32_t rd, uint32_t rs1, uint32_t imm) {
    return imm << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode;
}
uint32_t r_type(uint32_t opcode, uint32_t funct3, uint32_t funct7, uint32_t rd, uint32_t rs1,
                uint32_t rs2) {
    return i_type(opcode, funct3, rd, rs1, funct7 << 5 | rs2);
}
uint32_t store(uint32_t funct3, uint32_t rs1, uint32_t rs2, uint32_t offset) {
    return r_type(0x23, funct3, offset >> 5, offset & 31, rs1, rs2);
}
// The decoder turns these away if the design lacks F or D.
uint32_t load_float(uint32_t funct3, uint32_t rd, uint32_t rs1, uint32_t offset) {
    return i_type(0x07, funct3, rd, rs1, offset);
}
uint32_t store_float(uint32_t funct3, uint32_t rs1, uint32_t rs2, uint32_t offset) {
    return r_type(0x27, funct3, offset >> 5, offset & 31, rs1, rs2);
}
uint32_t branch_on_zero(uint32_t funct3, uint32_t rs1, uint32_t h) {
    const uint32_t offset =
        sign_extend(field(h, 12, 12) << 8 | field(h, 6, 5) << 6 | field(h, 2, 2) << 5 |
                        field(h, 11, 10) << 3 | field(h, 4, 3) << 1, 9);
    return r_type(0x63, funct3, field(offset, 12, 12) << 6 | field(offset, 10, 5),
                  field(offset, 4, 1) << 1 | field(offset, 11, 11), rs1, zero);
}
uint32_t jump(uint32_t rd, uint32_t h) {
    const uint32_t offset =
        sign_extend(field(h, 12, 12) << 11 | field(h, 8, 8) << 10 | field(h, 10, 9) << 8 |
                        field(h, 6, 6) << 7 | field(h, 7, 7) << 6 | field(h, 2, 2) << 5 |
                        field(h, 11, 11) << 4 | field(h, 5, 3) << 1, 12);
    return field(offset, 20, 20) << 31 | field(offset, 10, 1) << 21 | field(offset, 11, 11) << 20 |
           field(offset, 19, 12) << 12 | rd << 7 | 0x6f;
}

uint32_t quadrant0(uint32_t h, bool rv64) {
    const uint32_t base = 8 + field(h, 9, 7), data = 8 + field(h, 4, 2);
    const uint32_t word_offset = field(h, 5, 5) << 6 | field(h, 12, 10) << 3 | field(h, 6, 6) << 2;
    const uint32_t double_offset = field(h, 6, 5) << 6 | field(h, 12, 10) << 3;
    switch (field(h, 15, 13)) {
    case 0: {  // C.ADDI4SPN
        const uint32_t imm = field(h, 10, 7) << 6 | field(h, 12, 11) << 4 | field(h, 5, 5) << 3 |
                             field(h, 6, 6) << 2;
        return imm ? i_type(0x13, 0, data, sp, imm) : reserved;
    }
    case 1: return load_float(3, data, base, double_offset);       // C.FLD
    case 2: return i_type(0x03, 2, data, base, word_offset);       // C.LW
    case 3:
        if (!rv64) return load_float(2, data, base, word_offset);  // C.FLW
        return i_type(0x03, 3, data, base, double_offset);         // C.LD
    case 5: return store_float(3, base, data, double_offset);      // C.FSD
    case 6: return store(2, base, data, word_offset);              // C.SW
    case 7:
        if (!rv64) return store_float(2, base, data, word_offset);  // C.FSW
        return store(3, base, data, double_offset);                 // C.SD
    default: return reserved;
    }
}

// The decoder turns away the results that RV32 lacks: wide shifts, SUBW and ADDW.
uint32_t arithmetic(uint32_t h, uint32_t imm) {
    const uint32_t rd = 8 + field(h, 9, 7), rs2 = 8 + field(h, 4, 2);
    switch (field(h, 11, 10)) {
    case 0: return i_type(0x13, 5, rd, rd, imm & 63);            // C.SRLI
    case 1: return i_type(0x13, 5, rd, rd, 0x400 | (imm & 63));  // C.SRAI
    case 2: return i_type(0x13, 7, rd, rd, imm);                 // C.ANDI
    }
    switch (field(h, 12, 12) << 2 | field(h, 6, 5)) {
    case 0: return r_type(0x33, 0, 0x20, rd, rd, rs2);  // C.SUB
    case 1: return r_type(0x33, 4, 0, rd, rd, rs2);     // C.XOR
    case 2: return r_type(0x33, 6, 0, rd, rd, rs2);     // C.OR
    case 3: return r_type(0x33, 7, 0, rd, rd, rs2);     // C.AND
    case 4: return r_type(0x3b, 0, 0x20, rd, rd, rs2);  // C.SUBW
    case 5: return r_type(0x3b, 0, 0, rd, rd, rs2);     // C.ADDW
    default: return reserved;
    }
}

uint32_t quadrant1(uint32_t h, bool rv64) {
    const uint32_t rd = field(h, 11, 7);
    const uint32_t imm = sign_extend(field(h, 12, 12) << 5 | field(h, 6, 2), 6);
    switch (field(h, 15, 13)) {
    case 0: return i_type(0x13, 0, rd, rd, imm);  // C.ADDI
    case 1:
        if (!rv64) return jump(ra, h);                        // C.JAL
        return rd ? i_type(0x1b, 0, rd, rd, imm) : reserved;  // C.ADDIW
    case 2: return i_type(0x13, 0, rd, zero, imm);            // C.LI
    case 3:
        if (!imm) return reserved;
        if (rd != sp) return imm << 12 | rd << 7 | 0x37;  // C.LUI
        return i_type(0x13, 0, sp, sp,                    // C.ADDI16SP
                      sign_extend(field(h, 12, 12) << 9 | field(h, 4, 3) << 7 |
                                      field(h, 5, 5) << 6 | field(h, 2, 2) << 5 |
                                      field(h, 6, 6) << 4, 10));
    case 4: return arithmetic(h, imm);
    case 5: return jump(zero, h);                              // C.J
    case 6: return branch_on_zero(0, 8 + field(h, 9, 7), h);   // C.BEQZ
    default: return branch_on_zero(1, 8 + field(h, 9, 7), h);  // C.BNEZ
    }
}

uint32_t quadrant2(uint32_t h, bool rv64) {
    const uint32_t rd = field(h, 11, 7), rs2 = field(h, 6, 2), bit12 = field(h, 12, 12);
    const uint32_t word_load = field(h, 3, 2) << 6 | bit12 << 5 | field(h, 6, 4) << 2;
    const uint32_t double_load = field(h, 4, 2) << 6 | bit12 << 5 | field(h, 6, 5) << 3;
    const uint32_t word_store = field(h, 8, 7) << 6 | field(h, 12, 9) << 2;
    const uint32_t double_store = field(h, 9, 7) << 6 | field(h, 12, 10) << 3;
    switch (field(h, 15, 13)) {
    case 0: return i_type(0x13, 1, rd, rd, bit12 << 5 | rs2);           // C.SLLI
    case 1: return load_float(3, rd, sp, double_load);                  // C.FLDSP
    case 2: return rd ? i_type(0x03, 2, rd, sp, word_load) : reserved;  // C.LWSP
    case 3:
        if (!rv64) return load_float(2, rd, sp, word_load);           // C.FLWSP
        return rd ? i_type(0x03, 3, rd, sp, double_load) : reserved;  // C.LDSP
    case 4:
        if (rs2) return r_type(0x33, 0, 0, rd, bit12 ? rd : zero, rs2);  // C.ADD, C.MV
        if (rd) return i_type(0x67, 0, bit12 ? ra : zero, rd, 0);        // C.JALR, C.JR
        return bit12 ? 0x00100073 : reserved;                            // C.EBREAK
    case 5: return store_float(3, sp, rs2, double_store);                // C.FSDSP
    case 6: return store(2, sp, rs2, word_store);                        // C.SWSP
    default:
        if (!rv64) return store_float(2, sp, rs2, word_store);  // C.FSWSP
        return store(3, sp, rs2, double_store);                 // C.SDSP
    }
}

}  // namespace

uint32_t expand(uint32_t half, unsigned xlen) {
    switch (half & 3) {
    case 0: return quadrant0(half, xlen == 64);
    case 1: return quadrant1(half, xlen == 64);
    default: return quadrant2(half, xlen == 64);
    }
}

}  // namespace reference
