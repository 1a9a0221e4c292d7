"""Your predictor. See handout.md."""

from amaranth import Cat, Module
from amaranth.lib.memory import Memory
from standard import design as standard

from coosca.core import DirectionPredictor, Fetch
from coosca.core.fields import PC
from coosca.pipeline import Field
from coosca.system import SoC


class MyPredictor(DirectionPredictor):
    row_bits = 4

    def build(self, m: Module) -> None:
        fetch, commit = self.core.stage(Fetch), self.core.commit
        m.submodules.table = table = Memory(shape=1, depth=2 << self.row_bits, init=[])

        # Guess. A row has an entry for each half of the 4-byte block that is being fetched.
        row = fetch[PC][2:][: self.row_bits]
        for half in range(2):
            read = table.read_port(domain="comb")
            m.d.comb += read.addr.eq(Cat(bool(half), row))
            m.d.comb += self.taken[half].eq(read.data[-1])

        # The row travels down the pipeline with its branch.
        used_row = Field("predictor_row", self.row_bits)
        m.d.comb += fetch.provide(used_row, row)

        # Learn.
        old, new = table.read_port(domain="comb"), table.write_port()
        entry = Cat(self.resolved_half, commit[used_row])
        m.d.comb += [old.addr.eq(entry), new.addr.eq(entry), new.en.eq(self.resolved)]
        m.d.comb += new.data.eq(old.data)  # TODO: use self.resolved_taken.


def design() -> SoC:
    """The standard core with your predictor: `coosca run hello --design predictor.py`."""
    return standard().with_bricks(MyPredictor())
