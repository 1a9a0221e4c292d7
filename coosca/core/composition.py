"""Checks that a list of bricks makes a core. Each error names the bricks and the mend."""

import inspect
from collections.abc import Collection, Sequence
from itertools import combinations

from coosca.core.brick import Brick
from coosca.core.decode.decoder import Decoder
from coosca.core.decode.hazards import HazardPolicy
from coosca.core.decode.register_file import RegisterFile
from coosca.core.fetch.port import FetchPort
from coosca.core.fetch.program_counter import ProgramCounter
from coosca.core.privileged.machine import MachineMode
from coosca.core.unit import Unit
from coosca.errors import DesignError
from coosca.isa import CSR_NAMES, Instruction
from coosca.isa.base import BASE
from coosca.isa.extensions import at_width
from coosca.pipeline import Stage

_ESSENTIAL = (ProgramCounter, FetchPort, Decoder, RegisterFile, HazardPolicy, MachineMode)
_PARAMETERS = {"declare": [], "build": ["m"], "merge": ["m"], "reset_model": []}
_UNIT_PARAMETERS = {"compute": ["m", "rs1", "rs2"], "model": ["rs1", "rs2"]}


def check_bricks(stages: Sequence[Stage], bricks: Sequence[Brick]) -> None:
    """Each is what it should be, is there once, and has the bricks that it needs."""
    for parts, kind in ((stages, Stage), (bricks, Brick)):
        for part in parts:
            if isinstance(part, type):
                name = part.__name__
                raise DesignError(f"The core lists the class {name}. Write {name}() to make one.")
            if not isinstance(part, kind):
                raise DesignError(
                    f"The core has a {type(part).__name__} among its {kind.__name__.lower()}s, "
                    f"which must each be a {kind.__name__}. Take it out of that list."
                )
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
        _check_methods(brick)
        if not isinstance(brick.needs, Sequence) or not all(map(inspect.isclass, brick.needs)):
            label = brick.label_near("needs")
            raise DesignError(f"The needs of {label} must be a list of classes, like [CsrFile].")
        for kind in brick.needs:
            _require(bricks, kind, brick.label_near("needs"))


def check_essentials(bricks: Sequence[Brick], present: Collection[Instruction], xlen: int) -> None:
    for kind in _ESSENTIAL:
        _require(bricks, kind, "Every core")
    if missing := [each for each in at_width(BASE, xlen) if each not in present]:
        able = [kind.__name__ for kind in _shipped(Brick) if missing[0] in kind.instructions]
        names = ", ".join(each.name for each in missing[:4]) + (", ..." if missing[4:] else "")
        raise DesignError(f"No brick executes {names}. Add {' or '.join(able)}() to the core.")


def check_csrs(bricks: Sequence[Brick], xlen: int) -> None:
    owners: dict[int, list[tuple[int, Brick]]] = {}
    for brick in sorted(bricks, key=lambda brick: brick.name):
        for csr in brick.csrs:
            if csr.bits >> xlen:
                raise DesignError(
                    f"The CSR {csr.name} of {_at_csr(brick)} reaches bit "
                    f"{csr.bits.bit_length() - 1}, but registers have {xlen} bits. "
                    "Make it narrower."
                )
            for number in csr.numbers:
                for bits, owner in owners.setdefault(number, []):
                    if bits & csr.bits:
                        raise DesignError(
                            f"{_at_csr(brick)} and {_at_csr(owner)} both use the CSR "
                            f"{CSR_NAMES.get(number, hex(number))}. Give one another number; "
                            "0x800 to 0x8ff are for custom use."
                        )
                owners[number].append((csr.bits, brick))


def _at_csr(brick: Brick) -> str:
    return brick.label_near(r"\.csr(_view)?\(")


def _check_methods(brick: Brick) -> None:
    """A call with the wrong arguments fails outside the user's file, and so would show no line."""
    methods = _PARAMETERS | (_UNIT_PARAMETERS if isinstance(brick, Unit) else {})
    for name, parameters in methods.items():
        try:
            inspect.signature(getattr(brick, name)).bind(*parameters)
        except (TypeError, ValueError):
            raise DesignError(
                f"The method {name} of {brick.label_near(rf'def {name}[(]')} has the wrong "
                f"parameters. Write `def {name}({', '.join(['self', *parameters])})`."
            ) from None


def _require(bricks: Sequence[Brick], kind: type[Brick], who: str) -> None:
    if not any(isinstance(brick, kind) for brick in bricks):
        members = [member for member in _shipped(kind) if kind in member.__bases__] or [kind]
        choices = " or ".join(f"{member.__name__}()" for member in members)
        raise DesignError(f"{who} needs a {kind.__name__} brick. Add {choices} to the core.")


def _shipped(kind: type[Brick]) -> list[type[Brick]]:
    """coosca's own classes that derive from `kind`."""
    direct = [each for each in kind.__subclasses__() if each.__module__.startswith("coosca.")]
    return [found for each in direct for found in (each, *_shipped(each))]
