"""What every JTAG transport has: the data registers `dtmcs` and `dmi` (specification, 6.1)."""

from typing import Any

from amaranth import Cat, DomainRenamer, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from coosca.core.brick import Brick
from coosca.core.debug.dmi import ADDRESS_BITS, Dmi
from coosca.core.debug.module import DebugModule
from coosca.core.debug.reset import OUTSIDE_RESET

_SCAN = data.StructLayout({"op": 2, "data": 32, "address": ADDRESS_BITS})
_READ, _WRITE = 1, 2
_DTMCS = 1 | ADDRESS_BITS << 4  # version 0.13, never busy, and so with no idle cycles


class DataRegisters(wiring.Component):
    """One shift register serves all. `capture`, `shift` and `update` are high for one cycle.

    With `capture`, one of the `is_` inputs names the register. With none, it is the bypass bit.
    """

    def __init__(self, idcode: int = 0) -> None:
        self.idcode = idcode
        inputs = ("is_idcode", "is_dtmcs", "is_dmi", "capture", "shift", "update", "tdi")
        super().__init__({name: In(1) for name in inputs} | {"tdo": Out(1), "dmi": Out(Dmi)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        dmi, bits, answer = self.dmi, Signal(_SCAN.size), Signal(_SCAN)
        holds_dmi, holds_word, request = Signal(), Signal(), _SCAN(bits)
        with m.If(self.capture):
            word = Mux(self.is_dtmcs, _DTMCS, Mux(self.is_idcode, self.idcode, 0))
            m.d.sync += [
                bits.eq(Mux(self.is_dmi, answer, word)),
                holds_dmi.eq(self.is_dmi),
                holds_word.eq(self.is_dtmcs | self.is_idcode),
            ]
        with m.If(self.shift):
            m.d.sync += bits.eq(Cat(bits[1:], self.tdi))
            with m.If(holds_word):
                m.d.sync += bits[31].eq(self.tdi)
            with m.Elif(~holds_dmi):
                m.d.sync += bits[0].eq(self.tdi)
        with m.If(self.update):
            m.d.sync += holds_dmi.eq(0)

        m.d.sync += dmi.valid.eq(self.update & holds_dmi & request.op.matches(_READ, _WRITE))
        m.d.comb += [
            self.tdo.eq(bits[0]),
            dmi.write.eq(request.op == _WRITE),
            dmi.address.eq(request.address),
            dmi.write_data.eq(request.data),
        ]
        with m.If(dmi.valid):
            m.d.sync += [answer.address.eq(dmi.address), answer.data.eq(dmi.read_data)]
        return m


class DebugTransport(Brick):
    """The base of the bricks that join a JTAG port to the debug module.

    TCK clocks nothing. It passes through a synchroniser like the other inputs, and its edges are
    found with the core's clock. So it must stay high for `cycles_high` of the core's cycles, and
    low for `cycles_low`.
    """

    one_per_core = True
    sees_every_lane = True
    needs = (DebugModule,)
    cycles_high: int
    cycles_low: int

    def port(self) -> Any:
        """A component that has the members of `pins`, and drives `dmi`."""
        raise NotImplementedError

    def openocd_commands(self) -> list[str]:
        """What tells OpenOCD of the TAP, and makes the target `coosca.cpu` on it."""
        raise NotImplementedError

    def build(self, m: Module) -> None:
        port = self.port()
        m.submodules.port = DomainRenamer(OUTSIDE_RESET)(port)
        wiring.connect(m, port.dmi, self.core[DebugModule].dmi)
        for name, member in self.pins.signature.members.items():
            pin, own = getattr(self.pins, name), getattr(port, name)
            m.d.comb += own.eq(pin) if member.flow == In else pin.eq(own)
