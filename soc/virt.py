"""`standard` with all that stock operating systems expect. docs/virt.md describes it."""

from typing import Any

from standard import design as standard

from coosca import core as c
from coosca.system import SoC, VirtioBlock, passes_options_to


@passes_options_to(standard)
def design(
    fpu: bool = True, pmp_grain: int = 4, accessed_dirty: bool | None = None, **options: Any
) -> SoC:
    """`fpu` adds F, and on 64 bits D. Unless `accessed_dirty` is set, a core with paging sets the
    A and D bits itself."""
    soc = standard(**options)
    hart = soc.core.hart
    bricks = [c.CoherentFetch(), c.CoherentDma(), c.Branches(late=c.MemoryAccess, eager=True)]
    if fpu:
        bricks += c.floating_point(double=hart.xlen == 64)
    if "s" in hart.modes:
        bricks += [c.SupervisorTimer()]
    if accessed_dirty or (accessed_dirty is None and hart.paging):
        bricks += [c.AccessedDirtyUpdate()]
    if hart.pmp_entries:
        bricks += [c.Pmp(entries=hart.pmp_entries, grain=pmp_grain)]
    return soc.with_bricks(*bricks).with_devices(VirtioBlock())
