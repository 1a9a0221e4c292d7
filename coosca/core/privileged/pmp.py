"""Physical memory protection (privileged specification, 3.7)."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, ValueLike
from amaranth.lib import data, enum
from amaranth.utils import exact_log2

from coosca.bus import ADDRESS_BITS
from coosca.core.brick import Brick
from coosca.core.fetch.port import FetchPort
from coosca.core.fields import ACCESS, FETCH_ADDRESS, PHYSICAL_ADDRESS, UPPER_WORD_REFUSED
from coosca.core.memory.access import access_fault
from coosca.core.memory.port import DataPort, LentCheck
from coosca.core.options import power_of_two
from coosca.core.privileged.machine import MachineMode
from coosca.core.stages import Fetch, MemoryAccess
from coosca.errors import DesignError
from coosca.isa import CSR, Hart, Mode

_WORD = 4  # pmpaddr counts these, and they are the finest grain


class Matching(enum.Enum):
    OFF = 0
    TOR = 1
    NA4 = 2
    NAPOT = 3


_CONFIG = data.StructLayout({"r": 1, "w": 1, "x": 1, "matching": Matching, "zero": 2, "locked": 1})


class _Entry:
    def __init__(self, pmp: "Pmp", n: int) -> None:
        self.config = Signal(_CONFIG, name=f"pmp{n}cfg")
        # The number of a granule, and below it the bit that marks a NAPOT region of more than one.
        self.stored = Signal(ADDRESS_BITS - pmp.grain_bits + 1, name=f"pmpaddr{n}")
        self.granule = self.stored[1:]
        self.ignored = Signal(len(self.granule), name=f"pmp{n}_ignored")  # its bits, for NAPOT

        napot = self.config.matching == Matching.NAPOT
        if pmp.grain == _WORD:
            shown = self.granule
        else:
            shown = Cat(napot.replicate(pmp.grain_bits - 3), self.stored[0] & napot, self.granule)
        per_csr = pmp.xlen // 8
        number = CSR.PMPCFG0 + n // per_csr * (pmp.xlen // 32)
        self.config_csr = pmp.csr_view(number, self.config, f"pmp{n}cfg", at=n % per_csr * 8)
        self.address_csr = pmp.csr_view(CSR.PMPADDR0 + n, shown)


class Pmp(Brick):
    """Physical memory protection, with `entries` regions, each a multiple of `grain` bytes.

    A finer grain makes every comparator wider. A checker is large, so the one for loads and stores
    is `lent` to the page walker.
    """

    sees_every_lane = True
    one_per_core = True
    needs = (MachineMode,)

    def __init__(self, *, entries: int = 8, grain: int = 4096) -> None:
        if not 1 <= entries <= 64:
            raise DesignError(f"Pmp cannot have entries={entries}; it must be 1 to 64.")
        self.entries = entries
        self.grain = power_of_two(self, "grain", grain, least=_WORD, most=4096)
        self.grain_bits = exact_log2(grain)

    def declare(self) -> None:
        self._entries = [_Entry(self, n) for n in range(self.entries)]
        configs = range(CSR.PMPCFG0, CSR.PMPADDR0, self.xlen // 32)
        self.csr_view([*configs, *range(CSR.PMPADDR0, CSR.PMPADDR0 + 64)], Const(0, 0), "pmp")
        self.lent: Any = LentCheck.create(path=("lent",))
        self.core[FetchPort].await_check()
        self.core[DataPort].await_check(guard=self)

    def describe(self, hart: Hart) -> Hart:
        return replace(hart, pmp_entries=self.entries, pmp_grain=self.grain)

    def build(self, m: Module) -> None:
        self._write_entries(m)
        machine, port = self.core[MachineMode], self.core[FetchPort]
        port.require_aligner(self)
        self._check_fetch(m, port, machine.mode)

        stage = self.core.stage(MemoryAccess)
        address = Mux(self.lent.valid, self.lent.address, stage.outgoing(PHYSICAL_ADDRESS))
        mode = Mux(self.lent.valid, Mode.SUPERVISOR, machine.data_mode)
        rights = self.rights(m, address, mode, self.lent.valid | (stage[ACCESS].size == 3))
        m.d.comb += [self.lent.r.eq(rights.r), self.lent.w.eq(rights.w)]
        with m.If(self.lent.valid & (stage[ACCESS].read | stage[ACCESS].write)):
            m.d.comb += stage.stall("pmp busy")
        with m.If(stage[ACCESS].read & ~rights.r | stage[ACCESS].write & ~rights.w):
            access_fault(self, m, stage)

    def rights(self, m: Module, address: Value, mode: Any, doubleword: ValueLike = 0) -> Any:
        """Whether `mode` may read (`r`), write (`w`) and execute (`x`) at an aligned `address`."""
        granule = address[self.grain_bits : ADDRESS_BITS]
        if self.grain != _WORD:
            return self._granted(
                m, [(each, each) for each in self._matching_granules(granule)], mode
            )
        ends = self._matching_words(granule, Value.cast(doubleword))
        return self._granted(m, [(first | last, first & last) for first, last in ends], mode)

    def _check_fetch(self, m: Module, port: FetchPort, mode: Value) -> None:
        fetch = self.core.stage(Fetch)
        address = fetch.outgoing(FETCH_ADDRESS)
        if port.block_bytes <= self.grain:
            rights = self.rights(m, address, mode)
        else:  # Each word of the block has rights of its own.
            ends = zip(*self._matching_words(address[2:ADDRESS_BITS], Const(1)), strict=True)
            rights, upper = (self._granted(m, [(e, e) for e in end], mode) for end in ends)
            m.d.comb += fetch.amend(UPPER_WORD_REFUSED, ~upper.x)
        with m.If(~rights.x):
            port.fault(m)

    def _granted(self, m: Module, matches: list[tuple[Value, Value]], mode: Any) -> Any:
        """`matches` tells whether each entry holds some bytes of an access, and whether all."""
        in_machine = Value.cast(mode) == Mode.MACHINE
        rights = Signal(data.StructLayout({"r": 1, "w": 1, "x": 1}))
        m.d.comb += rights.eq(in_machine.replicate(3))
        for entry, (some_bytes, all_bytes) in zip(self._entries[::-1], matches[::-1], strict=True):
            config = entry.config
            with m.If((config.matching != Matching.OFF) & some_bytes):
                exempt = (in_machine & ~config.locked).replicate(3)
                granted = Cat(config.r, config.w, config.x) | exempt
                # An entry that holds only a part of an access refuses it, whatever its bits say.
                m.d.comb += rights.eq(
                    granted if all_bytes is some_bytes else Mux(all_bytes, granted, 0)
                )
        return rights

    def _matching_granules(self, granule: Value) -> Iterator[Value]:
        """For each entry, whether it holds `granule`."""
        below = [granule < entry.granule for entry in self._entries]
        for n, entry in enumerate(self._entries):
            in_block = (granule ^ entry.granule) & ~entry.ignored == 0
            yield Mux(entry.config.matching == Matching.NAPOT, in_block, _in_range(below, n))

    def _matching_words(self, word: Value, doubleword: Value) -> Iterator[tuple[Value, Value]]:
        """For each entry, whether it holds the first word of an access, and whether the last. At
        the finest grain, a region can end inside a doubleword."""
        first_below, last_below, in_block = [], [], []
        for entry in self._entries:
            napot, odd = entry.config.matching == Matching.NAPOT, entry.granule[0]
            near = ((word ^ entry.granule) & ~Mux(napot, entry.ignored, 0))[1:] == 0
            ends = (odd == word[0], odd == word[0] | doubleword)
            in_block.append([near & (napot | end) for end in ends])
            first_below.append(word < entry.granule)
            # This may be wrong inside a NAPOT region, but that then outranks the entry above it.
            last_below.append(first_below[-1] & ~in_block[-1][1])
        for n, entry in enumerate(self._entries):
            is_tor = entry.config.matching == Matching.TOR
            first, last = (
                Mux(is_tor, _in_range(below, n), inside)
                for below, inside in zip((first_below, last_below), in_block[n], strict=True)
            )
            yield first, last

    def _write_entries(self, m: Module) -> None:
        written = self._entries[0].address_csr.data
        new_address = Cat(1, written) if self.grain == _WORD else written[self.grain_bits - 3 :]
        trailing_ones = Cat(new_address[: n + 1].all() for n in range(len(new_address)))
        for n, entry in enumerate(self._entries):
            new = _CONFIG(entry.config_csr.data)
            with m.If(entry.config_csr.written & ~entry.config.locked):
                m.d.sync += [entry.config.eq(new), entry.config.zero.eq(0)]
                m.d.sync += entry.config.w.eq(new.w & new.r)
                if self.grain != _WORD:
                    with m.If(new.matching == Matching.NA4):
                        m.d.sync += entry.config.matching.eq(Matching.NAPOT)

            # A locked TOR entry locks its lower bound too.
            locked = entry.config.locked
            for above in self._entries[n + 1 : n + 2]:
                locked |= above.config.locked & (above.config.matching == Matching.TOR)
            with m.If(entry.address_csr.written & ~locked):
                m.d.sync += [entry.stored.eq(new_address), entry.ignored.eq(trailing_ones)]


def _in_range(below: list[Value], n: int) -> Value:
    """Whether an address is in entry `n` taken as TOR, given which entries' bounds it is below."""
    return below[n] & (~below[n - 1] if n else 1)
