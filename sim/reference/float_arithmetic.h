// IEEE 754 arithmetic, as the F and D chapters of the unprivileged specification pin it down.
// It is done in integers, so that no result depends on the host's floating point.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

namespace reference::floating {

using Wide = unsigned __int128;

// In the order of the rm field.
enum class Rounding : unsigned { nearest_even, to_zero, down, up, nearest_away };

// The bits of fflags.
constexpr unsigned inexact = 1, underflow = 2, overflow = 4, divided_by_zero = 8, invalid = 16;

// How one instruction rounds, and the flags that it has raised.
struct Context {
    Rounding rounding;
    unsigned flags = 0;
};

inline int top_bit(Wide value) {
    const uint64_t high = value >> 64;
    return high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll(static_cast<uint64_t>(value));
}

// The lowest bit is sticky: it is set if any bit that was shifted out was.
inline Wide shift_right_sticky(Wide value, int places) {
    if (places >= 128) return value != 0;
    return value >> places | ((value >> places << places) != value);
}

// The number digits * 2^exponent. The lowest of the digits may be sticky, if there are at least two
// more of them than the result will keep.
struct Finite {
    bool negative;
    int exponent;
    Wide digits;

    Finite with_top_bit_at(int place) const {
        const int shift = place - top_bit(digits);
        return {negative, exponent - shift, digits << shift};
    }

    // The digits, rounded to a whole number of 2^unit.
    Wide in_units_of(int unit, Rounding rounding, bool& exact) const {
        const int dropped = unit - exponent - 2;  // all but a half bit and a sticky one
        const Wide quarters = dropped > 0 ? shift_right_sticky(digits, dropped) : digits << -dropped;
        const unsigned rest = quarters & 3;
        const Wide whole = quarters >> 2;
        exact = !rest;
        switch (rounding) {
        case Rounding::nearest_even: return whole + (rest + (whole & 1) > 2);
        case Rounding::nearest_away: return whole + (rest >= 2);
        case Rounding::down: return whole + (rest && negative);
        case Rounding::up: return whole + (rest && !negative);
        default: return whole;
        }
    }
};

// A binary format. A number is passed as its bits, zero-extended.
template <int exponent_bits, int fraction_bits> struct Format {
    static constexpr unsigned width = 1 + exponent_bits + fraction_bits;
    static constexpr uint64_t sign = uint64_t{1} << (width - 1);
    static constexpr uint64_t least_normal = uint64_t{1} << fraction_bits;
    static constexpr uint64_t infinity = sign - least_normal;
    static constexpr uint64_t quiet_bit = least_normal >> 1;
    static constexpr uint64_t canonical_nan = infinity | quiet_bit;
    static constexpr int bias = (1 << (exponent_bits - 1)) - 1;
    static constexpr int least_unit = 1 - bias - fraction_bits;  // a subnormal's last place

    static uint64_t magnitude(uint64_t a) { return a & (sign - 1); }
    static bool is_negative(uint64_t a) { return a & sign; }
    static bool is_zero(uint64_t a) { return !magnitude(a); }
    static bool is_infinite(uint64_t a) { return magnitude(a) == infinity; }
    static bool is_nan(uint64_t a) { return magnitude(a) > infinity; }
    static bool is_signalling(uint64_t a) { return is_nan(a) && !(a & quiet_bit); }
    static uint64_t with_sign(bool negative, uint64_t a) { return negative ? a | sign : a; }

    static Finite unpack(uint64_t a) {
        const int biased = magnitude(a) >> fraction_bits;
        const uint64_t fraction = a & (least_normal - 1);
        if (!biased) return {is_negative(a), least_unit, fraction};
        return {is_negative(a), least_unit + biased - 1, fraction | least_normal};
    }

    static uint64_t round(Finite number, Context& context) {
        if (!number.digits) return with_sign(number.negative, 0);
        const int ideal_unit = number.exponent + top_bit(number.digits) - fraction_bits;
        const int unit = ideal_unit < least_unit ? least_unit : ideal_unit;
        bool exact, ignored;
        const Wide digits = number.in_units_of(unit, context.rounding, exact);
        // The leading one adds 1 to the exponent, and so does a carry out of the fraction.
        const Wide bits = (Wide(unit - least_unit) << fraction_bits) + digits;
        if (bits >= infinity) return overflowed(number.negative, context);
        if (!exact) context.flags |= inexact;
        if (!exact && ideal_unit < least_unit) {
            // Tininess is judged after rounding, as if the exponent had no lower limit.
            const Wide unbounded = number.in_units_of(ideal_unit, context.rounding, ignored);
            if (ideal_unit + top_bit(unbounded) < least_unit + fraction_bits) context.flags |= underflow;
        }
        return with_sign(number.negative, bits);
    }

    static uint64_t add(uint64_t a, uint64_t b, Context& context) {
        if (is_nan(a) || is_nan(b)) return nan(is_signalling(a) || is_signalling(b), context);
        if (is_infinite(a)) return b == (a ^ sign) ? nan(true, context) : a;
        return is_infinite(b) ? b : round_sum(unpack(a), unpack(b), context);
    }

    static uint64_t multiply(uint64_t a, uint64_t b, Context& context) {
        if (is_nan(a) || is_nan(b)) return nan(is_signalling(a) || is_signalling(b), context);
        if (is_zero_times_infinity(a, b)) return nan(true, context);
        if (is_infinite(a) || is_infinite(b)) return with_sign(is_negative(a ^ b), infinity);
        return round(product(a, b), context);
    }

    static uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c, Context& context) {
        if (is_zero_times_infinity(a, b)) return nan(true, context);  // even if c is a quiet NaN
        if (is_nan(a) || is_nan(b) || is_nan(c))
            return nan(is_signalling(a) || is_signalling(b) || is_signalling(c), context);
        if (is_infinite(a) || is_infinite(b))
            return add(with_sign(is_negative(a ^ b), infinity), c, context);
        return is_infinite(c) ? c : round_sum(product(a, b), unpack(c), context);
    }

