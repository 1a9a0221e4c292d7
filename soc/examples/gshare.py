"""A gshare branch predictor: `coosca run patterns --design gshare`.

Compare it with `--design five_stage --set predictor=btb`, whose counters have no history.
"""

from amaranth import Cat, Module, Signal, Value
from five_stage import design as five_stage

from coosca.core import TwoBitCounters
from coosca.system import SoC


class Gshare(TwoBitCounters):
    """Chooses a counter by the branch's address XORed with the outcomes of the last branches."""

    def __init__(self, *, entries: int = 1024, history_bits: int = 8) -> None:
        super().__init__(entries=entries)
        self.history_bits = history_bits

    def index(self, m: Module, pc: Value) -> Value:
        # Only committed branches enter the history, so a flush leaves nothing to repair.
        history = Signal(self.history_bits)
        with m.If(self.resolved):
            m.d.sync += history.eq(Cat(self.resolved_taken, history))
        return pc[2:] ^ history


def design(entries: int = 1024, history_bits: int = 8) -> SoC:
    gshare = Gshare(entries=entries, history_bits=history_bits)
    return five_stage(predictor="btb").with_bricks(gshare)
