"""Remembers what the skipped part of a program does to users' devices and units."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Generic, NamedTuple, TypeVar

from coosca.core import Brick
from coosca.core.model import Memory
from coosca.errors import CooscaError
from coosca.isa import Instruction
from coosca.system import Device

MOST_ENTRIES = 500_000
"""For each device or unit."""
DMA_BYTES_IN_AN_ENTRY = 512

_PLAIN = (int, float, bytes, bytearray, tuple, list, set, dict, deque)
_KEPT_BY_BASE_CLASSES = ("model_csrs", "_model_immediate")

Entry = TypeVar("Entry")


class Transfer(NamedTuple):
    """Memory that a model read, or wrote if there is no `data`."""

    address: int
    size: int
    data: bytes | None


class Access(NamedTuple):
    offset: int
    size: int
    is_write: bool
    value: int
    transfers: tuple[Transfer, ...]


class Execution(NamedTuple):
    order: int
    instruction: Instruction
    word: int
    sources: tuple[int, ...]
    transfers: tuple[Transfer, ...]


class CsrWrite(NamedTuple):
    order: int
    number: int
    value: int


@dataclass
class Log(Generic[Entry]):
    first_use: int
    """How many instructions came before it."""
    entries: list[Entry] = field(default_factory=list)
    weight: int = 0
    plain_state: dict[str, Any] = field(default_factory=dict)
    """A brick's, before its first use."""

    @property
    def is_whole(self) -> bool:
        return self.weight <= MOST_ENTRIES

    def add(self, entry: Entry, weight: int = 1) -> None:
        self.weight += weight
        if self.is_whole:
            self.entries.append(entry)
        else:
            self.entries.clear()


def cannot_move(what: str, why: str, first_use: int, mend: str) -> CooscaError:
    return CooscaError(
        f"The skipped part of the program uses {what}, {why}. Stop before its first use with "
        f"--skip {first_use}, or {mend}."
    )


def plain_state(brick: Brick) -> dict[str, Any]:
    """The attributes in which a model might keep state although it has no `reset_model`."""
    return {
        name: repr(value)
        for name, value in vars(brick).items()
        if name not in _KEPT_BY_BASE_CLASSES and isinstance(value, _PLAIN)
    }


class Journal:
    def __init__(self, instructions_so_far: Callable[[], int]) -> None:
        self.now = instructions_so_far
        self.is_open = True
        self.devices: list[WatchedDevice] = []
        self.bricks: dict[Brick, Log[Execution | CsrWrite]] = {}
        self._order = count()

    def watch(self, device: Device, model: Any) -> "WatchedDevice":
        self.devices.append(WatchedDevice(self, device, model))
        return self.devices[-1]

    def run_model(
        self,
        unit: Brick,
        instruction: Instruction,
        word: int,
        operands: Mapping[str, int],
        memory: Memory,
    ) -> dict[str, int]:
        log = self._log_of(unit) if self.is_open else None
        if not log or not log.is_whole:
            return unit.run_model(instruction, word, operands, memory)
        transfers = []

        def access(address: int, size: int, value: int | None) -> int:
            if value is not None:
                memory.store(address, value, size=size)
                transfers.append(Transfer(address, size, None))
                return value
            value = memory.load(address, size=size)
            transfers.append(Transfer(address, size, value.to_bytes(size, "little")))
            return value

        written = unit.run_model(instruction, word, operands, Memory(unit.label, unit.xlen, access))
        sources = tuple(operands[name] for name in instruction.sources)
        log.add(Execution(next(self._order), instruction, word, sources, tuple(transfers)))
        return written

    def note_csr_write(self, brick: Brick, number: int, value: int) -> None:
        if self.is_open:
            self._log_of(brick).add(CsrWrite(next(self._order), number, value))

    def note_unmodelled_csr(self, name: str) -> None:
        if self.is_open:
            raise cannot_move(
                f"the CSR {name}", "which has no model", self.now(), "put it in `model_csrs`"
            )

    def _log_of(self, brick: Brick) -> Log[Execution | CsrWrite]:
        if brick not in self.bricks:
            self.bricks[brick] = Log(self.now(), plain_state=plain_state(brick))
        return self.bricks[brick]


class WatchedDevice:
    """Stands between the reference and a device's model, which may be None."""

    def __init__(self, journal: Journal, device: Device, model: Any) -> None:
        self.device, self.model, self._journal = device, model, journal
        self.log: Log[Access] | None = None
        """None until it is used."""
        self.dma: Any = None
        self._transfers: list[Transfer] = []
        if model is not None and device.uses_dma:
            model.dma = _WatchedDma(self, self._transfers)

    @property
    def interrupt(self) -> bool:
        return getattr(self.model, "interrupt", False)

    def read(self, offset: int, size: int) -> int:
        self._begin()
        value = self.model.read(offset, size) & (1 << 8 * size) - 1
        self._end(offset, size, False, value)
        return value

    def write(self, offset: int, size: int, value: int) -> None:
        self._begin()
        self.model.write(offset, size, value)
        self._end(offset, size, True, value)

    def _begin(self) -> None:
        self.log = self.log or Log(self._journal.now())
        if self.model is None:
            raise cannot_move(
                f"the device {self.device.name}",
                "which the reference cannot run",
                self.log.first_use,
                f"give {type(self.device).__name__} a `model` method",
            )

    def _end(self, offset: int, size: int, is_write: bool, value: int) -> None:
        assert self.log
        transfers = tuple(self._transfers)
        self._transfers.clear()
        if not hasattr(self.model, "hand_over"):
            weight = 1 + sum(1 + each.size // DMA_BYTES_IN_AN_ENTRY for each in transfers)
            self.log.add(Access(offset, size, is_write, value, transfers), weight)


class _WatchedDma:
    def __init__(self, owner: WatchedDevice, transfers: list[Transfer]) -> None:
        self._owner, self._transfers = owner, transfers

    def read(self, address: int, count: int) -> bytes | None:
        if (data := self._owner.dma.read(address, count)) is not None:
            self._transfers.append(Transfer(address, count, data))
        return data

    def write(self, address: int, data: bytes) -> bool:
        if written := self._owner.dma.write(address, data):
            self._transfers.append(Transfer(address, len(data), None))
        return written
