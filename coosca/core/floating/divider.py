"""Division and square root, a bit of the result at a time.

Both try to subtract something from a remainder. If that fits, the result's next bit is 1. Then the
remainder is doubled. Division subtracts the divisor. A root `q` that gains the bit `b` has a square
that is larger by `(2q + b) * b`, and the doubling stands in for the last factor.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed

from coosca.core.decode.scoreboard import Scoreboard
from coosca.core.floating.fields import ROUNDING
from coosca.core.floating.formats import Precision
from coosca.core.floating.rounding import EXTRA_BITS, rounded, unrounded
from coosca.core.floating.shifting import narrowed
from coosca.core.floating.unit import FloatUnit
from coosca.core.stages import Commit
from coosca.errors import DesignError
from coosca.isa import floating as f


class FloatDivider(FloatUnit):
    """Divides and takes square roots, with `bits_per_cycle` bits of the result in each cycle.
    Without `double`, it takes only singles.

    It starts as the instruction commits, and later instructions pass it. A subnormal operand or
    result takes a cycle more for each of its leading zeros.
    """

    one_per_core = True
    instructions = [*f.FDIV, *f.FSQRT]
    needs = (Scoreboard,)
    at = Commit

    def __init__(self, *, double: bool = True, bits_per_cycle: int = 2) -> None:
        super().__init__(double=double)
        if bits_per_cycle not in (1, 2, 3, 4):
            raise DesignError(f"FloatDivider has bits_per_cycle={bits_per_cycle!r}; give 1 to 4.")
        self.bits_per_cycle = bits_per_cycle

    def compute(self, m: Module, frs1: Value, frs2: Value) -> Value:
        # The point is after the top bit of the divisor, the quotient and the bit, and the remainder
        # has two more bits before it.
        width = self._bits_for(self.widest.precision)
        self._remainder = Signal(width + 2, name="remainder")
        self._divisor = Signal(self.widest.precision, name="divisor")
        self._quotient, self._bit = Signal(width, name="quotient"), Signal(width, name="bit")
        self._exponent = Signal(signed(self.widest.exponent_bits + 2), name="exponent")
        self._is_root = Signal(name="is_root")
        mode, precision = Signal(3), Precision(self.formats, Signal(name="is_double"))
        exact, specials = Signal(unrounded(self.widest)), Signal(unrounded(self.widest))

        with m.FSM() as machine:
            with m.State("done"), m.If(self.finishing):
                m.d.sync += mode.eq(self.stage[ROUNDING])
                m.d.sync += precision.is_double.eq(self.precision.is_double)
                a, b = (self.precision.unpack(m, each) for each in (frs1, frs2))
                with m.If(self._load(m, a, b, specials)):
                    m.next = "normalise"
            with m.State("normalise"), m.If(self._normalise(m)):
                m.next = "iterate"
            with m.State("iterate"), m.If(self._iterate(m, precision)):
                m.next = "rescale"
            with m.State("rescale"):
                self._rescale(m, precision)
                m.next = "denormalise"
            with m.State("denormalise"), m.If(self._denormalise(m)):
                m.next = "done"

        m.d.comb += [
            exact.eq(specials),
            exact.significand.eq(narrowed(self._quotient, len(exact.significand))),
            exact.scale.eq(self._exponent),
        ]
        result, flags = rounded(m, exact, mode, precision)
        self.detach(m, done=machine.ongoing("done"))
        self.raise_flags(m, flags)
        return result

    def _bits_for(self, precision: int) -> int:
        """The bits of the result that are worked out, in a whole number of cycles."""
        return -(-(precision + EXTRA_BITS) // self.bits_per_cycle) * self.bits_per_cycle

    def _load(self, m: Module, a: Any, b: Any, specials: Any) -> Value:
        """Takes the operands. Gives whether there is work to do: the result is not special."""
        is_root, case = self.is_(*f.FSQRT), Signal.like(specials)
        zero, undefined = Signal(), Signal()
        with m.If(is_root):
            m.d.comb += [
                undefined.eq(a.sign & ~a.zero & ~a.nan),
                zero.eq(a.zero),
                case.sign.eq(a.sign),
                case.nan.eq(undefined | a.nan),
                case.infinite.eq(a.infinite),
                case.invalid.eq(undefined | a.signalling),
            ]
        with m.Else():
            m.d.comb += [
                undefined.eq(a.zero & b.zero | a.infinite & b.infinite),
                zero.eq(a.zero | b.infinite),
                case.sign.eq(a.sign ^ b.sign),
                case.nan.eq(undefined | a.nan | b.nan),
                case.infinite.eq(a.infinite | b.zero),
                case.invalid.eq(undefined | a.signalling | b.signalling),
                case.divide_by_zero.eq(b.zero & ~a.zero & ~a.infinite & ~a.nan),
            ]
        m.d.sync += [
            specials.eq(case),
            self._is_root.eq(is_root),
            self._remainder.eq(self._placed(a.significand)),
            self._divisor.eq(b.significand),
            self._quotient.eq(0),
            self._bit.eq(1 << len(self._bit) - 1),
            self._exponent.eq(Mux(zero, 0, a.exponent - Mux(is_root, 0, b.exponent))),
        ]
        return ~zero & ~case.nan & ~case.infinite

    def _normalise(self, m: Module) -> Value:
        """Shifts subnormal operands until they are at least 1. Gives whether they are."""
        remainder, divisor, exponent = self._remainder, self._divisor, self._exponent
        ready = Signal()
        with m.If(~remainder[-3]):
            m.d.sync += [remainder.eq(remainder << 1), exponent.eq(exponent - 1)]
        with m.Elif(self._is_root):
            # A root halves the exponent, so an odd one hands a factor of 2 to the significand.
            m.d.sync += [remainder.eq(remainder << exponent[0]), exponent.eq(exponent >> 1)]
            m.d.comb += ready.eq(1)
        with m.Elif(~divisor[-1]):
            m.d.sync += [divisor.eq(divisor << 1), exponent.eq(exponent + 1)]
        with m.Else():
            m.d.comb += ready.eq(1)
        return ready

    def _iterate(self, m: Module, precision: Precision) -> Value:
        """Works out the next bits. Gives whether they are the last."""
        remainder, quotient, bit = self._remainder, self._quotient, self._bit
        for _ in range(self.bits_per_cycle):
            trial = Mux(self._is_root, quotient.shift_left(1) | bit, self._placed(self._divisor))
            difference = remainder - trial
            fits = ~difference[-1]
            remainder = Cat(0, Mux(fits, difference, remainder)[: len(remainder) - 1])
            quotient, last_bit, bit = quotient | Mux(fits, bit, 0), bit, bit >> 1
        m.d.sync += [self._remainder.eq(remainder), self._quotient.eq(quotient), self._bit.eq(bit)]
        return precision.choose(lambda each: last_bit[-self._bits_for(each.precision)])

    def _rescale(self, m: Module, precision: Precision) -> None:
        """A quotient may be as low as a half. From here on, `_exponent` is the result's scale."""
        quotient, least = self._quotient, precision.choose(lambda each: each.least_exponent)
        below_one = ~quotient[-1]
        m.d.sync += quotient.eq(quotient << below_one | self._remainder.any())
        m.d.sync += self._exponent.eq(self._exponent - below_one - least)

    def _denormalise(self, m: Module) -> Value:
        """Shifts a result that is too small to be normal. Gives whether it is in place."""
        quotient, scale = self._quotient, self._exponent
        with m.If(scale < 0):
            m.d.sync += quotient.eq(quotient[1:] | quotient[0])
            # Once only the sticky bit is left, more shifts would change nothing.
            m.d.sync += scale.eq(Mux(quotient[1:].any(), scale + 1, 0))
        return scale >= 0

    def _placed(self, significand: Value) -> Value:
        return significand.shift_left(len(self._quotient) - len(significand))
