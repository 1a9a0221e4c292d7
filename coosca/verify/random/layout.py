"""Where a random program keeps things.

    page 0       start-up code, trap handlers and `tohost`
    pages 1-7    page tables
    the arena    the only memory that is written, remapped or protected at random
    the body     the random instructions

Virtual addresses repeat this picture every 2 MiB, so a pointer is harmless in every mode, and the
low bits of any pc tell where its instruction is.
"""

from dataclasses import dataclass

from coosca.errors import CooscaError
from coosca.system.platform import Platform

PAGE = 4096
VIEW_BITS = 21
VIEW = 1 << VIEW_BITS
GIGAPAGE = 1 << 30
BODY_PAGES = 96

# Each page of the arena begins with a return, and ends with an instruction that runs into the next
# page. After the return come pointers to data and to code, which never change.
DATA_POINTER, CODE_POINTER, FIRST_DATA = 8, 16, 32
POINTER_OFFSETS = range(1024, 3072, 8)

_SMALLEST_RAM = 32 << 10
_ROOMY_RAM = 1 << 20


@dataclass(frozen=True)
class Layout:
    base: int
    arena_page: int
    arena_pages: int
    body_page: int
    body_bytes: int
    roomy: bool
    """There is room for page tables, and for PMP entries that cover nothing but the arena."""

    @classmethod
    def of(cls, platform: Platform) -> "Layout":
        ram = platform.ram
        if ram.size < _SMALLEST_RAM or ram.base % VIEW:
            raise CooscaError(
                f"Random programs need {_SMALLEST_RAM >> 10} KiB of RAM or more, at a multiple of "
                f"2 MiB. This design has {ram.size} bytes at {ram.base:#x}: change its Ram()."
            )
        if ram.size >= _ROOMY_RAM:
            return cls(ram.base, 8, 24, 40, BODY_PAGES * PAGE, roomy=True)
        return cls(ram.base, 1, 2, 4, min(ram.size - 4 * PAGE, BODY_PAGES * PAGE), roomy=False)

    def address(self, page: int) -> int:
        return self.base + page * PAGE

    @property
    def arena(self) -> range:
        """Its page numbers. One more page follows, for the last one's instruction to run into."""
        return range(self.arena_page, self.arena_page + self.arena_pages)

    @property
    def protectable(self) -> range:
        """The pages that PMP may deny: the arena, and the spare page table behind it."""
        return range(self.arena_page, self.body_page)

    @property
    def spare_table(self) -> int:
        return self.arena.stop + 1
