"""Bounded claims about the whole core, seen only through its retirement port.

Memory may answer anything after any delay, and interrupts may come at any time.
"""

from copy import copy
from typing import Any

from amaranth import Cat, Const, Mux, Signal, Value

from coosca import core as c
from coosca.core.memory.cache import Cache
from coosca.system import SoC
from coosca.verify.formal import expansion as op
from coosca.verify.formal.bench import Bench
from coosca.verify.formal.bus_rules import Watched
from coosca.verify.formal.open_core import forget_memories, open_core

_READ_BOTH = (op.OP, op.OP_32, op.BRANCH, op.STORE, op.AMO)
_READ_FIRST = (*_READ_BOTH, op.OP_IMM, op.OP_IMM_32, op.LOAD, op.JALR)
_GO_STRAIGHT_ON = {*_READ_FIRST, op.LUI, op.AUIPC} - {op.BRANCH, op.JALR}


def bound_for(core: c.Core) -> int:
    """Enough to fill the pipeline, flush it, and fill it again."""
    return 2 * len(core.stages) + 4


def without_caches(core: c.Core) -> c.Core:
    """A cache takes longer to start than any bound that a solver can reach. It is replaced by a
    direct port, and what checks or translates addresses goes with it."""
    if not core.all(Cache):
        return core
    dropped = (Cache, c.Sv39, c.Pmp, c.Walker, c.AccessedDirtyUpdate)
    bricks = [copy(brick) for brick in core.bricks if not isinstance(brick, dropped)]
    while orphans := [
        brick
        for brick in bricks
        for kind in brick.needs
        if issubclass(kind, dropped) and not any(isinstance(each, kind) for each in bricks)
    ]:
        bricks = [brick for brick in bricks if brick not in orphans]
    bricks += [
        port()
        for port, family in ((c.DirectFetch, c.FetchPort), (c.DirectData, c.DataPort))
        if not any(isinstance(brick, family) for brick in bricks)
    ]
    stages = [copy(stage) for stage in core.stages]
    return c.Core(xlen=core.xlen, stages=stages, bricks=bricks, commit=type(core.commit))


class _Retiring:
    """The core on a bench, and what it retires, decoded apart from its own decoder."""

    def __init__(self, soc: SoC, bound: int, result_bits: int | None = None) -> None:
        self.bench = bench = Bench(bound=bound)
        core = without_caches(soc.core.of_bricks("A proof"))
        circuit = open_core(bench, soc, core, simulation=True, result_bits=result_bits)
        Watched(bench, "fetch", circuit.fetch).play_target()
        Watched(bench, "data", circuit.data).play_target()
        self.port = port = circuit.retire
        self.finishes = port.valid & ~port.trap
        self.short = port.instruction[:2] != 0b11
        self.word = Signal(32, name="retired_word")
        expanded = op.expansion(bench.m, port.instruction[:16], soc.core.xlen)[0]
        bench.m.d.comb += self.word.eq(Mux(self.short, expanded, port.instruction))

    def is_(self, *opcodes: int) -> Value:
        return self.word[:7].matches(*opcodes)

    def after(self, happens: Any) -> Signal:
        """Whether `happens` held for the instruction that retired last."""
        held = Signal()
        with self.bench.m.If(self.port.valid):
            self.bench.m.d.sync += held.eq(happens)
        return held


def registers_bench(soc: SoC, bound: int) -> Bench:
    """The solver chooses one register, and the bench keeps its own copy of that.

    Where a value goes does not depend on what it is. So results are all zeros or all ones, which
    lets the solver treat every bit alike, and branches and addresses ignore their operands.
    """
    core = _Retiring(soc, bound, result_bits=1)
    bench, port, word = core.bench, core.port, core.word
    for kind in (c.Branches, c.LoadStore):
        for brick in soc.core.all(kind):
            arithmetic = "t:$add t:$lt %u t:$eq %u t:$ne %u r:A_WIDTH>=30 %i"
            bench.forgotten.append(f"{arithmetic} bench.core.{brick.name} %i")
    index, value = bench.constant("watched register", 5), Signal(soc.core.xlen, name="last_written")
    writes = core.finishes & (port.rd == index) & (index != 0)
    with bench.m.If(writes):
        bench.m.d.sync += value.eq(port.rd_value)

    has_rd = ~core.is_(op.BRANCH, op.STORE)
    bench.claim(
        "an instruction writes the register that it names",
        port.rd == Mux(has_rd, word[7:12], 0),
        when=core.finishes & core.is_(*_READ_FIRST, op.LUI, op.AUIPC, op.JAL),
    )
    just_written, just_loaded = core.after(writes), core.after(writes & core.is_(op.LOAD))
    for name, readers, named, read in (
        ("rs1", _READ_FIRST, word[15:20], port.rs1_value),
        ("rs2", _READ_BOTH, word[20:25], port.rs2_value),
    ):
        reads = core.finishes & core.is_(*readers) & (named == index)
        bench.claim(f"{name} reads the last value written", read == value, when=reads)
        bench.cover(f"{name} reads the result just before", reads & just_written & value.any())
        bench.cover(f"{name} reads the load just before", reads & just_loaded & value.any())
    return bench


def pc_bench(soc: SoC, bound: int) -> Bench:
    core = _Retiring(soc, bound)
    bench, port, word = core.bench, core.port, core.word
    forget_memories(bench, soc.core.of_bricks("A proof"), c.RegisterFile)
    taken = core.is_(op.JAL, op.JALR) | core.is_(op.BRANCH) & _condition(word, port)
    offset = Mux(core.short, 2, 4)
    expected = Signal(soc.core.xlen, name="expected_pc", init=soc.platform.reset_address)
    known = Signal(init=1)
    with bench.m.If(port.valid):
        modelled = core.is_(*_GO_STRAIGHT_ON, op.BRANCH, op.JAL, op.JALR)
        bench.m.d.sync += known.eq(~port.trap & modelled)
        origin = Mux(core.is_(op.JALR), port.rs1_value, port.pc)
        bench.m.d.sync += expected.eq(Mux(taken, origin + _offset(core) & ~1, port.pc + offset))
    follows = port.valid & known
    bench.claim("each instruction is at the pc that follows", port.pc == expected, when=follows)

    for name, happens in {
        "a taken branch": core.is_(op.BRANCH) & taken,
        "a branch not taken": core.is_(op.BRANCH) & ~taken,
        "jal": core.is_(op.JAL),
        "jalr": core.is_(op.JALR),
        "a load": core.is_(op.LOAD),
    }.items():
        bench.cover(f"an instruction follows {name}", follows & ~port.trap & core.after(happens))
    bench.cover("a trap follows an instruction", follows & port.trap & core.after(1))
    return bench


def _condition(word: Value, port: Any) -> Value:
    a, b, funct3 = port.rs1_value, port.rs2_value, word[12:15]
    less = Mux(funct3[1], a < b, a.as_signed() < b.as_signed())
    return Mux(funct3[2], less, a == b) ^ funct3[0]


def _offset(core: _Retiring) -> Value:
    word = core.word
    jump = Cat(Const(0, 1), word[21:31], word[20], word[12:20], word[31]).as_signed()
    branch = Cat(Const(0, 1), word[8:12], word[25:31], word[7], word[31]).as_signed()
    return Mux(core.is_(op.JALR), word[20:].as_signed(), Mux(core.is_(op.JAL), jump, branch))
