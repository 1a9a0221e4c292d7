"""The divisions of the M extension."""

from amaranth import Cat, Module, Mux, Signal, Value

from coosca.core.unit import Unit
from coosca.isa.multiply import DIV, DIVISIONS, DIVUW, DIVW, REM, REMU, REMUW, REMW

_WORD_FORMS = (DIVW, DIVUW, REMW, REMUW)


class Divider(Unit):
    """Deals with signs and word forms, so that a member only divides unsigned numbers."""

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
        first_cycle, start = self.start(m), Signal()
        dividend, dividend_negative = self._magnitude(m, rs1)
        divisor, divisor_negative = self._magnitude(m, rs2)
        m.d.sync += start.eq(first_cycle)
        quotient, remainder, done = self.divide(m, start, dividend, divisor)

        wants_remainder = self.is_(REM, REMU, REMW, REMUW)
        quotient_negative = (dividend_negative ^ divisor_negative) & divisor.any()
        negative, result, finished = Signal(), Signal(self.xlen), Signal()
        m.d.sync += [
            negative.eq(Mux(wants_remainder, dividend_negative, quotient_negative)),
            result.eq(_negated(Mux(wants_remainder, remainder, quotient), negative)),
            finished.eq(done & ~start & ~first_cycle),
        ]
        self.wait_until(m, finished & ~first_cycle)
        return self.word_form(result, *_WORD_FORMS)

    def _magnitude(self, m: Module, operand: Value) -> tuple[Value, Value]:
        """The operand without its sign, a cycle later, and that sign."""
        word, signed = self.is_(*_WORD_FORMS), self.is_(DIV, REM, DIVW, REMW)
        negative = signed & Mux(word, operand[31], operand[-1])
        extended = Cat(operand[:32], Mux(word, negative.replicate(self.xlen - 32), operand[32:]))
        magnitude = Signal(self.xlen)
        m.d.sync += magnitude.eq(_negated(extended, negative))
        return magnitude, negative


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


def _negated(value: Value, when: Value) -> Value:
    return Mux(when, ~value, value) + when
