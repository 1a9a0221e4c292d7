// Operations that C++ lacks, or leaves undefined where RISC-V does not. X is an unsigned type.
#pragma once

#include <cstdint>
#include <type_traits>

namespace reference {

template <typename X> constexpr unsigned width = 8 * sizeof(X);

template <typename X> std::make_signed_t<X> as_signed(X value) { return value; }

// The result of a W instruction.
inline int64_t word(uint32_t value) { return static_cast<int32_t>(value); }

template <typename X> X high_product(X a, X b) {
    return static_cast<unsigned __int128>(a) * b >> width<X>;
}
// A negative operand is its unsigned value less 2^width, which takes the other off the high half.
template <typename X> X high_product_signed_unsigned(X a, X b) {
    return high_product(a, b) - (as_signed(a) < 0 ? b : 0);
}
template <typename X> X high_product_signed(X a, X b) {
    return high_product_signed_unsigned(a, b) - (as_signed(b) < 0 ? a : 0);
}

template <typename X> X quotient(X a, X b) { return b ? a / b : ~X{0}; }
template <typename X> X remainder(X a, X b) { return b ? a % b : a; }
template <typename X> X signed_quotient(X a, X b) {
    if (as_signed(b) == -1) return -a;  // the one division that can overflow
    return b ? as_signed(a) / as_signed(b) : -1;
}
template <typename X> X signed_remainder(X a, X b) {
    if (as_signed(b) == -1) return 0;
    return b ? as_signed(a) % as_signed(b) : a;
}

template <typename X> X rotate_right(X value, unsigned amount) {
    return value >> amount % width<X> | value << -amount % width<X>;
}
template <typename X> X leading_zeros(X value) {
    return value ? __builtin_clzll(value) - (64 - width<X>) : width<X>;
}
template <typename X> X trailing_zeros(X value) {
    return value ? __builtin_ctzll(value) : width<X>;
}
template <typename X> X reverse_bytes(X value) {
    return __builtin_bswap64(value) >> (64 - width<X>);
}
template <typename X> X fill_nonzero_bytes(X value) {
    for (unsigned place = 0; place < width<X>; place += 8)
        if (value >> place & 0xff) value |= X{0xff} << place;
    return value;
}

}  // namespace reference
