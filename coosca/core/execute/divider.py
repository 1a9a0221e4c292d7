"""The divisions of the M extension."""

from amaranth import Cat, Module, Mux, Signal, Value

from coosca.core.unit import Unit
from coosca.isa.multiply import DIV, DIVISIONS, DIVUW, DIVW, REM, REMU, REMUW, REMW

_WORD_FORMS = (DIVW, DIVUW, REMW, REMUW)
_PARTS = ("dividend", "divisor", "result")


class Divider(Unit):
    """The base of the dividers. It deals with signs and word forms, so that a member only divides
    unsigned numbers.
    """

    one_per_core = True
    instructions = DIVISIONS

    def divide(
        self, m: Module, start: Value, dividend: Value, divisor: Value
    ) -> tuple[Value, Value, Value]:
        """Return quotient, remainder and done. The operands hold still from `start` on.

        Dividing by zero must give all ones and the dividend, as long division does by itself.
        """
        raise NotImplementedError

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        word, signed = self.is_(*_WORD_FORMS), self.is_(DIV, REM, DIVW, REMW)
        rs1_negative, rs2_negative = (signed & Mux(word, rs[31], rs[-1]) for rs in (rs1, rs2))
        dividend, divisor, result = (Signal(self.xlen, name=name) for name in _PARTS)
        first_cycle, second_cycle, start, finished = self.start(m), Signal(), Signal(), Signal()
        m.d.sync += [second_cycle.eq(first_cycle), start.eq(second_cycle)]
        quotient, remainder, done = self.divide(m, start, dividend, divisor)

        # One negator takes the sign off each operand in turn, and then puts one on the result.
        value, negative = Signal(self.xlen), Signal()
        with m.If(first_cycle):
            m.d.comb += [value.eq(rs1), negative.eq(rs1_negative)]
        with m.Elif(second_cycle):
            m.d.comb += [value.eq(rs2), negative.eq(rs2_negative)]
        with m.Elif(self.is_(REM, REMU, REMW, REMUW)):
            m.d.comb += [value.eq(remainder), negative.eq(rs1_negative)]
        with m.Else():
            m.d.comb += value.eq(quotient)
            m.d.comb += negative.eq((rs1_negative ^ rs2_negative) & divisor.any())
        signed_anew = Mux(negative, ~value, value) + negative
        magnitude = Mux(word, signed_anew[:32], signed_anew)

        with m.If(first_cycle):
            m.d.sync += dividend.eq(magnitude)
        with m.If(second_cycle):
            m.d.sync += divisor.eq(magnitude)
        with m.If(self.active):
            m.d.sync += result.eq(signed_anew)
            m.d.sync += finished.eq(done & ~first_cycle & ~second_cycle & ~start)
        self.wait_until(m, finished & ~first_cycle)
        return self.word_form(result, *_WORD_FORMS)


class SerialDivider(Divider):
    """Long division: one bit of the quotient in each cycle."""

    def divide(
        self, m: Module, start: Value, dividend: Value, divisor: Value
    ) -> tuple[Value, Value, Value]:
        # The dividend shifts out of `quotient` into `remainder` as the quotient's bits shift in.
        quotient, remainder = Signal(self.xlen), Signal(self.xlen)
        steps_left = Signal(range(self.xlen + 1))
        with m.If(start):
            m.d.sync += [quotient.eq(dividend), remainder.eq(0), steps_left.eq(self.xlen)]
        with m.Elif(steps_left != 0):
            self.step(m, quotient, remainder, divisor, steps_left)
        return quotient, remainder, steps_left == 0

    def step(
        self, m: Module, quotient: Signal, remainder: Signal, divisor: Value, steps_left: Signal
    ) -> None:
        # Before the last step the remainder is short of xlen bits, so shifting it loses nothing.
        shifted = Cat(quotient[-1], remainder[:-1])
        difference = shifted - divisor
        fits = ~difference[-1]
        m.d.sync += [
            remainder.eq(Mux(fits, difference, shifted)),
            quotient.eq(Cat(fits, quotient)),
            steps_left.eq(steps_left - 1),
        ]


class EarlyOutDivider(SerialDivider):
    """Long division that passes over the dividend's leading zeros a byte at a time."""

    def step(
        self, m: Module, quotient: Signal, remainder: Signal, divisor: Value, steps_left: Signal
    ) -> None:
        with m.If(~remainder.any() & ~quotient[-8:].any() & divisor.any() & (steps_left >= 8)):
            m.d.sync += [quotient.eq(quotient << 8), steps_left.eq(steps_left - 8)]
        with m.Else():
            super().step(m, quotient, remainder, divisor, steps_left)


class Radix4Divider(Divider):
    """Long division with two bits of the quotient in each cycle. It starts at the dividend's
    highest byte, half or word that is not zero."""

    def divide(
        self, m: Module, start: Value, dividend: Value, divisor: Value
    ) -> tuple[Value, Value, Value]:
        quotient, remainder = Signal(self.xlen), Signal(self.xlen)
        steps_left, tripled = Signal(range(self.xlen // 2 + 1)), Signal(self.xlen + 2)
        with m.If(start):
            m.d.sync += [remainder.eq(0), tripled.eq(divisor + (divisor << 1))]
            # A quotient by zero has a one in every place, so no step of it can be left out.
            for bits in (n for n in (64, 32, 16, 8) if n <= self.xlen):
                with m.If(~dividend[bits:].any() & divisor.any() if bits < self.xlen else 1):
                    m.d.sync += quotient.eq(dividend << self.xlen - bits)
                    m.d.sync += steps_left.eq(bits // 2)
        with m.Elif(steps_left != 0):
            # As in `SerialDivider`, the remainder is short enough to lose nothing.
            shifted = Cat(quotient[-2:], remainder[:-2])
            m.d.sync += [remainder.eq(shifted), quotient.eq(quotient << 2)]
            for digit, multiple in enumerate((divisor, divisor << 1, tripled), 1):
                difference = Signal((shifted - multiple).shape(), name=f"less_{digit}")
                m.d.comb += difference.eq(shifted - multiple)
                with m.If(~difference[-1]):
                    m.d.sync += [remainder.eq(difference), quotient[:2].eq(digit)]
            m.d.sync += steps_left.eq(steps_left - 1)
        return quotient, remainder, steps_left == 0
