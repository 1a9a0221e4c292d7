"""Checks that a list of bricks makes a core. Each error names the bricks and the mend."""

from collections.abc import Collection, Sequence
from itertools import combinations

from coosca.core.brick import Brick
from coosca.core.decode.decoder import Decoder
from coosca.core.decode.hazards import HazardPolicy
from coosca.core.decode.register_file import RegisterFile
from coosca.core.fetch.port import FetchPort
from coosca.core.fetch.program_counter import ProgramCounter
from coosca.core.privileged.machine import MachineMode
from coosca.errors import DesignError
from coosca.isa import CSR_NAMES, Instruction
from coosca.isa.base import BASE
from coosca.isa.extensions import at_width
from coosca.pipeline import Stage

_ESSENTIAL = (ProgramCounter, FetchPort, Decoder, RegisterFile, HazardPolicy, MachineMode)


def check_bricks(stages: Sequence[Stage], bricks: Sequence[Brick]) -> None:
    """Each is what it should be, is there once, and has the bricks that it needs."""
    for parts, kind in ((stages, Stage), (bricks, Brick)):
        for part in parts:
            if isinstance(part, type):
                name = part.__name__
                raise DesignError(f"The core lists the class {name}. Write {name}() to make one.")
            if not isinstance(part, kind):
                raise DesignError(f"{part!r} is not a {kind.__name__}, so it cannot go there.")
    for first, second in combinations(sorted(bricks, key=lambda brick: brick.name), 2):
        if first.name == second.name:
            raise DesignError(f"The core lists {first.label} twice. Remove one.")
        for family in type(first).__mro__:
            if vars(family).get("one_per_core") and isinstance(second, family):
                raise DesignError(
                    f"{first.label} and {second.label} are both a {family.__name__}, "
                    "and a core has one at most. Remove one."
                )
    for brick in bricks:
        if any(brick.name == stage.name for stage in stages):
            raise DesignError(f"{brick.label} has the name of a stage. Rename it.")
        for kind in brick.needs:
            _require(bricks, kind, brick.label)


def check_essentials(bricks: Sequence[Brick], present: Collection[Instruction], xlen: int) -> None:
    for kind in _ESSENTIAL:
        _require(bricks, kind, "Every core")
    if missing := [each for each in at_width(BASE, xlen) if each not in present]:
        able = [kind.__name__ for kind in _shipped(Brick) if missing[0] in kind.instructions]
        names = ", ".join(each.name for each in missing[:4]) + (", ..." if missing[4:] else "")
        raise DesignError(f"No brick executes {names}. Add {' or '.join(able)}() to the core.")


def instruction_table(bricks: Sequence[Brick], xlen: int) -> dict[Instruction, Brick]:
    """Which brick executes each instruction."""
    table: dict[Instruction, Brick] = {}
    for brick in sorted(bricks, key=lambda brick: brick.name):
        listed = brick.instructions
        if not isinstance(listed, Sequence) or not all(isinstance(i, Instruction) for i in listed):
            raise DesignError(
                f"The instructions of {brick.label} must be a list like [RType(...)]."
            )
        for new in at_width(listed, xlen):
            for old, owner in table.items():
                if new.overlaps(old):
                    raise DesignError(
                        f"{new.name} of {brick.label} and {old.name} of {owner.label} share the "
                        f"encoding {new.match | old.match:#010x}. Give one another opcode, funct3 "
                        "or funct7, or remove one of the bricks."
                    )
                if new.name == old.name:
                    raise DesignError(
                        f"{brick.label} and {owner.label} both have an instruction called "
                        f"{new.name}. Rename one."
                    )
            table[new] = brick
    return table


def check_csrs(bricks: Sequence[Brick], xlen: int) -> None:
    owners: dict[int, list[tuple[int, Brick]]] = {}
    for brick in bricks:
        for csr in brick.csrs:
            if csr.bits >> xlen:
                raise DesignError(
                    f"The CSR {csr.name} of {brick.label} reaches bit {csr.bits.bit_length() - 1}, "
                    f"but registers have {xlen} bits. Make it narrower."
                )
            for number in csr.numbers:
                for bits, owner in owners.setdefault(number, []):
                    if bits & csr.bits:
                        raise DesignError(
                            f"{brick.label} and {owner.label} both use the CSR "
                            f"{CSR_NAMES.get(number, hex(number))}. Give one another number; "
                            "0x800 to 0x8ff are for custom use."
                        )
                owners[number].append((csr.bits, brick))


def _require(bricks: Sequence[Brick], kind: type[Brick], who: str) -> None:
    if not any(isinstance(brick, kind) for brick in bricks):
        members = [member for member in _shipped(kind) if not _shipped(member)] or [kind]
        choices = " or ".join(f"{member.__name__}()" for member in members)
        raise DesignError(f"{who} needs a {kind.__name__} brick. Add {choices} to the core.")


def _shipped(kind: type[Brick]) -> list[type[Brick]]:
    """coosca's own classes that derive from `kind`."""
    direct = [each for each in kind.__subclasses__() if each.__module__.startswith("coosca.")]
    return [found for each in direct for found in (each, *_shipped(each))]
