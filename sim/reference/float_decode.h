// The instructions of the F and D extensions.
#pragma once

#include "decode.h"

namespace reference {

enum class FloatOp : uint8_t {
    load, store, madd, msub, nmsub, nmadd, add, sub, mul, div, sqrt, sgnj, sgnjn, sgnjx, min, max,
    eq, lt, le, classify, convert, to_integer, from_integer, move_to_integer, move_from_integer,
};

// What an instruction does with the floating-point registers and with its rm field.
namespace uses {
constexpr uint8_t frd = 1, frs1 = 2, frs2 = 4, frs3 = 8, rm = 16, doubles = 32;
}

// A single in a wider register is a NaN unless the bits above it are all ones (D, "NaN Boxing").
constexpr uint64_t box = ~uint64_t{0} << 32;
constexpr uint64_t boxed(uint64_t value, bool is_double, unsigned register_bits) {
    return is_double || register_bits == 32 ? value : box | value;
}

// What a load or a store adds to rs1.
constexpr int32_t float_offset(FloatOp op, uint32_t word) {
    const uint32_t low = op == FloatOp::load ? field(word, 24, 20) : field(word, 11, 7);
    return sign_extend(field(word, 31, 25) << 5 | low, 12);
}

// Fills in `decoded`, and returns true, if the design has this 32-bit instruction. As a compressed
// one cannot show its fields, the whole word is kept in `imm`.
bool decode_float(uint32_t word, const Config& config, Decoded& decoded);

// The bits in a floating-point register: 32, 64, or 0 if the design has none.
unsigned float_width(const Config& config);

}  // namespace reference
