"""`standard` with all that stock operating systems expect. docs/virt.md describes it."""

from typing import Any

from standard import design as standard

from coosca import core as c
from coosca.system import SoC, VirtioBlock, passes_options_to


@passes_options_to(standard)
def design(pmp_grain: int = 4, accessed_dirty: bool | None = None, **options: Any) -> SoC:
    """Unless `accessed_dirty` is set, the hardware sets the A and D bits if there is paging."""
    soc = standard(**options)
    hart = soc.core.hart
    bricks = [c.CoherentFetch(), c.CoherentDma()]
    if "s" in hart.modes:
        bricks += [c.SupervisorTimer()]
    if accessed_dirty or (accessed_dirty is None and hart.paging):
        bricks += [c.AccessedDirtyUpdate()]
    if hart.pmp_entries:
        bricks += [c.Pmp(entries=hart.pmp_entries, grain=pmp_grain)]
    return soc.with_bricks(*bricks).with_devices(VirtioBlock())
