"""The multiplications of the M extension."""

from amaranth import Cat, Module, Mux, Signal, Value, signed

from coosca.core.unit import Unit
from coosca.isa.multiply import MUL, MULH, MULHSU, MULTIPLICATIONS, MULW


class Multiplier(Unit):
    one_per_core = True
    instructions = MULTIPLICATIONS

    @property
    def wants_low_half(self) -> Value:
        return self.is_(MUL, MULW)

    def negative(self, rs1: Value, rs2: Value) -> tuple[Value, Value]:
        """Whether each operand counts as below zero. Only the product's high half depends on it."""
        return self.is_(MULH, MULHSU) & rs1[-1], self.is_(MULH) & rs2[-1]


class SerialMultiplier(Multiplier):
    """Long multiplication with one adder: a bit of rs2 in each cycle."""

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        rs1_negative, rs2_negative = self.negative(rs1, rs2)
        high, low = Signal(self.xlen + 1), Signal(self.xlen)
        steps_left = Signal(range(self.xlen + 1))

        addend = Mux(low[0], Cat(rs1, rs1_negative), 0).as_signed()
        # The top bit of a negative number weighs minus what it would, so the last step subtracts.
        subtracts = (steps_left == 1) & rs2_negative
        total = high.as_signed() + Mux(subtracts, ~addend, addend) + subtracts
        start = self.start(m)
        with m.If(start):
            m.d.sync += [high.eq(0), low.eq(rs2), steps_left.eq(self.xlen)]
        with m.Elif(steps_left != 0):
            m.d.sync += [Cat(low, high).eq(Cat(low[1:], total)), steps_left.eq(steps_left - 1)]

        self.wait_until(m, ~start & (steps_left == 0))
        return Mux(self.wants_low_half, self.word_form(low, MULW), high[:-1].as_signed())


class PipelinedMultiplier(Multiplier):
    """Starts a multiplication in every cycle, on an FPGA's multiplier blocks.

    The first stage multiplies the halves of the operands. The second has the low half of the
    product, and the third the high half.
    """

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        xlen, half = self.xlen, self.xlen // 2
        rs1_negative, rs2_negative = self.negative(rs1, rs2)
        halves_1 = (rs1[:half], Cat(rs1[half:], rs1_negative).as_signed())
        halves_2 = (rs2[:half], Cat(rs2[half:], rs2_negative).as_signed())
        products = [a * b for a in halves_1 for b in halves_2]
        bottom, cross, other_cross, top = self.next_stage(m, *products[:3], products[3][:xlen])

        middle = Signal(signed(xlen + 2))
        m.d.comb += middle.eq(bottom[half:] + cross + other_cross)
        with m.If(self.wants_low_half):
            self.finish(m, self.word_form(Cat(bottom[:half], middle[:half]), MULW))
        top, carried = self.next_stage(m, top, middle[half:].as_signed())

        return top + carried
