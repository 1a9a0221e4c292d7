# amaranth: UnusedElaboratable=no
"""The handshake and the fields, on a toy pipeline whose instructions are the numbers from 0 up."""

import random
from itertools import pairwise

import pytest
from amaranth import Fragment, Module, Signal
from amaranth.sim import Simulator

from coosca.errors import DesignError
from coosca.pipeline import WORD, Field, Pipeline, Stage

NUMBER, NOTE = Field("number", WORD), Field("note", 8, optional=True)


class Toy:
    def __init__(self):
        self.stages = [type(name, (Stage,), {})() for name in ("A", "B", "C", "D")]
        self.pipeline, self.m = Pipeline(self.stages, word_bits=12), Module()
        m, first, number = self.m, self.stages[0], Signal(12)
        m.d.comb += [first.feed(1), first.provide(NUMBER, number)]
        with m.If(self.pipeline.redirected):
            m.d.sync += number.eq(self.pipeline.target)
        with m.Elif(first.moving):
            m.d.sync += number.eq(number + 1)
        self.holds = [Signal() for _ in self.stages]
        for stage, hold in zip(self.stages, self.holds, strict=True):
            with m.If(hold):
                m.d.comb += stage.stall("held")

    def when(self, index, number, statements):
        """Does `statements(stage)` while that stage has that number."""
        stage = self.stages[index]
        with self.m.If(stage[NUMBER] == number):
            self.m.d.comb += statements(stage)

    def run(self, cycles, held=lambda cycle, index: False, field=NUMBER):
        """What leaves the last stage in each cycle, or None."""
        last, seen = self.stages[-1], []
        watched = last.outgoing(field)
        self.pipeline.connect(self.m)
        self.counts = dict.fromkeys(self.pipeline.events, 0)

        async def bench(context):
            for cycle in range(cycles):
                for index, hold in enumerate(self.holds):
                    context.set(hold, held(cycle, index))
                seen.append(context.get(watched) if context.get(last.leaving) else None)
                for event in self.counts:
                    self.counts[event] += context.get(event.happens)
                await context.tick()

        simulator = Simulator(self.m)
        simulator.add_clock(1e-6)
        simulator.add_testbench(bench)
        simulator.run()
        return seen


FILLING = [None] * 3


def test_one_instruction_leaves_in_each_cycle():
    assert Toy().run(7) == [*FILLING, 0, 1, 2, 3]


def test_a_stall_leaves_a_bubble_and_is_counted():
    toy = Toy()
    assert toy.run(7, lambda *place: place == (2, 1)) == [*FILLING, 0, None, 1, 2]
    assert [(e.name, e.kind, e.stage, n) for e, n in toy.counts.items() if n] == [
        ("held", "stall", "b", 1)
    ]


def test_a_later_stall_squeezes_a_bubble_out():
    assert Toy().run(7, lambda *place: place in [(2, 1), (3, 3)]) == [*FILLING, None, 0, 1, 2]


def test_a_redirect_flushes_only_what_is_younger():
    toy = Toy()
    toy.when(2, 1, lambda stage: stage.redirect(50, "jump"))
    assert toy.run(9) == [*FILLING, 0, 1, None, None, 50, 51]


@pytest.mark.parametrize(("sure", "flushes"), [(False, 1), (True, 3)])
def test_a_sure_redirect_acts_during_a_stall_and_is_counted_once(sure, flushes):
    toy = Toy()
    toy.when(2, 1, lambda stage: stage.redirect(50, "jump", sure=sure))
    toy.m.d.comb += toy.pipeline.event("flush").eq(toy.stages[0].flushed)
    left = toy.run(10, lambda *place: place in [(3, 3), (4, 3)])
    assert left == [*FILLING, None, None, 0, 1, None, None, 50]
    counts = {event.name: count for event, count in toy.counts.items()}
    assert (counts["jump"], counts["flush"]) == (1, flushes)


