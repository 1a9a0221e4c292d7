# amaranth: UnusedElaboratable=no
"""Stages with two lanes: the handshake, and the bricks that see both."""

import random

import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator

from coosca import core as c
from coosca.core import fields as f
from coosca.core.circuit import build_bricks
from coosca.core.core import PartialCore
from coosca.errors import DesignError
from coosca.isa import base
from coosca.pipeline import WORD, Field, Pipeline, Stage
from coosca.system import load_design

NUMBER = Field("number", WORD)


def row(*widths):
    return [type(name, (Stage,), {})(lanes=n) for name, n in zip("ABC", widths, strict=False)]


def simulate(m, bench):
    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def test_older_lanes_come_nearest_first():
    a, b = stages = row(2, 2)
    pipeline = Pipeline(stages, word_bits=8)
    siding = pipeline.siding("siding")
    assert pipeline.older_than(a.lanes[1]) == [a, b.lanes[1], b, siding]
    assert pipeline.older_than(b) == [siding]
    assert pipeline.older_than(siding) == []


@pytest.mark.parametrize("seed", range(4))
def test_instructions_leave_in_order_whatever_either_lane_asks(seed):
    """Each number that is a multiple of 5 or 7 skips the three after it, in some stage."""
    chance, stages = random.Random(seed), row(2, 2, 2)
    pipeline, m = Pipeline(stages, word_bits=12), Module()
    first, number, both = stages[0], Signal(12), Signal()
    for lane, valid in zip(first.lanes, (1, both), strict=True):
        m.d.comb += [lane.feed(valid), lane.provide(NUMBER, (number + lane.number)[:12])]
    with m.If(pipeline.redirected):
        m.d.sync += number.eq(pipeline.target)
    with m.Elif(first.moving):
        m.d.sync += number.eq(number + 1 + both)
    holds, retries = Signal(6), Signal(6)
    for n, lane in enumerate(pipeline.lanes):
        with m.If(holds[n]):
            m.d.comb += lane.stall("held")
        with m.If(retries[n] & (lane.index > 0)):
            m.d.comb += lane.retry(lane[NUMBER], "again", rank=-1)
        with m.If(lane[NUMBER] % (99999, 5, 7)[lane.index] == 0 if lane.index else 0):
            m.d.comb += lane.redirect(lane[NUMBER] + 4, "skip")
    watched = [(lane.leaving, lane.outgoing(NUMBER)) for lane in stages[-1].lanes]
    pipeline.connect(m)
    seen, pairs = [], []

    async def bench(context):
        for _ in range(300):
            context.set(both, chance.random() < 0.8)
            context.set(holds, sum((chance.random() < 0.05) << n for n in range(6)))
            context.set(retries, sum((chance.random() < 0.02) << n for n in range(6)))
            left = [context.get(value) for leaving, value in watched if context.get(leaving)]
            seen.extend(left)
            pairs.append(len(left) == 2)
            await context.tick()

    simulate(m, bench)
    expected = [0]
    while len(expected) < len(seen):
        expected.append(expected[-1] + (4 if expected[-1] % 5 == 0 or expected[-1] % 7 == 0 else 1))
    assert seen == expected and len(seen) > 50 and sum(pairs) > 10


def test_widths_that_differ_need_a_brick_between():
    pipeline = Pipeline(row(1, 2), word_bits=8)
    with pytest.raises(DesignError, match="A has lanes=1 and B lanes=2, but no brick feeds each"):
        pipeline.connect(Module())


class Feeder(c.Brick):
    sees_every_lane = True

    def declare(self):
        self.words, self.results = [Signal(32), Signal(32)], [Signal(32), Signal(32)]

    def build(self, m):
        first, last = self.core.stages[0], self.core.stages[-1]
        for n in range(2):
            lane = first.lanes[n]
            m.d.comb += [lane.feed(1), lane.provide(f.INSTRUCTION, self.words[n])]
            m.d.comb += [
                lane.provide(f.PC, 0),
                self.results[n].eq(last.lanes[n].outgoing(f.RESULT)),
            ]


@pytest.mark.parametrize(("policy", "most_cycles"), [(c.Forwarding, 63), (c.Stalling, 250)])
def test_two_alus_share_the_registers(policy, most_cycles):
    """The second of a pair neither reads nor writes the first's register."""
    stages = [kind(lanes=2) for kind in (c.Decode, c.Execute, c.MemoryAccess, c.Writeback)]
    bricks = [Feeder(), c.Decoder(), c.RegisterFile(), policy(), c.Alu(lanes=(0, 1))]
    core = PartialCore(xlen=32, stages=stages, bricks=bricks)
    m, feeder = build_bricks(core, core.bricks), core[Feeder]
    chance, registers, words, expected = random.Random(1), [0] * 5, [], []
    for n in range(120):
        readable = [r for r in range(5) if n % 2 == 0 or r != words[-1] >> 7 & 31]
        rd, rs1, rs2, imm = chance.choice(readable[1:]), *chance.choices(readable, k=2), n + 1
        kind = chance.choice([base.ADD, base.ADDI])
        registers[rd] = (registers[rs1] + (registers[rs2] if kind is base.ADD else imm)) % 2**32
        words.append(
            kind.encode(rd=rd, rs1=rs1, **({"rs2": rs2} if kind is base.ADD else {"imm": imm}))
        )
        expected.append(registers[rd])
    seen = []

    async def bench(context):
        for _ in range(most_cycles):
            for signal, word in zip(feeder.words, [*words, 0x13, 0x13], strict=False):
                context.set(signal, word)
            if context.get(core.stages[0].moving):
                del words[:2]
            if context.get(core.stages[-1].leaving):
                seen.extend(map(context.get, feeder.results))
            await context.tick()

    simulate(m, bench)
    assert seen[:120] == expected


def test_a_brick_that_sees_one_lane_is_refused_by_name():
    class Watcher(c.Brick):
        pass

    core = load_design("five_stage").core.with_bricks(Watcher())
    with pytest.raises(
        DesignError, match=r"Decode has lanes=2, but .* Watcher \(test_lanes.py:\d+"
    ):
        core.with_stages(c.Fetch(), c.Decode(lanes=2), *core.stages[2:])


def test_a_unit_in_a_lane_that_is_not_there():
    with pytest.raises(DesignError, match=r"Alu has lanes=\(0, 1\), but Execute has lanes=1"):
        load_design("five_stage").with_bricks(c.Alu(lanes=(0, 1)))
