"""`standard` with all that stock operating systems expect. docs/virt.md describes it."""

from typing import Any

from standard import design as standard

from coosca.system import SoC, passes_options_to


@passes_options_to(standard)
def design(accessed_dirty: bool = True, **options: Any) -> SoC:
    return standard(accessed_dirty=accessed_dirty, **options)