    static uint64_t divide(uint64_t a, uint64_t b, Context& context) {
        if (is_nan(a) || is_nan(b)) return nan(is_signalling(a) || is_signalling(b), context);
        if ((is_zero(a) && is_zero(b)) || (is_infinite(a) && is_infinite(b))) return nan(true, context);
        const bool negative = is_negative(a ^ b);
        if (is_zero(b) && !is_infinite(a)) context.flags |= divided_by_zero;
        if (is_zero(b) || is_infinite(a)) return with_sign(negative, infinity);
        if (is_zero(a) || is_infinite(b)) return with_sign(negative, 0);
        const Finite top = unpack(a).with_top_bit_at(120), bottom = unpack(b).with_top_bit_at(60);
        const Wide quotient = top.digits / bottom.digits;
        const bool remains = quotient * bottom.digits != top.digits;
        return round({negative, top.exponent - bottom.exponent, quotient | remains}, context);
    }

    static uint64_t square_root(uint64_t a, Context& context) {
        if (is_nan(a)) return nan(is_signalling(a), context);
        if (is_zero(a) || a == infinity) return a;
        if (is_negative(a)) return nan(true, context);
        Finite square = unpack(a).with_top_bit_at(116);
        if (square.exponent & 1) square = square.with_top_bit_at(117);
        // The host's root is only a guess: one of Newton's steps never lands below the whole root.
        Wide root = static_cast<uint64_t>(std::sqrt(static_cast<double>(square.digits)));
        root = (root + square.digits / root) / 2;
        while (root * root > square.digits) root--;
        return round({false, square.exponent / 2, root | (root * root != square.digits)}, context);
    }

    static bool equal(uint64_t a, uint64_t b, Context& context) {
        if (is_signalling(a) || is_signalling(b)) context.flags |= invalid;
        return !is_nan(a) && (a == b || is_zero(a | b));
    }

    static bool less(uint64_t a, uint64_t b, bool or_equal, Context& context) {
        if (is_nan(a) || is_nan(b)) {
            context.flags |= invalid;
            return false;
        }
        return a == b || is_zero(a | b) ? or_equal : rank(a) < rank(b);
    }

