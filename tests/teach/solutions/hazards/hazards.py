from amaranth import Signal

from coosca.core import HazardPolicy
from coosca.core.fields import OPERANDS, RESULT


class MyHazards(HazardPolicy):
    def build(self, m):
        decode = self.read_stage
        for operand in OPERANDS:
            found, ready, value = Signal(), Signal(), Signal(self.xlen)
            for older, writes in reversed(self.writers(decode, operand)):
                with m.If(writes):
                    m.d.comb += [found.eq(1), value.eq(older.outgoing(RESULT))]
                    m.d.comb += ready.eq(self.result_ready(older))
            with m.If(found & decode[self.core.decoder.reads(operand)]):
                m.d.comb += decode.amend(operand.value, value)
                with m.If(~ready):
                    m.d.comb += decode.stall("data hazard")
