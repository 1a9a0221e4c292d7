"""`virt` on two lanes: up to two instructions a cycle. docs/dual.md describes it."""

from typing import Any

from virt import design as virt

from coosca import core as c
from coosca.system import SoC, passes_options_to

BOTH = (0, 1)


@passes_options_to(virt)
def design(
    non_blocking: bool = True,
    instruction_prefetch: bool = True,
    branch_targets: int = 4096,
    tournament: bool = True,
    fast_divider: bool = True,
    **options: Any,
) -> SoC:
    soc = virt(
        non_blocking=non_blocking,
        instruction_prefetch=instruction_prefetch,
        branch_targets=branch_targets,
        tournament=tournament,
        fast_divider=fast_divider,
        **options,
    )
    bricks = [
        c.PairAligner(),
        c.Pairing(),
        c.Alu(late=c.MemoryAccess, lanes=BOTH),
        c.Shifter(lanes=BOTH),
        *(kind(lanes=BOTH) for kind in (c.Zba, c.Zbb, c.Zbs) if soc.core.find(kind)),
    ]
    wide = [c.Align, c.Decode, c.Execute, c.MemoryAccess, c.Writeback]
    core = soc.core.with_stages(c.Fetch(), *(stage(lanes=2) for stage in wide), bricks=bricks)
    return soc.with_devices(core=core)
