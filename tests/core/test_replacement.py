from collections import Counter

import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator

from coosca import core as c
from coosca.core.memory.replacement import Use


def victims(policy, steps, ways=4):
    """`steps` are ("hit", set, way) or ("miss", set). Gives the victim of each miss."""
    m, chosen = Module(), []
    use = Use(Signal(), Signal(2), Signal(range(ways)), Signal(), Signal(2))
    victim = policy.victim(m, use)

    async def drive(ctx):
        for kind, index, *way in steps:
            ctx.set(use.hit_set if way else use.miss_set, index)
            ctx.set(use.hit_way, way[0] if way else 0)
            ctx.set(use.hit, kind == "hit")
            ctx.set(use.replacing, kind == "miss")
            if kind == "miss":
                chosen.append(ctx.get(victim))
            await ctx.tick()
            ctx.set(use.hit, 0)
            ctx.set(use.replacing, 0)
            await ctx.tick()

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(drive)
    simulator.run()
    return chosen


@pytest.mark.parametrize("ways", [2, 4, 8])
def test_pseudo_lru_gives_up_the_first_of_a_run_of_hits(ways):
    steps = [("hit", 1, way) for way in range(ways)] + [("hit", 2, 0), ("miss", 1)]
    assert victims(c.PseudoLru(), steps, ways) == [0]


@pytest.mark.parametrize("way", range(4))
def test_pseudo_lru_never_gives_up_the_way_just_used(way):
    assert victims(c.PseudoLru(), [("hit", 3, way), ("miss", 3)]) != [way]


def test_round_robin_takes_turns():
    assert victims(c.RoundRobin(), [("miss", 0)] * 6) == [0, 1, 2, 3, 0, 1]


def test_random_replacement_uses_all_ways_about_equally():
    counts = Counter(victims(c.RandomReplacement(), [("miss", 0)] * 400))
    assert sorted(counts) == [0, 1, 2, 3]
    assert min(counts.values()) > 70
