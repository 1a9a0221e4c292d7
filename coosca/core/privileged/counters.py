"""Zicntr, and the performance counters."""

from dataclasses import replace

from amaranth import Cat, Const, Module, Signal, Value

from coosca.core.brick import Brick
from coosca.core.csr import Csr
from coosca.core.fields import HOSTED, TRAPPED
from coosca.core.privileged.machine import MachineMode
from coosca.errors import DesignError
from coosca.isa import CSR, CSR_NAMES, Hart
from coosca.isa.events import EVENT_BITS, STANDARD_EVENTS, event_number
from coosca.isa.privileged import UPPER_HALF
from coosca.pipeline import any_of, snake_case

_CYCLE, _TIME, _INSTRET, _FIRST_EVENT, _SLOTS = 0, 1, 2, 3, 32


class Counters(Brick):
    """Counts cycles and instructions. Each of `events` more counters counts the event whose
    number is in its mhpmevent. `coosca show` lists the numbers."""

    sees_every_lane = True
    one_per_core = True
    needs = (MachineMode,)
    concludes_last = True

    def __init__(self, *, events: int = 0) -> None:
        if not 0 <= events <= _SLOTS - _FIRST_EVENT:
            raise DesignError(f"Counters cannot have events={events}; there is room for 0 to 29.")
        self.events = events

    def declare(self) -> None:
        used = range(_FIRST_EVENT, _FIRST_EVENT + self.events)
        self._counters = {slot: self._counter(slot) for slot in (_CYCLE, _INSTRET, *used)}
        self._selectors = {
            slot: self.csr(CSR.MCOUNTINHIBIT + slot, width=EVENT_BITS) for slot in used
        }
        self._inhibit = self.csr(CSR.MCOUNTINHIBIT, width=used.stop, mask=~(1 << _TIME))
        self._halves([CSR.TIME], self.core.pins.time)
        unused = range(used.stop, _SLOTS)
        if unused:
            firsts = [CSR.MCYCLE, CSR.CYCLE]
            firsts += [CSR.MCYCLEH, CSR.CYCLEH] if self.xlen == 32 else []
            numbers = [first + slot for first in [*firsts, CSR.MCOUNTINHIBIT] for slot in unused]
            self.csr_view(numbers, Const(0, 0), "unused_counter")

    def describe(self, hart: Hart) -> Hart:
        return replace(hart, extensions=hart.extensions | {"zicntr"}, event_counters=self.events)

    def build(self, m: Module) -> None:
        commit = self.core.commit
        self._count(m, _CYCLE, ~self.core[MachineMode].halted + self.core.pins.skipped_cycles)
        retires = commit.leaving & ~commit.outgoing(TRAPPED) & ~commit[HOSTED]
        self._count(m, _INSTRET, sum((lane.leaving for lane in commit.lanes[1:]), retires))

    def conclude(self, m: Module) -> None:
        if not self.events:
            return
        # Some events are known late in the cycle, so all are counted in the next.
        happened = {}
        for number, wires in self._numbered_events().items():
            happened[number] = Signal(name=f"event_{number}_happened")
            m.d.sync += happened[number].eq(any_of(wires) & ~self.core[MachineMode].halted)
        bits = len(STANDARD_EVENTS).bit_length()
        standard = Cat(happened.get(number, Const(0)) for number in range(1 << bits))
        for slot, selector in self._selectors.items():
            chosen = [standard.bit_select(selector[:bits], 1) & ~selector[bits:].any()]
            chosen += [wire & (selector == n) for n, wire in happened.items() if n >> bits]
            self._count(m, slot, any_of(chosen))

    def _numbered_events(self) -> dict[int, list[Value]]:
        """The probes of a simulation are left out, as an exported core has none."""
        ours = {brick.name for brick in self.core.bricks}
        wires: dict[int, list[Value]] = {}
        names: dict[int, str] = {}
        for event in self.core.pipeline.events:
            if event.brick in ours:
                number = event_number(event.name)
                if snake_case(names.setdefault(number, event.name)) != snake_case(event.name):
                    raise DesignError(
                        f"The events {names[number]!r} and {event.name!r} of {event.brick} happen "
                        f"to have one number, {number}. Rename one."
                    )
                wires.setdefault(number, []).append(event.happens)
        return wires

    def _counter(self, slot: int) -> tuple[Signal, list[Csr]]:
        value = Signal(64, name=CSR_NAMES[CSR.MCYCLE + slot])
        return value, self._halves([CSR.MCYCLE + slot, CSR.CYCLE + slot], value)

    def _halves(self, numbers: list[int], value: Value) -> list[Csr]:
        return [
            self.csr_view(
                [n + half * UPPER_HALF for n in numbers], value.word_select(half, self.xlen)
            )
            for half in range(64 // self.xlen)
        ]

    def _count(self, m: Module, slot: int, amount: Value) -> None:
        value, halves = self._counters[slot]
        # A single event only enables the register, so the adder need not wait for it.
        counts, step = (amount, Const(1)) if len(amount) == 1 else (Const(1), amount)
        with m.If(counts & ~self._inhibit[slot] & ~Cat(half.written for half in halves).any()):
            m.d.sync += value.eq(value + step)
        for half in halves:
            with m.If(half.written):
                m.d.sync += half.value.eq(half.data)
