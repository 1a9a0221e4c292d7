"""The stages never lose, repeat or reorder an instruction, whatever the bricks ask of them.

Each instruction carries its own address and that of the one that must follow it. At the end of
the pipeline the two must form an unbroken chain. The claims look at no flush or ready signal.
"""

from copy import copy

from amaranth import Cat, Module, Mux, Signal

from coosca.pipeline import WORD, Field, Pipeline
from coosca.system import SoC
from coosca.verify.formal.bench import Bench

_ADDRESS, _SUCCESSOR = Field("address", WORD), Field("successor", WORD)
_ADDRESS_BITS = 3  # The solver chooses them, so a few bits tell any two instructions apart.


def pipeline_bench(soc: SoC) -> Bench:
    depth = len(soc.core.stages)
    bench = Bench(cover_bound=2 * depth + 4)
    pipeline = Pipeline([copy(stage) for stage in soc.core.stages], word_bits=_ADDRESS_BITS)
    first, last = pipeline.stages[0], pipeline.stages[-1]
    m = bench.m.submodules.bricks = Module()

    address, onwards = Signal(_ADDRESS_BITS), bench.free("onwards", _ADDRESS_BITS)
    fetched = bench.free("fetched")
    m.d.comb += [
        first.feed(fetched),
        first.provide(_ADDRESS, address),
        first.provide(_SUCCESSOR, onwards),
    ]
    with m.If(pipeline.redirected | first.valid & first.moving):
        m.d.sync += address.eq(Mux(pipeline.redirected, pipeline.target, onwards))

    stalls, redirects, retries = (
        bench.free(name, depth) for name in ("stalls", "redirects", "retries")
    )
    for stage in pipeline.stages:
        target = bench.free(f"{stage.name} target", _ADDRESS_BITS)
        with m.If(stalls[stage.index]):
            m.d.comb += stage.stall("any stall")
        with m.If(retries[stage.index]):
            m.d.comb += stage.retry(stage[_ADDRESS], "any retry")
        with m.Elif(redirects[stage.index]):
            m.d.comb += [stage.redirect(target, "any redirect"), stage.amend(_SUCCESSOR, target)]

    expected = Signal(_ADDRESS_BITS)
    with m.If(last.leaving):
        m.d.sync += expected.eq(last.outgoing(_SUCCESSOR))
    bench.claim(
        "each instruction that finishes is the successor of the one before",
        last[_ADDRESS] == expected,
        when=last.leaving,
    )
    bench.claim("a stalled instruction stays", ~last.leaving, when=stalls[-1])

    undisturbed = fetched & ~Cat(stalls, redirects, retries).any()
    history = Signal(depth - 1)
    m.d.sync += history.eq(Cat(undisturbed, history))
    bench.claim(
        "left alone, it finishes an instruction in every cycle",
        last.leaving,
        when=undisturbed & history.all(),
    )

    full = Cat(stage.valid for stage in pipeline.stages).all()
    flushed_when_full = Signal()
    with m.If(full & last.leaving & redirects[-1]):
        m.d.sync += flushed_when_full.eq(1)
    bench.cover("a full pipeline stalls, then moves", bench.past(full & stalls[-1]) & last.leaving)
    bench.cover("an instruction finishes after a full flush", flushed_when_full & last.leaving)
    bench.cover("two stages redirect at once", first.redirecting & last.redirecting)
    bench.cover("an instruction is retried", last.valid & retries[-1])
    pipeline.connect(bench.m)
    return bench
