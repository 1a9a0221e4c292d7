"""The base class of every feature of a core."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from amaranth import Cat, Module, Shape, Signal, Value, ValueLike
from amaranth.lib import wiring

from coosca.core.banks import INTEGERS, Bank
from coosca.core.csr import Csr
from coosca.core.fields import (
    FOLLOWING_PC,
    RD,
    TRAP_CAUSE,
    TRAP_VALUE,
    TRAPPED,
    Destination,
    Operand,
)
from coosca.core.model import Memory
from coosca.core.place import Place
from coosca.core.ranks import Rank, TrapRank
from coosca.core.stages import Execute
from coosca.errors import DesignError
from coosca.isa import CSR_NAMES, Cause, Hart, Instruction
from coosca.isa.extensions import at_width
from coosca.pipeline import Lane, Stage, snake_case

if TYPE_CHECKING:
    from coosca.core.core import Core


class Brick:
    """One feature of a core. It declares what it has, then builds its hardware.

    The order of the bricks in a core never matters: all declare, then all build, then all merge,
    and then all conclude.
    """

    instructions: Sequence[Instruction] = ()
    """The instructions that it executes."""
    needs: Sequence[type["Brick"]] = ()
    """The classes of the bricks that it cannot work without."""
    sources: Sequence[str | Path] = ()
    """The Verilog or SystemVerilog files of its `Instance`s, beside the file of its class."""
    one_per_core = False
    """Set by a family's base class when two members cannot share a core."""
    helps: type["Brick"] | None = None
    """The class of the brick that it only serves. When that is pushed out, so is this one."""
    bank: Bank = INTEGERS
    """The registers that it keeps or guards, or that its instructions use beside the integers."""
    lanes: Sequence[int] = (0,)
    """The lanes in which it executes its instructions."""
    sees_every_lane = False
    """It works rightly when the stages have two lanes."""
    commit_after: type[Stage] | None = None
    """A stage in which it may still stop an instruction, so that a later one must commit."""
    has_few_late_results = False
    """Its lane in the scoreboard may borrow the last stage's way into the integer registers."""
    concludes_last = False
    """Other bricks may still add to it as they conclude."""
    core: "Core"
    place: Place | None = None
    """Where a user's brick is defined."""

    def __init_subclass__(cls) -> None:
        definer, shipped = sys._getframe(1), cls.__module__.startswith("coosca.")
        cls.place = None if shipped else Place(definer.f_code.co_filename, definer.f_lineno)

    def declare(self) -> None:
        """Make CSRs, and the signals that other bricks use. Other bricks may not be ready yet."""

    def declare_pins(self) -> dict[str, wiring.Member]:
        """Wires to the world outside, such as `{"led": Out(1)}`. `build` finds them in
        `self.pins`, and they become ports of the exported core and SoC."""
        return {}

    def describe(self, hart: Hart) -> Hart:
        """Add what software can see of this brick, beyond its instructions and CSRs."""
        return hart

    def build(self, m: Module) -> None:
        """Add this brick's hardware to `m`, a module of its own."""

    def merge(self, m: Module) -> None:
        """Gather what other bricks contributed to this one as they built."""

    def conclude(self, m: Module) -> None:
        """Build what other bricks asked of this one, as they built or merged."""

    def operand_stage(self, instruction: Instruction, operand: Operand) -> type[Stage]:
        """The stage in which `instruction` must have this operand."""
        return Execute

    def attach(self, core: "Core") -> None:
        """Start afresh as a part of `core`."""
        self.core = core
        self.xlen = core.xlen
        self.instructions_here = at_width(self.instructions, core.xlen)
        self.csrs: list[Csr] = []
        self._stored_csrs: list[tuple[Csr, int]] = []
        self.pins: Any = wiring.Signature(self.declare_pins()).create(path=())

    @property
    def name(self) -> str:
        """Its name in waves, Verilog and reports."""
        return snake_case(type(self).__name__)

    @property
    def label(self) -> str:
        """How errors refer to it: a user's brick comes with its file and line."""
        return type(self).__name__ + (f" ({self.place})" if self.place else "")

    def label_near(self, pattern: str) -> str:
        """As `label`, with the line that matches a regular expression."""
        return type(self).__name__ + (f" ({self.place.near(pattern)})" if self.place else "")

    # Declaring.

    def csr(
        self,
        numbers: int | Iterable[int],
        name: str | None = None,
        *,
        at: int = 0,
        width: int | None = None,
        init: int = 0,
        mask: int = -1,
    ) -> Signal:
        """A register that software reads and writes. Bits outside `mask` are written as zero."""
        numbers = self._csr_numbers(numbers)
        name = name or _csr_name(numbers[0])
        register = Signal(width or self.xlen - at, name=name, init=init)
        self._stored_csrs.append((self.csr_view(numbers, register, name, at=at), mask))
        return register

    def csr_view(
        self,
        numbers: int | Iterable[int],
        value: ValueLike,
        name: str | None = None,
        *,
        at: int = 0,
    ) -> Csr:
        """Bits of a CSR that read as `value`. Writes do nothing, unless the brick acts on them."""
        numbers = self._csr_numbers(numbers)
        self.csrs.append(Csr(numbers, value, at, name or _csr_name(numbers[0])))
        return self.csrs[-1]

    def _csr_numbers(self, numbers: int | Iterable[int]) -> list[int]:
        # Any later, and the CSR file might have been built without it.
        if not (hasattr(self, "core") and self.core.declaring):
            raise DesignError(f"{self.label} must make its CSRs in its declare(self) method.")
        if isinstance(numbers, str):
            raise DesignError(f"{self.label} gives a CSR's name first. Start with its number.")
        return [numbers] if isinstance(numbers, int) else list(numbers)

    # Building.

    def build_csrs(self, m: Module) -> None:
        """Let software write the registers made by `csr`."""
        for csr, mask in self._stored_csrs:
            with m.If(csr.written):
                m.d.sync += csr.value.eq(csr.data & (mask & (1 << len(csr.data)) - 1))

    def count(self, event: str, lane: Lane | None = None) -> Signal:
        """A wire to raise in each cycle in which `event` happens. Each `lane` has its own."""
        return self.core.pipeline.event(event, lane=lane if lane and lane.number else None)

    def holds(self, stage: Lane, *instructions: Instruction) -> Value:
        """Whether `stage` has one of `instructions` (by default, this brick's), untrapped."""
        flag = self.core.decoder.flag(instructions or self.instructions_here)
        return stage.valid & stage[flag] & ~stage[TRAPPED]

    def commits(self, *instructions: Instruction) -> Value:
        """Whether one of `instructions` (by default, this brick's) takes effect in this cycle."""
        commit = self.core.commit
        return self.holds(commit, *instructions) & commit.leaving & ~commit.outgoing(TRAPPED)

    def give_result(self, m: Module, stage: Lane, result: ValueLike, to: Destination = RD) -> None:
        """Give the instruction in `stage` its result, cut or extended by its sign to fit."""
        result, width = Value.cast(result), Shape.cast(to.value.shape(self.xlen)).width
        m.d.comb += stage.amend(to.value, result[:width] if len(result) > width else result)
        m.d.comb += stage.amend(to.executed, 1)

    def trap(
        self,
        m: Module,
        stage: Lane,
        cause: Cause,
        value: ValueLike = 0,
        *,
        rank: int | None = None,
    ) -> None:
        """Raise an exception on the instruction in `stage`, unless it has one already."""
        rank = TrapRank.of(cause) if rank is None else rank
        self.raise_trap(m, stage, int(cause), value, rank)

    def raise_trap(
        self, m: Module, stage: Lane, cause: ValueLike, value: ValueLike, rank: int
    ) -> None:
        """As `trap`, for a cause that hardware computes."""
        with m.If(~stage[TRAPPED]):
            m.d.comb += stage.amend(TRAPPED, 1)
            m.d.comb += stage.amend(TRAP_CAUSE, cause, rank=rank)
            m.d.comb += stage.amend(TRAP_VALUE, Cat(value)[: self.xlen], rank=rank)

    def refuse(self, m: Module, stage: Lane) -> None:
        """Make the instruction in `stage` illegal."""
        self.trap(m, stage, Cause.ILLEGAL_INSTRUCTION)

    def refetch(self, m: Module, reason: str) -> None:
        """Start the instructions after the committing one again, so they see what it changed."""
        commit = self.core.commit
        m.d.comb += commit.redirect(commit[FOLLOWING_PC], reason, rank=Rank.COMMITTED)

    # The Python model's copy of the brick's state, for the reference simulator.

    def reset_model(self) -> None:
        """Put the model in its reset state. `model_csrs` maps each custom CSR to its value."""
        self.model_csrs: dict[int, int] = {}
        for csr, _ in self._stored_csrs:
            for number in csr.numbers:
                self.model_csrs[number] = self.model_csrs.get(number, 0) | csr.value.init << csr.at

    def write_model_csr(self, number: int, value: int) -> None:
        """Do to the model what software's write does to the hardware."""
        for csr, mask in self._stored_csrs:
            if number in csr.numbers:
                kept = self.model_csrs[number] & ~csr.bits
                self.model_csrs[number] = kept | value & mask << csr.at & csr.bits

    def run_model(
        self, instruction: Instruction, word: int, operands: Mapping[str, int], memory: Memory
    ) -> dict[str, int]:
        """What a custom instruction writes to each of its destinations, given its sources."""
        raise DesignError(
            f"{self.label} has no model of {instruction.name}, so it cannot be checked. "
            "Derive it from Unit and add model(self, rs1, rs2), or run with --no-check."
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


def _csr_name(number: int) -> str:
    return CSR_NAMES.get(number, f"csr_{number:03x}")
