"""`standard` with the int8 accelerator. docs/edge.md describes it."""

from standard import design as standard

from coosca.neural import with_accelerator
from coosca.system import SoC


def design(
    macs: int = 64,
    scratchpad: int = 32 << 10,
    packed: bool = False,
    cache_size: int = 16 << 10,
    cache_ways: int = 4,
    cache_line: int = 64,
    ram_size: int = 128 << 20,
    memory_latency: int = 20,
) -> SoC:
    soc = standard(
        cache_size=cache_size,
        cache_ways=cache_ways,
        cache_line=cache_line,
        ram_size=ram_size,
        memory_latency=memory_latency,
    )
    return with_accelerator(soc, macs=macs, scratchpad=scratchpad, packed=packed)
