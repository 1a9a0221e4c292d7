from itertools import product

import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator

from coosca.pipeline import Choice, Flag, any_of, snake_case


def truth_table(sources, merged):
    """The merged value for each way of switching the sources on and off."""
    m, switches, table = Module(), [Signal() for _ in sources], {}
    for switch, statements in zip(switches, sources, strict=True):
        with m.If(switch):
            m.d.comb += statements

    async def bench(context):
        for levels in product([0, 1], repeat=len(switches)):
            for switch, level in zip(switches, levels, strict=True):
                context.set(switch, level)
            table[levels] = context.get(merged)

    simulator = Simulator(m)
    simulator.add_testbench(bench)
    simulator.run()
    return table


def test_any_source_raises_a_flag():
    flag = Flag("flag")
    table = truth_table([flag.set() for _ in range(3)], flag.merged())
    assert table == {levels: any(levels) for levels in product([0, 1], repeat=3)}


def test_the_lowest_rank_wins_and_equal_ranks_are_ored():
    choice = Choice("choice", 4)
    offers = [choice.offer(8, rank=1), choice.offer(1), choice.offer(2)]
    assert list(truth_table(offers, choice.merged(default=5)).values()) == [5, 2, 1, 3, 8, 2, 1, 3]


def test_no_sources_give_zero():
    assert (
        any_of([]).value == Flag("flag").merged().value == Choice("choice", 4).merged().value == 0
    )


@pytest.mark.parametrize("name", ["MemoryAccess", "memory access", "memory.access"])
def test_snake_case(name):
    assert snake_case(name) == "memory_access"