    static uint64_t extreme(uint64_t a, uint64_t b, bool greatest, Context& context) {
        if (is_signalling(a) || is_signalling(b)) context.flags |= invalid;
        if (is_nan(a)) return is_nan(b) ? canonical_nan : b;
        return is_nan(b) || (rank(a) > rank(b)) == greatest ? a : b;
    }

    // FCLASS. Its bits 0 to 7 run from minus infinity to plus infinity.
    static unsigned classify(uint64_t a) {
        if (is_nan(a)) return is_signalling(a) ? 1 << 8 : 1 << 9;
        const unsigned from_zero = !is_zero(a) + (magnitude(a) >= least_normal) + is_infinite(a);
        return 1 << (is_negative(a) ? 3 - from_zero : 4 + from_zero);
    }

    template <typename From> static uint64_t convert(uint64_t a, Context& context) {
        if (From::is_nan(a)) return nan(From::is_signalling(a), context);
        if (From::is_infinite(a)) return with_sign(From::is_negative(a), infinity);
        return round(From::unpack(a), context);
    }

    static uint64_t from_integer(uint64_t value, bool is_signed, Context& context) {
        const bool negative = is_signed && value >> 63;
        return round({negative, 0, negative ? -value : value}, context);
    }

    // What is out of range once it is rounded gives the nearest limit, and is not called inexact.
    static uint64_t to_integer(uint64_t a, unsigned bits, bool is_signed, Context& context) {
        const bool negative = is_negative(a) && !is_nan(a);
        const uint64_t greatest = ~uint64_t{0} >> (64 - bits + is_signed);
        const uint64_t limit = !negative ? greatest : is_signed ? greatest + 1 : 0;
        const Finite number = unpack(a);  // an infinity or a NaN looks like a huge number
        bool exact = true;
        Wide whole = number.exponent > 64 ? ~Wide{0} : number.in_units_of(0, context.rounding, exact);
        if (whole > limit) {
            whole = limit;
            context.flags |= invalid;
        } else if (!exact) {
            context.flags |= inexact;
        }
        return negative ? -whole : whole;
    }

private:
    static uint64_t nan(bool is_invalid, Context& context) {
        if (is_invalid) context.flags |= invalid;
        return canonical_nan;
    }

    // Rises with the number, and puts -0 below +0.
    static int64_t rank(uint64_t a) { return is_negative(a) ? ~magnitude(a) : a; }

    static bool is_zero_times_infinity(uint64_t a, uint64_t b) {
        return (is_zero(a) && is_infinite(b)) || (is_infinite(a) && is_zero(b));
    }

    static Finite product(uint64_t a, uint64_t b) {
        const Finite x = unpack(a), y = unpack(b);
        return {x.negative != y.negative, x.exponent + y.exponent, x.digits * y.digits};
    }

    static uint64_t overflowed(bool negative, Context& context) {
        context.flags |= overflow | inexact;
        const Rounding inwards = negative ? Rounding::up : Rounding::down;
        const bool stays_finite = context.rounding == Rounding::to_zero || context.rounding == inwards;
        return with_sign(negative, infinity - stays_finite);
    }

    // Each term has at most 106 digits. So the smaller loses some only if it is far smaller, and
    // then too few cancel for its sticky bit to come near those that are kept.
    static uint64_t round_sum(Finite x, Finite y, Context& context) {
        const bool same_sign = x.negative == y.negative;
        if (x.digits && y.digits) {
            x = x.with_top_bit_at(124), y = y.with_top_bit_at(124);
            if (x.exponent < y.exponent || (x.exponent == y.exponent && x.digits < y.digits))
                std::swap(x, y);
            const Wide smaller = shift_right_sticky(y.digits, x.exponent - y.exponent);
            x.digits = same_sign ? x.digits + smaller : x.digits - smaller;
        } else if (y.digits) {
            x = y;
        }
        if (!x.digits && !same_sign) x.negative = context.rounding == Rounding::down;
        return round(x, context);
    }
};

using Single = Format<8, 23>;
using Double = Format<11, 52>;

}  // namespace reference::floating
