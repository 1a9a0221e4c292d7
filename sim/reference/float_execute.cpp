// What the floating-point instructions do to the registers, the flags and mstatus.FS.
#include "arithmetic.h"
#include "float_arithmetic.h"
#include "float_decode.h"
#include "hart.h"

namespace reference {
namespace {

using namespace floating;

Rounding rounding_of(unsigned used, uint32_t bits, unsigned frm) {
    constexpr unsigned dynamic = 7;
    const unsigned rm = used & uses::rm ? field(bits, 14, 12) : 0;
    return Rounding(rm == dynamic ? frm : rm);
}

template <typename F> uint64_t unboxed(uint64_t value, unsigned register_bits) {
    if (F::width == register_bits) return value;
    return (value & box) == box ? value & ~box : F::canonical_nan;
}

// Everything but loads and stores. `f` holds the floating-point operands, and `x` the integer one.
template <typename F, typename Other>
uint64_t compute(FloatOp op, uint32_t bits, const uint64_t f[3], uint64_t x, unsigned register_bits,
                 Context& context) {
    const uint64_t a = unboxed<F>(f[0], register_bits), b = unboxed<F>(f[1], register_bits),
                   c = unboxed<F>(f[2], register_bits);
    const bool is_signed = !field(bits, 20, 20), is_long = field(bits, 21, 21);  // of an integer
    switch (op) {
    case FloatOp::madd: return F::multiply_add(a, b, c, context);
    case FloatOp::msub: return F::multiply_add(a, b, c ^ F::sign, context);
    case FloatOp::nmsub: return F::multiply_add(a ^ F::sign, b, c, context);
    case FloatOp::nmadd: return F::multiply_add(a ^ F::sign, b, c ^ F::sign, context);
    case FloatOp::add: return F::add(a, b, context);
    case FloatOp::sub: return F::add(a, b ^ F::sign, context);
    case FloatOp::mul: return F::multiply(a, b, context);
    case FloatOp::div: return F::divide(a, b, context);
    case FloatOp::sqrt: return F::square_root(a, context);
    case FloatOp::sgnj: return F::magnitude(a) | (b & F::sign);
    case FloatOp::sgnjn: return F::magnitude(a) | (~b & F::sign);
    case FloatOp::sgnjx: return a ^ (b & F::sign);
    case FloatOp::min: return F::extreme(a, b, false, context);
    case FloatOp::max: return F::extreme(a, b, true, context);
    case FloatOp::eq: return F::equal(a, b, context);
    case FloatOp::lt: return F::less(a, b, false, context);
    case FloatOp::le: return F::less(a, b, true, context);
    case FloatOp::classify: return F::classify(a);
    case FloatOp::convert:
        return F::template convert<Other>(unboxed<Other>(f[0], register_bits), context);
    case FloatOp::to_integer: {
        const uint64_t whole = F::to_integer(a, is_long ? 64 : 32, is_signed, context);
        return is_long ? whole : word(whole);  // even an unsigned word is sign-extended
    }
    case FloatOp::from_integer:
        return F::from_integer(is_long ? x : is_signed ? word(x) : x & ~box, is_signed, context);
    case FloatOp::move_to_integer: return sign_extend(f[0], F::width);
    case FloatOp::move_from_integer: return F::width == 32 ? x & ~box : x;
    case FloatOp::load: case FloatOp::store: break;
    }
    __builtin_unreachable();
}

}  // namespace

// `which` has a bit for each of frs1, frs2 and frs3.
void Hart::read_floats(uint32_t bits, unsigned which, uint64_t values[3]) {
    record.reads_frs = which;
    if (which & 1) values[0] = record.frs1_value = f[record.rs1 = field(bits, 19, 15)];
    if (which & 2) values[1] = record.frs2_value = f[record.rs2 = field(bits, 24, 20)];
    if (which & 4) values[2] = record.frs3_value = f[record.rs3 = field(bits, 31, 27)];
}

void Hart::write_float(unsigned index, uint64_t value) {
    record.writes_frd = true;
    record.frd = index;
    record.frd_value = f[index] = value;
    privileged.make_float_dirty();
}

// An instruction that has an rm field needs a real mode there, even if its result is exact.
bool Hart::may_run_float(unsigned used, uint32_t bits) const {
    return privileged.float_is_on() &&
           rounding_of(used, bits, privileged.frm) <= Rounding::nearest_away;
}

uint64_t Hart::compute_float(FloatOp op, unsigned used, uint32_t bits, uint64_t rs1) {
    const unsigned register_bits = privileged.float_bits;
    const bool is_double = used & uses::doubles;
    uint64_t operands[3] = {};
    read_floats(bits, used / uses::frs1 & 7, operands);
    Context context{rounding_of(used, bits, privileged.frm)};
    const uint64_t result =
        is_double ? compute<Double, Single>(op, bits, operands, rs1, register_bits, context)
                  : compute<Single, Double>(op, bits, operands, rs1, register_bits, context);

    record.fflags = context.flags;
    privileged.fflags |= context.flags;
    if (context.flags) privileged.make_float_dirty();
    if (!(used & uses::frd)) return result;
    write_float(field(bits, 11, 7), boxed(result, is_double, register_bits));
    return 0;
}

// Returns the value for the integer rd.
uint64_t Hart::run_float(const Decoded& instruction, uint64_t rs1) {
    const uint32_t bits = instruction.imm;
    const FloatOp op = static_cast<FloatOp>(instruction.float_op);
    const unsigned used = instruction.float_uses;
    if (!may_run_float(used, bits)) {
        raise(cause::illegal_instruction, instruction.bits);
        return 0;
    }
    if (op != FloatOp::load && op != FloatOp::store) return compute_float(op, used, bits, rs1);

    const bool is_double = used & uses::doubles;
    const uint64_t address = (rs1 + float_offset(op, bits)) & config.xlen_mask();
    if (op == FloatOp::store) {
        uint64_t operands[3] = {};
        read_floats(bits, used / uses::frs1 & 7, operands);
        store(address, 2 + is_double, operands[1]);
    } else if (const uint64_t value = load(address, 2 + is_double); !record.trap) {
        write_float(field(bits, 11, 7), boxed(value, is_double, privileged.float_bits));
    }
    return 0;
}

}  // namespace reference
