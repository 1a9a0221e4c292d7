"""A core: a row of stages and a list of bricks. It has no datapath of its own."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, TypeVar

from coosca.bus.region import Region
from coosca.core.base import BaseCore
from coosca.core.brick import Brick
from coosca.core.circuit import CoreCircuit, Pins
from coosca.core.composition import (
    check_bricks,
    check_csrs,
    check_essentials,
    check_methods,
    missing_brick,
)
from coosca.core.decode.decoder import Decoder
from coosca.core.deriving import own_copies, remaining
from coosca.core.encodings import instruction_table
from coosca.core.registers import Registers
from coosca.core.stages import Commit, MemoryAccess
from coosca.core.unit import Unit
from coosca.errors import DesignError
from coosca.isa import CSR_NAMES, Hart
from coosca.isa.extensions import STANDARD, complete_extensions
from coosca.pipeline import Pipeline, Stage

if TYPE_CHECKING:
    from coosca.isa import Instruction

SomeBrick = TypeVar("SomeBrick", bound=Brick)


class Core(BaseCore):
    """A row of `stages` and a list of `bricks`, with registers of `xlen` bits.

    `commit` names the stage where traps are taken and instructions can no longer be undone. By
    default that is `MemoryAccess`, or the stage after it if a cache or paging needs that. A brick
    or stage that is in another core already is copied, so that core stays as it is.
    """

    def __init__(
        self,
        *,
        xlen: int,
        stages: Sequence[Stage],
        bricks: Iterable[Brick],
        commit: type[Stage] | None = None,
    ) -> None:
        if xlen not in (32, 64):
            raise DesignError(f"xlen is {xlen!r}, but a core has 32-bit or 64-bit registers.")
        self.xlen, bricks = xlen, list(bricks)
        check_bricks(stages, bricks)
        self.stages = [copy(stage) if hasattr(stage, "lanes") else stage for stage in stages]
        self.bricks = own_copies(bricks)
        self._chosen_commit, self._commit = commit, commit or MemoryAccess
        self.instructions: dict[Instruction, Brick] = instruction_table(self.bricks, xlen)
        self.registers = Registers(self.bricks, self.instructions, xlen)
        check_methods(self.bricks)
        self.check_complete()
        self.declaring = False
        self.regions: Sequence[Region] = ()
        self.reset_address = 0
        self.assemble(self.all(Brick))
        for unit in self.all(Unit):
            unit.working_stages()
        check_csrs(self.bricks, xlen)
        self.hart = self._describe()

    def with_bricks(self, *bricks: Brick) -> "Core":
        """This core with more bricks. Each pushes out the member of its family, or the brick
        with the very same instructions. Bricks that only helped that one go with it."""
        return self._rebuilt([*remaining(self.bricks, bricks), *bricks])

    def without(self, *kinds: type[Brick]) -> "Core":
        """This core without the bricks of these classes, and those that only helped them."""
        for kind in kinds:
            if not isinstance(kind, type):
                raise DesignError(f"without({kind!r}) needs a brick's class, with no quotes or ().")
            if not self.all(kind):
                raise DesignError(f"The core has no {kind.__name__} to take out.")
        return self._rebuilt(remaining([b for b in self.bricks if not isinstance(b, kinds)], ()))

    def with_stages(
        self, *stages: Stage, commit: type[Stage] | None = None, bricks: Sequence[Brick] = ()
    ) -> "Core":
        """This core's bricks on another row of stages, and perhaps with another `commit`.
        `bricks` are added as by `with_bricks`, for those that only fit the new stages."""
        commit, bricks = commit or self._chosen_commit, [*remaining(self.bricks, bricks), *bricks]
        return Core(xlen=self.xlen, stages=stages, bricks=bricks, commit=commit)

    def circuit(
        self, *, regions: Sequence[Region], reset_address: int, simulation: bool = False
    ) -> CoreCircuit:
        """Fresh hardware for this core, which may use the addresses in `regions`."""
        self.regions, self.reset_address = regions, reset_address
        return CoreCircuit(self, simulation=simulation)

    def of_bricks(self, purpose: str) -> "Core":
        return self

    # What bricks ask of their core.

    def __getitem__(self, kind: type[SomeBrick]) -> SomeBrick:
        """The brick of a class, which the core must have."""
        if brick := self.find(kind):
            return brick
        raise missing_brick(kind, self.pipeline.author.label)

    def stage(self, kind: type[Stage], asker: Brick | None = None) -> Stage:
        """The stage of a class."""
        kind = self._commit if kind is Commit else kind
        for stage in self.stages:
            if isinstance(kind, type) and isinstance(stage, kind):
                return stage
        who = asker.label_near(r"\b(at|late)\b.*=") if asker else self.pipeline.author.label
        if not isinstance(kind, type):
            raise DesignError(
                f"{who} names its stage as {kind!r}. Give the class, with no quotes or (), "
                "as in `at = Execute`."
            )
        raise DesignError(
            f"{who} works in the stage {kind.__name__}, but the core has only "
            f"{', '.join(map(repr, self.stages))}. Add that stage, or choose one of those."
        )

    @property
    def commit(self) -> Stage:
        return self.stage(Commit)

    @property
    def lanes(self) -> int:
        """How many instructions it can finish in a cycle."""
        return self.stages[-1].width

    def instructions_in(self, lane: int) -> dict["Instruction", Brick]:
        """Those that can take the lane with this number, and the brick of each."""
        return {each: brick for each, brick in self.instructions.items() if lane in brick.lanes}

    @property
    def decoder(self) -> Decoder:
        return self[Decoder]

    # Putting it together.

    def check_complete(self) -> None:
        check_essentials(self.bricks, self.instructions, self.xlen)

    def assemble(self, bricks: Sequence[Brick]) -> None:
        """Make a fresh pipeline, and let `bricks` declare themselves on it."""
        self.pipeline = Pipeline(self.stages, word_bits=self.xlen)
        self.pins: Any = Pins(self.xlen).create(path=())
        with self.pipeline.building("core", "The core's commit"):
            self._place_commit()
        for brick in bricks:
            brick.attach(self)
        self.declaring = True
        for brick in bricks:
            with self.pipeline.building(brick.name, brick.label):
                brick.declare()
                brick.reset_model()
            if not hasattr(brick, "model_csrs"):
                label = brick.label_near("def reset_model")
                raise DesignError(f"reset_model of {label} must call super().reset_model().")
        self.declaring = False

    def _place_commit(self) -> None:
        for brick in self.all(Brick):
            needed = self.stage(brick.commit_after, brick) if brick.commit_after else None
            if not needed or self.commit.index > needed.index:
                continue
            problem = f"{brick.label} may still stop an instruction in {needed}, so a later stage"
            if needed is self.stages[-1]:
                raise DesignError(
                    f"{problem} must commit, and there is none. First write core.with_stages("
                    "Fetch(), Decode(), Execute(), MemoryAccess(), Writeback())."
                )
            following = self.stages[needed.index + 1]
            if self._chosen_commit:
                raise DesignError(
                    f"{problem} must commit. First write "
                    f"core.with_stages(*core.stages, commit={following})."
                )
            self._commit = type(following)
        self.stage(Commit)

    def _describe(self) -> Hart:
        custom = [each for each in self.instructions if each not in STANDARD]
        custom_csrs = {
            number: csr.name
            for brick in self.all(Brick)
            for csr in brick.csrs
            for number in csr.numbers
            if number not in CSR_NAMES
        }
        hart = Hart(
            self.xlen,
            complete_extensions(self.instructions, self.xlen),
            custom_instructions=tuple(sorted(custom, key=lambda each: each.name)),
            custom_csrs=tuple((custom_csrs[number], number) for number in sorted(custom_csrs)),
            events=tuple(sorted({event.name for event in self.pipeline.events})),
        )
        for brick in self.all(Brick):
            hart = brick.describe(hart)
        return hart

    def _rebuilt(self, bricks: Sequence[Brick]) -> "Core":
        return Core(xlen=self.xlen, stages=self.stages, bricks=bricks, commit=self._chosen_commit)


class PartialCore(Core):
    """Some bricks on some stages, for a bench. One of them must feed the first stage."""

    def check_complete(self) -> None:
        """It may lack what a whole core must have."""
