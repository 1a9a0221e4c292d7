"""A core: a row of stages and a list of bricks. It has no datapath of its own."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, TypeVar

from coosca.bus.region import Region
from coosca.core.brick import Brick
from coosca.core.circuit import CoreCircuit, Pins
from coosca.core.composition import check_bricks, check_csrs, check_essentials
from coosca.core.decode.decoder import Decoder
from coosca.core.encodings import instruction_table
from coosca.core.stages import Commit, MemoryAccess
from coosca.core.unit import Unit
from coosca.errors import DesignError
from coosca.isa import CSR_NAMES, Hart
from coosca.isa.extensions import STANDARD, complete_extensions
from coosca.pipeline import Pipeline, Stage

if TYPE_CHECKING:
    from coosca.isa import Instruction

SomeBrick = TypeVar("SomeBrick", bound=Brick)


class Core:
    """`commit` names the stage where traps are taken and instructions can no longer be undone."""

    def __init__(
        self,
        *,
        xlen: int,
        stages: Sequence[Stage],
        bricks: Iterable[Brick],
        commit: type[Stage] = MemoryAccess,
    ) -> None:
        if xlen not in (32, 64):
            raise DesignError(f"xlen is {xlen!r}, but a core has 32-bit or 64-bit registers.")
        self.xlen = xlen
        self.stages = list(stages)
        self.bricks = list(bricks)
        self._commit = commit
        check_bricks(self.stages, self.bricks)
        self.instructions: dict[Instruction, Brick] = instruction_table(self.bricks, xlen)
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
        """This core with more bricks. Each pushes out those that it cannot be beside:
        the member of its family, or the brick with the very same instructions."""
        kept = [old for old in self.bricks if not any(_replaces(new, old) for new in bricks)]
        return self._rebuilt([*kept, *bricks])

    def without(self, *kinds: type[Brick]) -> "Core":
        """This core without the bricks of these classes."""
        for kind in kinds:
            if not isinstance(kind, type):
                raise DesignError(f"without({kind!r}) needs a brick's class, with no quotes or ().")
            if not self.all(kind):
                raise DesignError(f"The core has no {kind.__name__} to take out.")
        return self._rebuilt([brick for brick in self.bricks if not isinstance(brick, kinds)])

    def with_stages(self, *stages: Stage) -> "Core":
        """This core's bricks on another row of stages."""
        return Core(xlen=self.xlen, stages=stages, bricks=self.bricks, commit=self._commit)

    def circuit(
        self, *, regions: Sequence[Region], reset_address: int, simulation: bool = False
    ) -> CoreCircuit:
        """Fresh hardware for this core, which may use the addresses in `regions`."""
        self.regions, self.reset_address = regions, reset_address
        return CoreCircuit(self, simulation=simulation)

    # What bricks ask of their core.

    def all(self, kind: type[SomeBrick]) -> list[SomeBrick]:
        """The bricks of a class."""
        found = [brick for brick in self.bricks if isinstance(brick, kind)]
        return sorted(found, key=lambda brick: brick.name)

    def find(self, kind: type[SomeBrick]) -> SomeBrick | None:
        """The brick of a class, if the core has one."""
        return next(iter(self.all(kind)), None)

    def __getitem__(self, kind: type[SomeBrick]) -> SomeBrick:
        """The brick of a class, which the core must have."""
        if brick := self.find(kind):
            return brick
        asker = self.pipeline.author.label
        raise DesignError(f"{asker} needs a {kind.__name__} brick. Add one to the core.")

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
            self.stage(Commit)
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
        )
        for brick in self.all(Brick):
            hart = brick.describe(hart)
        return hart

    def _rebuilt(self, bricks: Sequence[Brick]) -> "Core":
        stages = [copy(stage) for stage in self.stages]
        return Core(xlen=self.xlen, stages=stages, bricks=bricks, commit=self._commit)


def _replaces(new: Brick, old: Brick) -> bool:
    if not isinstance(new, Brick):
        return False  # check_bricks will explain
    families = [kind for kind in type(new).__mro__ if vars(kind).get("one_per_core")]
    listed = isinstance(new.instructions, Sequence) and bool(new.instructions)
    same_job = listed and set(new.instructions) == set(old.instructions)
    return same_job or type(new) is type(old) or isinstance(old, tuple(families))
