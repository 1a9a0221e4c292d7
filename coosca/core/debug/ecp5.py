"""The debug transport behind an ECP5's own JTAG port, by way of its primitive JTAGG."""

from typing import Any

from amaranth import Cat, Instance, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from coosca.core.debug.dmi import Dmi
from coosca.core.debug.transport import DataRegisters, DebugTransport

ER1, ER2 = 0x32, 0x38
"""The two instructions that the FPGA leaves to the design. They select `dtmcs` and `dmi`."""
_INPUTS = ("jtck", "jtdi", "jce1", "jce2", "jshift", "jupdate")
_PINS = {name: In(1) for name in _INPUTS} | {"jtdo": Out(1)}


class Ecp5Jtag(DebugTransport):
    """Takes the place of `Jtag` on an ECP5, so that the cable that configures it debugs too.

    Its pins go to those of the same names on a JTAGG, and `jtdo` to both JTDO1 and JTDO2.
    """

    cycles_high, cycles_low = 6, 4

    def declare_pins(self) -> dict[str, wiring.Member]:
        return dict(_PINS)

    def port(self) -> Any:
        return JtaggPort()

    def openocd_commands(self) -> list[str]:
        return [
            "source [find fpga/lattice_ecp5.cfg]",
            "target create coosca.cpu riscv -chain-position ecp5.tap",
            f"riscv set_ir dtmcs {ER1:#x}",
            f"riscv set_ir dmi {ER2:#x}",
        ]


def jtagg(pins: Any) -> Instance:
    """The primitive, joined to the pins of an `Ecp5Jtag`. An FPGA has one."""
    outputs = {f"o_{name.upper()}": getattr(pins, name) for name in _INPUTS}
    return Instance("JTAGG", i_JTDO1=pins.jtdo, i_JTDO2=pins.jtdo, **outputs)


class JtaggPort(wiring.Component):
    """The FPGA has the TAP's states. All of JTAGG's outputs change just as TCK rises.

    JCE1 or JCE2 is high in Capture-DR and Shift-DR of its instruction, and JSHIFT and JUPDATE in
    Shift-DR and Update-DR of any. JTDI is TDI as it was at the last rising edge. JTDO is taken at
    the falling edge.
    """

    def __init__(self) -> None:
        super().__init__(_PINS | {"dmi": Out(Dmi)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.registers = registers = DataRegisters()
        wiring.connect(m, registers.dmi, wiring.flipped(self.dmi))
        tck, tdi, first, second, shift, update = (Signal(name=name[1:]) for name in _INPUTS)
        m.submodules.synchronizer = FFSynchronizer(
            Cat(getattr(self, name) for name in _INPUTS),
            Cat(tck, tdi, first, second, shift, update),
        )

        # The state is read at the falling edge, and JTDI a cycle after the rising one. Both are
        # steady then, whichever of the signals reaches its synchroniser first.
        was_high, has_risen, shifting = Signal(), Signal(), Signal()
        falls = ~tck & was_high
        m.d.sync += [was_high.eq(tck), has_risen.eq(tck & ~was_high)]
        with m.If(falls):
            m.d.sync += [registers.is_dtmcs.eq(first), registers.is_dmi.eq(second)]
            m.d.sync += shifting.eq(shift)
        ours = has_risen & (registers.is_dtmcs | registers.is_dmi)
        m.d.comb += [
            registers.capture.eq(ours & ~shifting),
            registers.shift.eq(ours & shifting),
            registers.update.eq(falls & update),
            registers.tdi.eq(tdi),
            self.jtdo.eq(registers.tdo),
        ]
        return m
