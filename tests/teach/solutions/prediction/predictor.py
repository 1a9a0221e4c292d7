from amaranth import Cat, Signal
from amaranth.lib.memory import Memory

from coosca.core import DirectionPredictor, Fetch
from coosca.core.fields import PC
from coosca.pipeline import Field


class MyPredictor(DirectionPredictor):
    row_bits = 10

    def build(self, m):
        fetch, commit = self.core.stage(Fetch), self.core.commit
        m.submodules.table = table = Memory(shape=2, depth=2 << self.row_bits, init=[1] * 2048)
        history = Signal(8)
        with m.If(self.resolved):
            m.d.sync += history.eq(Cat(self.resolved_taken, history))

        row = (fetch[PC][2:] ^ history << 2)[: self.row_bits]
        for half in range(2):
            read = table.read_port(domain="comb")
            m.d.comb += read.addr.eq(Cat(bool(half), row))
            m.d.comb += self.taken[half].eq(read.data[-1])

        used_row = Field("predictor_row", self.row_bits)
        m.d.comb += fetch.provide(used_row, row)

        old, new = table.read_port(domain="comb"), table.write_port()
        entry = Cat(self.resolved_half, commit[used_row])
        m.d.comb += [old.addr.eq(entry), new.addr.eq(entry), new.en.eq(self.resolved)]
        m.d.comb += new.data.eq(old.data)
        with m.If(self.resolved_taken & (old.data < 3)):
            m.d.comb += new.data.eq(old.data + 1)
        with m.If(~self.resolved_taken & (old.data > 0)):
            m.d.comb += new.data.eq(old.data - 1)
