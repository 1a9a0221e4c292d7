"""`standard` with the int8 accelerator. docs/edge.md describes it."""

from typing import Literal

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
    replacement: Literal["random", "round_robin", "lru"] = "random",
    tlb_entries: int = 32,
    pmp_entries: int = 8,
    supervisor: bool = True,
    sv39: bool = True,
    accessed_dirty: bool = False,
    bitmanip: bool = False,
) -> SoC:
    soc = standard(
        cache_size=cache_size,
        cache_ways=cache_ways,
        cache_line=cache_line,
        ram_size=ram_size,
        memory_latency=memory_latency,
        replacement=replacement,
        tlb_entries=tlb_entries,
        pmp_entries=pmp_entries,
        supervisor=supervisor,
        sv39=sv39,
        accessed_dirty=accessed_dirty,
        bitmanip=bitmanip,
    )
    return with_accelerator(soc, macs=macs, scratchpad=scratchpad, packed=packed)
