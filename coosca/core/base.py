"""What a SoC, a simulator and the checkers need of any core, however it is made."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from coosca.bus.region import Region
from coosca.errors import DesignError
from coosca.isa import Hart, Instruction
from coosca.netlist.sources import Source

if TYPE_CHECKING:
    from coosca.core.brick import Brick
    from coosca.core.core import Core
    from coosca.pipeline import Stage

SomeBrick = TypeVar("SomeBrick", bound="Brick")


class BaseCore(ABC):
    """`Core` is made of bricks, and `ForeignCore` wraps hardware that was written elsewhere."""

    xlen: int
    hart: Hart
    instructions: Mapping[Instruction, Any]
    """Each instruction that it has, and the brick that executes it, if one does."""
    bricks: Sequence["Brick"] = ()
    stages: Sequence["Stage"] = ()
    sources: Sequence[Source] = ()
    """Its own Verilog, apart from that of its bricks."""
    starts_at: int | None = None
    """Its reset address, if the SoC cannot choose that."""

    @abstractmethod
    def circuit(
        self, *, regions: Sequence[Region], reset_address: int, simulation: bool = False
    ) -> Any:
        """Fresh hardware with the members of `Pins`, which may use the addresses in `regions`."""

    def devices_to_add(self, listed: Sequence[Any]) -> list[Any]:
        """The devices that it needs beside those that a SoC lists."""
        return []

    def of_bricks(self, purpose: str) -> "Core":
        """This core, if it is made of bricks. If not, an error says that `purpose` needs them."""
        raise DesignError(
            f"{purpose} needs a core that is made of coosca's bricks, and {self} is not. "
            "docs/own-core.md lists what works on it."
        )

    def with_bricks(self, *bricks: "Brick") -> "Core":
        return self.of_bricks("with_bricks").with_bricks(*bricks)

    def without(self, *kinds: type["Brick"]) -> "Core":
        return self.of_bricks("without").without(*kinds)

    def with_stages(
        self, *stages: "Stage", commit: type["Stage"] | None = None, bricks: Sequence["Brick"] = ()
    ) -> "Core":
        return self.of_bricks("with_stages").with_stages(*stages, commit=commit, bricks=bricks)

    def __getitem__(self, kind: type[SomeBrick]) -> SomeBrick:
        return self.of_bricks(f"core[{kind.__name__}]")[kind]

    def all(self, kind: type[SomeBrick]) -> list[SomeBrick]:
        """The bricks of a class."""
        found = [brick for brick in self.bricks if isinstance(brick, kind)]
        return sorted(found, key=lambda brick: brick.name)

    def find(self, kind: type[SomeBrick]) -> SomeBrick | None:
        """The brick of a class, if the core has one."""
        return next(iter(self.all(kind)), None)
