"""A JTAG test access port on four pins (IEEE 1149.1)."""

import enum
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from coosca.core.debug.dmi import Dmi
from coosca.core.debug.transport import DataRegisters, DebugTransport
from coosca.errors import DesignError

IR_BITS = 5
IDCODE, DTMCS, DMI = 0x01, 0x10, 0x11
_PINS = {"tck": In(1), "tms": In(1, init=1), "tdi": In(1), "tdo": Out(1)}


class State(enum.Enum):
    TEST_LOGIC_RESET = 0
    RUN_TEST_IDLE = 1
    SELECT_DR = 2
    CAPTURE_DR = 3
    SHIFT_DR = 4
    EXIT1_DR = 5
    PAUSE_DR = 6
    EXIT2_DR = 7
    UPDATE_DR = 8
    SELECT_IR = 9
    CAPTURE_IR = 10
    SHIFT_IR = 11
    EXIT1_IR = 12
    PAUSE_IR = 13
    EXIT2_IR = 14
    UPDATE_IR = 15


def _scan_path(side: str, passed_by: State) -> dict[State, tuple[State, State]]:
    steps = ("SELECT", "CAPTURE", "SHIFT", "EXIT1", "PAUSE", "EXIT2", "UPDATE")
    select, capture, shift, exit1, pause, exit2, update = (State[f"{s}_{side}"] for s in steps)
    return {
        select: (capture, passed_by),
        capture: (shift, exit1),
        shift: (shift, exit1),
        exit1: (pause, update),
        pause: (pause, exit2),
        exit2: (shift, update),
        update: (State.RUN_TEST_IDLE, State.SELECT_DR),
    }


NEXT_STATES = {
    State.TEST_LOGIC_RESET: (State.RUN_TEST_IDLE, State.TEST_LOGIC_RESET),
    State.RUN_TEST_IDLE: (State.RUN_TEST_IDLE, State.SELECT_DR),
    **_scan_path("DR", State.SELECT_IR),
    **_scan_path("IR", State.TEST_LOGIC_RESET),
}
"""Where a rising edge of TCK leads with TMS low, and with TMS high."""


class Jtag(DebugTransport):
    """A JTAG port on the pins `tck`, `tms`, `tdi` and `tdo`, which a debugger knows by `idcode`."""

    cycles_high, cycles_low = 2, 5

    def __init__(self, *, idcode: int = 0x1C05_C001) -> None:
        if not isinstance(idcode, int) or not 0 < idcode < 0xFFFF_FFFF or idcode % 2 == 0:
            raise DesignError(f"Jtag cannot have idcode={idcode!r}. Give an odd 32-bit number.")
        self.idcode = idcode

    @property
    def name(self) -> str:
        return "jtag"

    def declare_pins(self) -> dict[str, wiring.Member]:
        return dict(_PINS)

    def port(self) -> Any:
        return Tap(self.idcode)

    def openocd_commands(self) -> list[str]:
        return [
            f"jtag newtap coosca cpu -irlen {IR_BITS} -expected-id {self.idcode:#010x}",
            "target create coosca.cpu riscv -chain-position coosca.cpu",
        ]


class Tap(wiring.Component):
    """TMS and TDI change as TCK falls, so they are steady when its rising edge is seen."""

    def __init__(self, idcode: int) -> None:
        self.idcode = idcode
        super().__init__(_PINS | {"dmi": Out(Dmi)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.registers = registers = DataRegisters(self.idcode)
        wiring.connect(m, registers.dmi, wiring.flipped(self.dmi))
        tck, tms, tdi, was_high = (Signal(name=n) for n in ("clock", "select", "bit", "was_high"))
        pins = Cat(self.tck, self.tms, self.tdi)
        m.submodules.synchronizer = FFSynchronizer(pins, Cat(tck, tms, tdi))
        m.d.sync += was_high.eq(tck)
        rises, falls = tck & ~was_high, ~tck & was_high

        state, shifted = Signal(State), Signal(IR_BITS)
        instruction = Signal(IR_BITS, init=IDCODE)
        with m.If(rises), m.Switch(state):
            for now, (if_low, if_high) in NEXT_STATES.items():
                with m.Case(now):
                    m.d.sync += state.eq(Mux(tms, if_high, if_low))
        with m.If(rises & (state == State.CAPTURE_IR)):
            m.d.sync += shifted.eq(0b01)
        with m.If(rises & (state == State.SHIFT_IR)):
            m.d.sync += shifted.eq(Cat(shifted[1:], tdi))
        with m.If(falls & (state == State.UPDATE_IR)):
            m.d.sync += instruction.eq(shifted)
        with m.If(state == State.TEST_LOGIC_RESET):
            m.d.sync += instruction.eq(IDCODE)
        with m.If(falls):
            m.d.sync += self.tdo.eq(Mux(state == State.SHIFT_IR, shifted[0], registers.tdo))

        m.d.comb += [
            registers.is_idcode.eq(instruction == IDCODE),
            registers.is_dtmcs.eq(instruction == DTMCS),
            registers.is_dmi.eq(instruction == DMI),
            registers.capture.eq(rises & (state == State.CAPTURE_DR)),
            registers.shift.eq(rises & (state == State.SHIFT_DR)),
            registers.update.eq(falls & (state == State.UPDATE_DR)),
            registers.tdi.eq(tdi),
        ]
        return m
