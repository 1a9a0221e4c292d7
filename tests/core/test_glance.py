"""What the pairing sees in an unexpanded instruction is what the decoder will see in it later."""

import random

import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator

from coosca.core.decode.glance import Glance
from coosca.isa import decode, syntax
from coosca.isa.assembly import widen
from tests.software.support import design

REGISTERS = ("rd", "rs1", "rs2")


def words_for(core):
    """Every halfword, under a stranger's bits, and each long instruction with random operands."""
    chance = random.Random(1)
    yield from (chance.getrandbits(16) << 16 | half for half in range(1 << 16) if half & 3 != 3)
    for each in core.instructions:
        for _ in range(4):
            word = each.match | chance.getrandbits(32) & ~each.mask_at(64)
            yield from (word, word ^ 1 << chance.randrange(2, 32))


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"fpu": False}, {"bitmanip": True}])
def test_every_word_is_seen_as_it_is_decoded(options):
    core = design("dual", **options).core
    glance, plain = Glance(core.instructions, core.hart), core.instructions_in(1)
    m, word, is_plain = Module(), Signal(32), Signal()
    has, numbers = ({name: Signal(width) for name in REGISTERS} for width in (1, 5))
    m.d.comb += is_plain.eq(glance.is_one_of(word, plain))
    for name in REGISTERS:
        named = glance.holds(word, lambda i, name=name: name in (*i.sources, *i.destinations))
        m.d.comb += [has[name].eq(named), numbers[name].eq(glance.register(word, name))]

    async def bench(context):
        for bits in words_for(core):
            context.set(word, bits)
            own = bits if bits & 3 == 3 else bits & 0xFFFF
            instruction = decode(own, core.hart)
            assert context.get(is_plain) == (instruction in plain), hex(own)
            for name in REGISTERS if instruction in core.instructions else ():
                is_named = name in (*instruction.sources, *instruction.destinations)
                assert context.get(has[name]) == is_named, (hex(own), name)
                if is_named:
                    wanted = syntax.number_in(widen(own, 64), name)
                    assert context.get(numbers[name]) == wanted, (hex(own), name)

    simulator = Simulator(m)
    simulator.add_testbench(bench)
    simulator.run()
