"""Checks that a list of bricks makes a core. Each error names the bricks and the mend."""

import inspect
from collections.abc import Collection, Sequence
from itertools import combinations

from coosca.core.banks import Bank
from coosca.core.brick import Brick
from coosca.core.decode.decoder import Decoder
from coosca.core.decode.hazards import HazardPolicy
from coosca.core.decode.register_file import RegisterFile
from coosca.core.fetch.port import FetchPort
from coosca.core.fetch.predictor import TargetPredictor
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
            if vars(family).get("one_per_core") and shares_place(first, second, family):
                raise DesignError(
                    f"{first.label} and {second.label} are both a {family.__name__}, "
                    "and a core has one at most. Remove one."
                )
    for brick in bricks:
        if any(brick.name == stage.name for stage in stages):
            raise DesignError(f"{brick.label} has the name of a stage. Rename it.")
        if not isinstance(brick.bank, Bank):
            label = brick.label_near("bank")
            raise DesignError(f'The bank of {label} must be a Bank, such as Bank("f", 64).')
        if not isinstance(brick.needs, Sequence) or not all(map(inspect.isclass, brick.needs)):
            label = brick.label_near("needs")
            raise DesignError(f"The needs of {label} must be a list of classes, like [CsrFile].")
        for kind in (*brick.needs, *([brick.helps] if brick.helps else [])):
            _require(bricks, kind, brick.label_near("needs"))
    _check_lanes(stages, bricks)


def shares_place(first: Brick, second: Brick, family: type[Brick]) -> bool:
    """Whether `second` is of the family too, and so cannot be beside `first`."""
    per_bank = issubclass(family, RegisterFile | HazardPolicy)
    return isinstance(second, family) and (not per_bank or first.bank.name == second.bank.name)


def check_methods(bricks: Sequence[Brick]) -> None:
    for brick in bricks:
        _check_methods(brick)


def check_essentials(bricks: Sequence[Brick], present: Collection[Instruction], xlen: int) -> None:
    for kind in _ESSENTIAL:
        _require(bricks, kind, "Every core")
    for bank in {brick.bank for brick in bricks}:
        for kind, member in ((RegisterFile, "RegisterFile"), (HazardPolicy, "Forwarding")):
            if not any(isinstance(brick, kind) and brick.bank is bank for brick in bricks):
                raise DesignError(
                    f"The bank {bank.name} needs a {kind.__name__} brick of its own. "
                    f"Add {member}(bank=...) to the core."
                )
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


def _check_lanes(stages: Sequence[Stage], bricks: Sequence[Brick]) -> None:
    wide = next((stage for stage in stages if stage.width > 1), None)
    if wide and (blind := sorted(b.label for b in bricks if not b.sees_every_lane)):
        raise DesignError(
            f"{wide} has lanes={wide.width}, but these bricks would see only the first: "
            f"{', '.join(blind)}. Make each go through `stage.lanes`, and then give it "
            "`sees_every_lane = True`."
        )


def _at_csr(brick: Brick) -> str:
    return brick.label_near(r"\.csr(_view)?\(")


def _check_methods(brick: Brick) -> None:
    """A call with the wrong arguments fails outside the user's file, and so would show no line."""
    methods = dict(_PARAMETERS)
    if isinstance(brick, Unit):
        methods |= {"compute": ["m", *brick.operand_names], "model": [*brick.operand_names]}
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
        raise missing_brick(kind, who)


def missing_brick(kind: type[Brick], who: str) -> DesignError:
    members = [member for member in _shipped(kind) if kind in member.__bases__]
    members = [kind] if _is_whole(kind) or not members else members
    name = members[0].__name__ if kind is TargetPredictor else kind.__name__
    choices = " or ".join(f"{member.__name__}()" for member in members)
    return DesignError(f"{who} needs a {name} brick. Add {choices} to the core.")


def _is_whole(kind: type[Brick]) -> bool:
    """Whether it builds hardware, and leaves nothing to a subclass."""
    codes = [method.__code__ for method in vars(kind).values() if hasattr(method, "__code__")]
    return "build" in vars(kind) and not any("NotImplementedError" in c.co_names for c in codes)


def _shipped(kind: type[Brick]) -> list[type[Brick]]:
    """coosca's own classes that derive from `kind`."""
    direct = [each for each in kind.__subclasses__() if each.__module__.startswith("coosca.")]
    return [found for each in direct for found in (each, *_shipped(each))]
