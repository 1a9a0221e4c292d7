from itertools import product

import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator

from coosca.pipeline.timing import all_by_carry, equal_pairs


@pytest.mark.parametrize("bits", [1, 4, 5])
def test_a_comparison_by_carry_is_equality(bits):
    a, b = Signal(bits), Signal(bits)
    equal = all_by_carry(equal_pairs(a, b))

    async def bench(ctx):
        for x, y in product(range(1 << bits), repeat=2):
            ctx.set(a, x)
            ctx.set(b, y)
            assert ctx.get(equal) == (x == y)

    simulator = Simulator(Module())
    simulator.add_testbench(bench)
    simulator.run()
