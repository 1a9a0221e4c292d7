"""A load that waits behind a slow write must not hand on the value from before that write."""

import pytest

from coosca.simulate import run
from coosca.software import assemble
from tests.software.support import design

WRITES = {
    "atomic": "lw zero, 0(a0); nop; nop; amoadd.w zero, a1, (a0)",
    "store that misses": "sw a1, 0(a0)",
    "store that hits": "lw zero, 0(a0); nop; nop; sw a1, 0(a0)",
}


@pytest.mark.parametrize("name", ["five_stage", "standard"])
@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("gap", range(3))
def test_consumer_sees_the_write(name, write, gap):
    text = f"""
        .globl _start
        .balign 64
        _start: la a0, word; li a1, 21; li t0, 0x100000; li t1, 0x3333
        {WRITES[write]}
        lw a2, 0(a0)
        {"nop;" * gap}
        add a2, a2, a2
        slli a2, a2, 16; or a2, a2, t1; sw a2, 0(t0)
        1: j 1b
        .data; .balign 64
        word: .word 0
    """
    soc = design(name)
    result = run(soc, assemble(text, soc.platform), check=False, max_cycles=10_000)
    assert result.exit_code == 42
