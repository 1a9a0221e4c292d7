from amaranth import Cat, Signal

from coosca.core import Divider


class MyDivider(Divider):
    def divide(self, m, start, dividend, divisor):
        quotient, remainder, count = Signal(64), Signal(64), Signal(7)
        trial = Signal(65)
        m.d.comb += trial.eq(Cat(quotient[63], remainder))
        with m.If(start):
            m.d.sync += [quotient.eq(dividend), remainder.eq(0), count.eq(64)]
            with m.If((dividend[16:] == 0) & (divisor != 0)):
                m.d.sync += [quotient.eq(dividend << 48), count.eq(16)]
        with m.Elif(count > 0):
            m.d.sync += [count.eq(count - 1), quotient.eq(quotient << 1), remainder.eq(trial)]
            with m.If(trial >= divisor):
                m.d.sync += [remainder.eq(trial - divisor), quotient[0].eq(1)]
        return quotient, remainder, count == 0