def test_a_stage_that_a_brick_feeds_cannot_have_a_sure_redirect():
    toy = Toy()
    toy.when(0, 1, lambda stage: stage.redirect(50, "jump", sure=True))
    with pytest.raises(DesignError, match="A has a sure redirect, which would replace its own"):
        toy.run(1)


def test_a_retry_drops_its_own_instruction_too():
    toy = Toy()
    toy.when(2, 1, lambda stage: stage.retry(50, "again"))
    assert toy.run(9) == [*FILLING, 0, None, None, None, 50, 51]


def test_the_oldest_redirect_wins():
    toy = Toy()
    toy.when(2, 1, lambda stage: stage.redirect(50, "older"))
    toy.when(1, 2, lambda stage: stage.redirect(70, "younger"))
    assert toy.run(8)[-1] == 50
    assert [event.name for event, count in toy.counts.items() if count] == ["older"]


def test_the_lowest_rank_wins_within_a_stage():
    toy = Toy()
    for target, rank in [(70, 2), (50, 0), (60, 1)]:
        toy.when(2, 1, lambda stage, t=target, r=rank: stage.redirect(t, f"to {t}", rank=r))
    assert toy.run(8)[-1] == 50


@pytest.mark.parametrize("seed", range(3))
def test_random_stalls_lose_and_repeat_nothing(seed):
    toy, chance = Toy(), random.Random(seed)
    jumps = {number: number + chance.randrange(1, 9) for number in chance.sample(range(200), 50)}
    for number, target in jumps.items():
        index = chance.randrange(4)
        sure = index > 0 and target % 2
        toy.when(index, number, lambda stage, t=target, s=sure: stage.redirect(t, "jump", sure=s))
    left = [each for each in toy.run(400, lambda *_: chance.random() < 0.25) if each is not None]
    assert left[0] == 0
    assert len(left) > 100
    assert all(after == jumps.get(before, before + 1) for before, after in pairwise(left))


def test_an_optional_field_is_zero_until_it_is_amended():
    toy = Toy()
    toy.when(1, 1, lambda stage: stage.amend(NOTE, 7))
    toy.when(1, 2, lambda stage: stage.amend(NOTE, 8))
    toy.when(2, 2, lambda stage: stage.amend(NOTE, 9))
    assert toy.run(7, field=NOTE) == [*FILLING, 0, 7, 9, 0]


@pytest.mark.parametrize(("keep", "number"), [(False, 0), (True, 99)])
def test_a_waiting_instruction_keeps_an_amendment_only_if_asked(keep, number):
    toy = Toy()
    with toy.m.If(toy.holds[1]):
        toy.m.d.comb += toy.stages[1].amend(NUMBER, 99, keep=keep)
    assert toy.run(6, lambda *place: place == (1, 1)) == [*FILLING, None, number, 1]


def test_a_field_has_registers_only_as_far_as_its_last_reader():
    toy = Toy()
    toy.m.d.comb += Signal(12).eq(toy.stages[2][NUMBER])
    toy.pipeline.connect(toy.m)
    names = {signal.name for signal in Fragment.get(toy.m, None).prepare().signal_lca}
    assert [name in names for name in ("b_number", "c_number", "d_number")] == [True, True, False]


def test_statements_that_are_never_added():
    toy = Toy()
    toy.stages[1].stall("forgotten")
    with pytest.raises(
        DesignError,
        match=r"^The stall\(\.\.\.\) at test_pipeline\.py:\d+ does nothing, .* `m\.d\.comb \+= ",
    ):
        toy.run(1)


def test_a_name_in_place_of_a_field():
    with pytest.raises(DesignError, match=r"asks B for 'number', which is not a Field\."):
        Toy().stages[1]["number"]


def test_two_stages_of_one_name():
    with pytest.raises(DesignError, match=r"^Two stages are called Stage\."):
        Pipeline([Stage(), Stage()], word_bits=8)
