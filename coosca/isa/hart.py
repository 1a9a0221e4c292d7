"""What software can see of a core. A core derives it from its bricks."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from coosca.isa.instruction import Instruction

if TYPE_CHECKING:
    from coosca.isa.choices import Choices

_LETTER_ORDER = "imafdqcbv"


@dataclass(frozen=True)
class Hart:
    xlen: int
    extensions: frozenset[str]
    """Lower-case names, such as `i`, `m` and `zicsr`."""
    modes: str = "m"
    """The privilege modes: `m`, `mu` or `msu`."""
    paging: str | None = None
    """`sv39`, or None when addresses are never translated."""
    asid_bits: int = 0
    updates_accessed_dirty: bool = False
    pmp_entries: int = 0
    pmp_grain: int = 4096
    """The bytes in the smallest region."""
    coherent_fetch: bool = False
    """Each instruction is fetched as earlier stores left it, with no need for FENCE.I."""
    event_counters: int = 0
    """How many of mhpmcounter3 and up really count."""
    custom_instructions: tuple[Instruction, ...] = ()
    custom_csrs: tuple[tuple[str, int], ...] = ()
    """The name and number of each CSR that no specification defines."""
    cache_block_bytes: int = 0
    """What one of Zicbom's instructions acts on."""
    custom_accesses: frozenset[Instruction] = frozenset()
    """The custom instructions that may load or store."""
    events: tuple[str, ...] = ()
    """The events that users' bricks name as they declare themselves."""
    choices: "Choices | None" = None
    """How a `ForeignCore` settles what the specification leaves open. None is coosca's way."""
    triggers: int = 0
    """How many hardware breakpoints and watchpoints it has."""
    has_debug_mode: bool = False

    @property
    def allows_misaligned(self) -> bool:
        return bool(self.choices and self.choices.misaligned == "allow")

    @property
    def letters(self) -> str:
        return "".join(letter for letter in _LETTER_ORDER if letter in self.extensions)

    @property
    def flen(self) -> int:
        """The bits in a floating-point register, or 0 when there are none."""
        return 64 if "d" in self.extensions else 32 if "f" in self.extensions else 0

    @property
    def isa(self) -> str:
        """The ISA string, such as `rv64imac_zicntr_zicsr_zifencei`."""
        named = sorted(
            (name for name in self.extensions if len(name) > 1),
            key=lambda name: (name[0] != "z", _LETTER_ORDER.find(name[1]), name),
        )
        return "_".join([f"rv{self.xlen}{self.letters}", *named])

    @property
    def abi(self) -> str:
        """The calling convention. It passes numbers in the floating-point registers, if any."""
        return ("lp64" if self.xlen == 64 else "ilp32") + {0: "", 32: "f", 64: "d"}[self.flen]
