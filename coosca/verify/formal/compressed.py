"""The design's expander agrees with the table in `expansion` on every encoding."""

from copy import copy
from dataclasses import replace

from amaranth import Cat, Module

from coosca.core import Brick, Compressed, Core, Fetch
from coosca.core.circuit import build_bricks
from coosca.core.fields import COMPRESSED, HALFWORD, INSTRUCTION
from coosca.isa import Hart
from coosca.system import SoC
from coosca.verify.formal.bench import Bench
from coosca.verify.formal.expansion import expansion


class _ExpanderAlone(Core):
    def check_complete(self) -> None:
        """It needs nothing but a word to expand."""


class _Claims(Brick):
    def __init__(self, bench: Bench, whole: Core) -> None:
        self.bench, self.whole = bench, whole

    def describe(self, hart: Hart) -> Hart:
        """Some forms exist only with F or D."""
        return replace(hart, extensions=hart.extensions | self.whole.hart.extensions & {"f", "d"})

    def build(self, m: Module) -> None:
        bench, stage, xlen = self.bench, self.core.stages[0], self.xlen
        fetched = bench.past(bench.free("fetched", 32))
        m.d.comb += [stage.feed(1), stage.provide(INSTRUCTION, fetched)]
        word, short = stage.outgoing(INSTRUCTION), fetched[:2] != 0b11
        expected, rows = expansion(m, fetched[:16], xlen, self.whole.hart.flen)

        legal = Cat(word & each.mask_at(xlen) == each.match for each in self.whole.instructions)
        for name, chosen in rows.items():
            if name.startswith("c."):
                bench.claim(f"{name} expands as specified", word == expected, when=short & chosen)
            else:
                bench.claim(f"{name} is illegal", ~legal.any(), when=short & chosen)
            bench.cover(name, short & chosen)
        bench.claim("a 32-bit instruction passes unchanged", word == fetched, when=~short)
        bench.claim("the length is right", stage.outgoing(COMPRESSED) == short)
        bench.claim("the halfword is kept", stage.outgoing(HALFWORD) == fetched[:16], when=short)


def compressed_bench(soc: SoC) -> Bench | str:
    expander = soc.core.find(Compressed)
    if not expander:
        return "the design has no Compressed brick"
    bench = Bench(cover_bound=2)
    bricks = [copy(expander), _Claims(bench, soc.core.of_bricks("A proof"))]
    core = _ExpanderAlone(xlen=soc.core.xlen, stages=[Fetch()], bricks=bricks, commit=Fetch)
    bench.m.submodules.core = build_bricks(core, bricks)
    return bench
