// What the instructions compute, apart from where their operands lie. X is the type of a register.
#pragma once

#include <cstdlib>

#include "arithmetic.h"
#include "decode.h"

namespace reference {

constexpr bool is_branch(Op op) { return op >= Op::beq && op <= Op::bgeu; }
constexpr bool is_load(Op op) { return op >= Op::lb && op <= Op::lwu; }
constexpr bool is_store(Op op) { return op >= Op::sb && op <= Op::sd; }
constexpr bool is_computation(Op op) {
    return (op >= Op::add && op <= Op::remuw) || (op >= Op::sh1add && op <= Op::bset);
}

template <typename X> [[gnu::always_inline]] inline bool is_taken(Op op, X a, X b) {
    switch (op) {
    case Op::beq: return a == b;
    case Op::bne: return a != b;
    case Op::blt: return as_signed(a) < as_signed(b);
    case Op::bge: return as_signed(a) >= as_signed(b);
    case Op::bltu: return a < b;
    default: return a >= b;
    }
}

// `b` is rs2 or the immediate, whichever the instruction has.
template <typename X> [[gnu::always_inline]] inline X compute(Op op, X a, X b) {
    const unsigned shift = b % width<X>;
    const uint32_t a32 = a, b32 = b;
    switch (op) {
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
    default: std::abort();
    }
}

}  // namespace reference
