"""The stages never lose, repeat or reorder an instruction, whatever the bricks ask of them.

Each instruction carries its own address and that of the one that must follow it. At the end of
the pipeline the two must form an unbroken chain. The claims look at no flush or ready signal.
"""

from copy import copy

from amaranth import Cat, Const, Module, Mux, Signal, Value

from coosca.pipeline import AHEAD, WORD, Field, Lane, Pipeline, Stage, any_of
from coosca.system import SoC
from coosca.verify.formal.bench import Bench

_ADDRESS, _SUCCESSOR = Field("address", WORD), Field("successor", WORD)
_PLANNED = Field("planned", WORD)
_ADDRESS_BITS = 3  # The solver chooses them, so a few bits tell any two instructions apart.


def pipeline_bench(soc: SoC) -> Bench:
    """With two lanes, it is the row from the aligner on: before that, blocks travel."""
    stages = [copy(stage) for stage in soc.core.stages if stage.width == soc.core.stages[-1].width]
    depth = len(stages)
    bench = Bench(cover_bound=2 * depth + 4)
    pipeline = Pipeline(stages, word_bits=_ADDRESS_BITS)
    first, last = pipeline.stages[0], pipeline.stages[-1]
    m = bench.m.submodules.bricks = Module()
    fetched = _feed(bench, m, pipeline)

    stalls, redirects, retries = (
        bench.free(name, depth) for name in ("stalls", "redirects", "retries")
    )
    beside = bench.free("stalls of second lanes", depth) if last.width > 1 else Const(0, depth)
    # A sure redirect must stand while its instruction stays, so the instruction brings it along.
    sure = Field("sure", depth)
    m.d.comb += first.provide(sure, bench.free("sure redirects", depth))
    m.d.comb += first.provide(_PLANNED, bench.free("planned target", _ADDRESS_BITS))
    for stage in pipeline.stages:
        target = bench.free(f"{stage.name} target", _ADDRESS_BITS)
        for lane, stalled in zip(stage.lanes, (stalls, beside), strict=False):
            with m.If(stalled[stage.index]):
                m.d.comb += lane.stall("any stall")
        with m.If(retries[stage.index]):
            m.d.comb += stage.retry(_oldest_address(stage), "any retry")
        with m.Elif(redirects[stage.index]):
            m.d.comb += [stage.redirect(target, "any redirect"), stage.amend(_SUCCESSOR, target)]
        if stage is not first:
            with m.Elif(stage[sure][stage.index]):
                m.d.comb += stage.redirect(stage[_PLANNED], "sure redirect", sure=True)
                m.d.comb += stage.amend(_SUCCESSOR, stage[_PLANNED])

    _claim_order(bench, m, last)
    bench.claim("a stalled instruction stays", ~last.leaving, when=stalls[-1])

    sure_redirects = [stage.valid & stage[sure][stage.index] for stage in pipeline.stages[1:]]
    undisturbed = fetched & ~Cat(stalls, beside, redirects, retries, *sure_redirects).any()
    history = Signal(depth - 1)
    m.d.sync += history.eq(Cat(undisturbed, history))
    bench.claim(
        "left alone, it finishes an instruction in every cycle",
        last.leaving,
        when=undisturbed & history.all(),
    )

    full = Cat(lane.valid for lane in pipeline.lanes).all()
    flushed_when_full = Signal()
    with m.If(full & last.leaving & redirects[-1]):
        m.d.sync += flushed_when_full.eq(1)
    bench.cover("a full pipeline stalls, then moves", bench.past(full & stalls[-1]) & last.leaving)
    bench.cover("an instruction finishes after a full flush", flushed_when_full & last.leaving)
    bench.cover("two stages redirect at once", first.redirecting & last.redirecting)
    bench.cover("an instruction is retried", last.valid & retries[-1])
    held_up = last.redirecting & ~last.moving & ~last.retrying
    bench.cover("a sure redirect acts during a stall", held_up)
    for lane in last.lanes[1:]:
        bench.cover("a redirect spares the older of a pair", last.redirecting & lane.leaving)
        bench.cover("a redirect drops the younger", last.leaving & lane.valid & lane.flushed)
    pipeline.connect(bench.m)
    return bench


def _feed(bench: Bench, m: Module, pipeline: Pipeline) -> Value:
    """One instruction in any cycle, or a pair in either order. Returns whether there is any."""
    first, fetched = pipeline.stages[0], bench.free("fetched")
    address, onwards = Signal(_ADDRESS_BITS), bench.free("onwards", _ADDRESS_BITS)
    own = address, onwards
    for lane in first.lanes[1:]:
        paired, between = bench.free("paired"), bench.free("between", _ADDRESS_BITS)
        swapped = paired & bench.free("swapped")
        m.d.comb += [
            lane.feed(fetched & paired),
            lane.provide(AHEAD, swapped),
            lane.provide(_ADDRESS, Mux(swapped, address, between)),
            lane.provide(_SUCCESSOR, Mux(swapped, between, onwards)),
        ]
        own = Mux(swapped, between, address), Mux(paired & ~swapped, between, onwards)
    m.d.comb += [
        first.feed(fetched),
        first.provide(_ADDRESS, own[0]),
        first.provide(_SUCCESSOR, own[1]),
    ]
    with m.If(pipeline.redirected | first.valid & first.moving):
        m.d.sync += address.eq(Mux(pipeline.redirected, pipeline.target, onwards))
    return fetched


def _oldest_address(stage: Stage) -> Value:
    address = stage[_ADDRESS]
    for lane in stage.lanes[1:]:
        address = Mux(lane.valid & lane[AHEAD], lane[_ADDRESS], address)
    return address


def _claim_order(bench: Bench, m: Module, last: Stage) -> None:
    in_order: list[tuple[Lane, Value]] = [(last, last.leaving)]
    for lane in last.lanes[1:]:
        ahead, behind = lane.leaving & lane[AHEAD], lane.leaving & ~lane[AHEAD]
        in_order = [(lane, ahead), *in_order, (lane, behind)]
    expected = following = Signal(_ADDRESS_BITS)
    is_right = Const(1)
    for lane, leaves in in_order:
        is_right &= ~leaves | (lane[_ADDRESS] == following)
        following = Mux(leaves, lane.outgoing(_SUCCESSOR), following)
    m.d.sync += expected.eq(following)
    bench.claim(
        "each instruction that finishes is the successor of the one before",
        is_right,
        when=any_of(leaves for _, leaves in in_order),
    )
