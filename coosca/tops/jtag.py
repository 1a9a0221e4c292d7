"""The ports by which a simulator plays a debugger's cable, and follows what the debugger does."""

from typing import Any

from amaranth import Module

from coosca.netlist.ports import PortList

JTAG_PINS = {"tck", "tms", "tdi", "tdo"}


def expose_jtag(m: Module, core: Any, ports: PortList) -> None:
    """The transport's synchronisers are the flip-flops that each input must go into."""
    pins, probe = core.brick_pins.get("jtag"), getattr(core, "debugger", None)
    if probe and pins and set(pins.signature.members) == JTAG_PINS:
        ports.expose(m, "jtag", pins)
        ports.expose(m, "debugger", probe)
