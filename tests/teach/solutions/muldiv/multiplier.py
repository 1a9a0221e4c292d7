from amaranth import Mux, Signal

from coosca.core import Multiplier
from coosca.isa.multiply import MULW


class MyMultiplier(Multiplier):
    def compute(self, m, rs1, rs2):
        start, product = self.start(m), Signal(128)
        addend, left = Signal(128), Signal(64)
        with m.If(start):
            m.d.sync += [product.eq(0), addend.eq(rs1), left.eq(rs2)]
        with m.Else():
            pair = Mux(left[0], addend, 0) + Mux(left[1], addend << 1, 0)
            m.d.sync += [product.eq(product + pair), addend.eq(addend << 2), left.eq(left >> 2)]
        self.wait_until(m, ~start & (left == 0))

        first_negative, second_negative = self.negative(rs1, rs2)
        high = Signal(64)
        excess = Mux(first_negative, rs2, 0) + Mux(second_negative, rs1, 0)
        m.d.comb += high.eq(product[64:] - excess)
        return Mux(self.wants_low_half, self.word_form(product[:64], MULW), high)
