"""The random choices that every kind of piece makes: registers, constants, addresses."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import TypeVar

from coosca.isa import REGISTER_NAMES, Instruction
from coosca.isa.extensions import EXTENSIONS, STANDARD, at_width
from coosca.system import SoC
from coosca.verify.random.float_registers import FloatRegisters
from coosca.verify.random.layout import GIGAPAGE, PAGE, POINTER_OFFSETS, VIEW, Layout
from coosca.verify.random.program import Piece

T = TypeVar("T")
SHORT_REGISTERS = REGISTER_NAMES[8:16]
"""Those that every compressed instruction can name."""
LINK_REGISTERS = ("ra", "t0")
HIGH_VIEW = 0xFFFF_FFFF_0000_0000
_DEEPEST_NESTING = 4


class Choices:
    """One program's dice, and what it has settled so far."""

    def __init__(self, soc: SoC, seed: str, *, portable: bool) -> None:
        self.random, platform = Random(seed), soc.platform
        self.platform, self.hart, self.layout = platform, platform.hart, Layout.of(platform)
        self.units = soc.core.instructions
        self.portable = portable
        """Keep to what Spike does in the same way: no devices, timing or open choices."""
        self.xlen = self.hart.xlen
        self.load, self.store = ("ld", "sd") if self.xlen == 64 else ("lw", "sw")
        self.compressed = self.has("c")
        self.traps = self.has("zicsr")
        self.supervisor = "s" in self.hart.modes
        self.supervisor_timer = self.has("sstc") and self.device("clint") is not None
        roomy = self.layout.roomy
        self.paging = bool(self.hart.paging) and roomy and self.layout.base == 2 * GIGAPAGE
        self.protects = roomy and self.hart.pmp_entries > 1
        self.implemented = [each for each in STANDARD if each in soc.core.instructions]
        whole = (each for name in EXTENSIONS if self.has(name) for each in EXTENSIONS[name])
        self.instructions: list[Instruction] = (
            at_width(whole, self.xlen) if portable else self.implemented
        )
        """Spike cannot be given a part of an extension, such as M without division."""

        self._reserve_registers()
        self.recent: deque[str] = deque(["zero"], maxlen=4)
        self.dependence = self.pick((0.3, 0.6, 0.85))
        self.floats = FloatRegisters(f"{seed} f", self.hart.flen, self.dependence)
        self.fault_rate = self.pick((0, 0.01, 0.03, 0.1)) if self.traps else 0
        self.access_faults = self.traps
        if own := self.hart.choices:
            self.access_faults &= own.access_faults
            # An atomic may trap even where other accesses are allowed to be misaligned.
            allowed = own.misaligned == "allow" and not self.has("a")
            defined = allowed or (self.traps and own.misaligned == "trap")
            self.fault_rate = self.pick((0, 0.01, 0.03, 0.1)) if defined else 0
        self.alias_rate = self.pick((0.01, 0.04, 0.15)) if self.paging else 0
        # The same few offsets in many pages fall in the same few sets of a cache.
        self.offsets = self.random.sample(POINTER_OFFSETS, self.pick((1, 2, 4, 64)))
        page_count = min(self.pick((1, 3, 6, 12, 24, 24)), self.layout.arena_pages)
        self.pages = self.random.sample(self.layout.arena, page_count)
        self.spare_bytes = self.layout.body_bytes // 4
        """For gaps that branches jump over."""
        self.nested_piece: Callable[[], Piece] = str
        self._labels = self._depth = 0

    def _reserve_registers(self) -> None:
        """Each program reserves different ones, so that all are tested."""
        self.short_pointer = self.pick(SHORT_REGISTERS)
        others = [r for r in REGISTER_NAMES[2:] if r not in (*SHORT_REGISTERS, *LINK_REGISTERS)]
        self.random.shuffle(others)
        stack = "sp" if self.chance(0.5) else others[-1]
        others.remove(stack)
        self.pointers = (self.short_pointer, stack, others.pop())
        self.counter, self.resume = others.pop(), others.pop()
        self.handler_registers = {"m": (others.pop(), others.pop())}
        if self.supervisor:
            self.handler_registers["s"] = (others.pop(), others.pop())
        short = [r for r in SHORT_REGISTERS if r != self.short_pointer]
        self.free = [*short, *LINK_REGISTERS, *others]
        self.busy = self.random.sample(short, 3) + self.random.sample(self.free, 3)
        self.held: list[str] = []

    def has(self, extension: str) -> bool:
        return extension in self.hart.extensions

    def device(self, name: str) -> int | None:
        region = None if self.portable else self.platform.region(name)
        return region.base if region else None

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.random.random() * len(options))]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def bits(self, count: int) -> int:
        return self.random.getrandbits(count)

    def label(self) -> str:
        self._labels += 1
        return f".L{self._labels}"

    def source(self) -> str:
        """A register to read: most often one that has just been written."""
        if self.chance(self.dependence):
            return self.pick(self.recent)
        return self.pick(self.busy if self.chance(0.6) else REGISTER_NAMES)

    def scratch(self, *besides: str, among: Sequence[str] = ()) -> str:
        """A register that may be overwritten, and is not x0."""
        while True:
            name = self.pick(among or (self.busy if self.chance(0.8) else self.free))
            if name not in besides and name not in self.held and name in self.free:
                self.recent.append(name)
                return name

    def target(self) -> str:
        """A register for a result. A write to x0 must never be forwarded, so that is read next."""
        if self.chance(0.04):
            self.recent.append("zero")
            return "zero"
        return self.scratch()

    def number(self, width: int) -> int:
        """An unsigned number, often at one of the edges where arithmetic goes wrong."""
        kind = self.random.random()
        if kind < 0.3:
            return self.bits(width)
        if kind < 0.5:
            value = self.pick((0, 0, 1, 1, 2, 3, 7, 31, 32, 63, 64))
        elif kind < 0.8:
            place = self.pick((7, 15, 31, 31, 32, width - 1, width - 1, self.bits(6))) % width
            value = (1 << place) + self.pick((-1, 0, 0, 1))
        else:
            value = self.bits(1 + self.bits(6) % width)
        return (-value if self.chance(0.4) else value) % (1 << width)

    def signed(self, width: int) -> int:
        value = self.number(width)
        return value - (value >> width - 1 << width)

    def page(self) -> int:
        """The address of a page of the arena, at times through another mapping."""
        address = self.layout.address(self.pick(self.pages))
        if self.chance(self.alias_rate):
            address += self.pick((HIGH_VIEW, HIGH_VIEW, 2 * VIEW, 2 * VIEW, GIGAPAGE))
        return address

    def pointer(self) -> int:
        return self.page() + self.pick(self.offsets)

    def code_pointer(self) -> int:
        """An entry to the code that returns through `resume`."""
        entries = (2, PAGE - 2, PAGE - 4) if self.compressed else (0, PAGE - 4)
        return self.page() + self.pick(entries)

    def wild_pointer(self, offset: int) -> int:
        """An address that faults, though it differs from a good one in one bit, or not much."""
        inside = self.layout.address(self.pick(self.pages)) + offset
        beyond = self.platform.ram.end + inside % VIEW
        candidates = [0x100, inside - GIGAPAGE, beyond % (1 << self.xlen), (1 << self.xlen) - 1024]
        if self.xlen == 64:
            candidates += [inside | 1 << self.pick((32, 33, 38, 39, 40, 55, 62, 63))] * 4
        regions = self.platform.regions
        return self.pick([a for a in candidates if not any(r.base <= a < r.end for r in regions)])

    @contextmanager
    def holding(self, register: str) -> Iterator[None]:
        """Keeps a register from being overwritten."""
        self.held.append(register)
        yield
        self.held.pop()

    def children(self, most: int) -> tuple[Piece, ...]:
        """Pieces to go inside another. None of them changes the mode."""
        count = self.random.randint(0, most) if self._depth < _DEEPEST_NESTING else 0
        self._depth += 1
        pieces = tuple(self.nested_piece() for _ in range(count))
        self._depth -= 1
        return pieces
