"""The wrapped hardware with its adapters, in the form that a SoC takes a core."""

from typing import TYPE_CHECKING, Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from coosca.bus import ADDRESS_BITS, Bus
from coosca.core.circuit import Pins
from coosca.foreign.direct import Direct, Stepper
from coosca.foreign.rvfi import Rvfi
from coosca.foreign.wires import Wires
from coosca.isa import Interrupt

if TYPE_CHECKING:
    from coosca.foreign.core import ForeignCore

INTERRUPTS = {
    "software": Interrupt.MACHINE_SOFTWARE,
    "timer": Interrupt.MACHINE_TIMER,
    "external": Interrupt.MACHINE_EXTERNAL,
}
_RESET_CYCLES = 16
# A simulator asks every core for these. One with no bricks has nothing to show in them.
_UNSEEN = ["ranks_clash", "events"]
_UNSEEN += [f"stage_{name}" for name in ("valid", "leaving", "flushed", "pc", "tag")]


class WatchPort(wiring.Signature):
    """What the harness sees beside the reports: `Watch` in sim/harness/watch.h."""

    def __init__(self, xlen: int) -> None:
        super().__init__(
            {
                "running": Out(1),  # The core is out of reset, and its clock is about to rise.
                "interrupts": Out(16),  # as in mip
                "operands": Out(2),  # whether it reports the values of rs1 and rs2
                "address": Out(ADDRESS_BITS),
                "mask": Out(xlen // 8),  # the bytes that it writes to memory in this cycle
                "data": Out(xlen),
            }
        )


class ForeignCircuit(wiring.Component):
    """With `detour`, the first fetch goes there and not to `core.starts_at`, and so on until
    something is fetched from `reset_address`."""

    fetch_straddles = False
    block_stages = 0
    brick_pins: dict[str, Any] = {}
    event_names = ()

    def __init__(self, core: "ForeignCore", *, reset_address: int, detour: int | None) -> None:
        members = dict(Pins(core.xlen).members) | dict.fromkeys(_UNSEEN, Out(1))
        members |= {"watch": Out(WatchPort(core.xlen)), "running": Out(1), "retires": Out(1)}
        super().__init__(members)
        self._core, self._reset_address, self._detour = core, reset_address, detour
        self._module = m = Module()
        self.is_stepped = isinstance(core.data, Direct)

        stepper = Stepper(m, gated=bool(core.sources)) if self.is_stepped else None
        step, between = (stepper.step, stepper.between) if stepper else (None, Const(1))
        reset, awake = self._reset(between)
        wires = core.hardware.place(m, reset, step)
        m.d.comb += self.running.eq(awake if step is None else awake & step)

        named = (core.fetch, self.fetch), (core.data, self.data)
        ports: Any = [(port, self._guarded(bus, awake)) for port, bus in named if port]
        if stepper:
            stepper.serve(wires, ports, awake)
        else:
            for port, bus in ports:
                port.connect(m, wires, bus)
        self._interrupt(wires, between)
        self._report(Rvfi(wires, core.rvfi, core.xlen))
        wires.tie(core.tie)

    def elaborate(self, platform: Any) -> Module:
        return self._module

    def _reset(self, between: Value) -> tuple[Signal, Value]:
        """Some cores need a long reset. It starts low, so that one of either polarity sees an
        edge. Gives it, and whether it is over."""
        m = self._module
        left = Signal(range(_RESET_CYCLES + 1), init=_RESET_CYCLES)
        reset = Signal(name="core_reset", reset_less=True)
        with m.If(left != 0):
            m.d.sync += [left.eq(left - between), reset.eq(1)]
        with m.Elif(between):
            m.d.sync += reset.eq(0)
        return reset, (left == 0) & ~reset

    def _guarded(self, bus: Any, awake: Value) -> Any:
        """A way onto `bus` that takes the detour. A handshake cannot begin during reset."""
        m, start = self._module, self._core.starts_at
        own: Any = Bus(self._core.xlen).create(path=("port",))
        wiring.connect(m, own, wiring.flipped(bus))
        if not self.is_stepped:
            m.d.comb += [bus.valid.eq(own.valid & awake), own.ready.eq(bus.ready & awake)]
        if self._detour is not None:
            arrived = Signal()
            with m.If(awake & bus.valid & (own.address[3:] == self._reset_address >> 3)):
                m.d.sync += arrived.eq(1)
            with m.If(~arrived & (own.address[3:] == start >> 3) & self._fetches_on(bus)):
                m.d.comb += bus.address[3:].eq(self._detour >> 3)
        return own

    def _fetches_on(self, bus: Any) -> bool:
        return bus is self.fetch or not self._core.fetch

    def _interrupt(self, wires: Wires, between: Value) -> None:
        m = self._module
        for kind, wire in self._core.interrupts.items():
            line = self.watch.interrupts[INTERRUPTS[kind]]
            with m.If(between):
                m.d.sync += line.eq(getattr(self, f"{kind}_interrupt"))
            wires.drive(wire, f"the {kind} interrupt", line)

    def _report(self, rvfi: Rvfi) -> None:
        m, watch, hart = self._module, self.watch, self._core.hart
        if "zicsr" in hart.extensions:
            rvfi.require("trap", "an instruction that traps, which Zicsr in its ISA calls for")
        m.d.comb += [getattr(self.retire, n).eq(v) for n, v in rvfi.report(self.running).items()]
        m.d.comb += self.retires.eq(self.retire.valid & ~self.retire.trap)

        bus = self.data
        writes, store = bus.valid & bus.ready & bus.write, (bus.address, bus.mask, bus.write_data)
        if self._core.choices.write_back_cache:
            writes, store = self.retires, rvfi.store()
        m.d.comb += [
            watch.running.eq(self.running),
            watch.operands.eq(Cat(Const(rvfi.has(f"rs{n}_rdata"), 1) for n in (1, 2))),
            watch.address.eq(store[0]),
            watch.mask.eq(Mux(writes, store[1], 0)),
            watch.data.eq(store[2]),
        ]
