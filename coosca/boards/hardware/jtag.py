"""A design's JTAG port on a board: four pins of a header, or an ECP5's own port."""

from typing import Any

from amaranth import Module
from amaranth.build import Attrs, Pins, Resource, Subsignal
from amaranth.lib import io

from coosca.boards.families import ECP5, family_of
from coosca.core import Ecp5Jtag, Jtag
from coosca.core.debug.ecp5 import jtagg
from coosca.errors import CooscaError
from coosca.system import SoC

_RESOURCE = ("jtag", 0)
_DIRECTIONS = {"tck": "i", "tms": "i", "tdi": "i", "tdo": "o"}


def jtag_resource(pins: str, *, attrs: Attrs, conn: tuple[str, int] | None = None) -> Resource:
    """The resource that takes a design's JTAG port. `pins` names those for TCK, TMS, TDI and TDO,
    in that order, on the connector `conn` or else on the FPGA."""
    if len(pins.split()) != len(_DIRECTIONS):
        raise CooscaError(f"jtag_resource needs four pins, TCK TMS TDI TDO, but got {pins!r}.")
    wires = zip(_DIRECTIONS.items(), pins.split(), strict=True)
    parts = (Subsignal(name, Pins(pin, dir=way, conn=conn)) for (name, way), pin in wires)
    return Resource(*_RESOURCE, *parts, attrs)


def fit_jtag(soc: SoC, platform: Any) -> SoC:
    """An ECP5 lends the design its own port, unless the board has pins for one."""
    is_ecp5, bricks = family_of(platform) is ECP5, soc.core.bricks
    if not is_ecp5 and any(isinstance(brick, Ecp5Jtag) for brick in bricks):
        raise CooscaError("Ecp5Jtag needs a board with an ECP5. Use Jtag() on this one.")
    if is_ecp5 and _RESOURCE not in platform.resources and any(type(b) is Jtag for b in bricks):
        return soc.with_bricks(Ecp5Jtag())
    return soc


def connect_jtag(m: Module, platform: Any, circuit: Any) -> str | None:
    """Gives the name of the brick whose pins it has connected, if any."""
    for brick in circuit.soc.core.bricks:
        if isinstance(brick, Ecp5Jtag):
            m.submodules.jtagg = jtagg(circuit.pins[brick.name])
            return brick.name
        if isinstance(brick, Jtag) and _RESOURCE in platform.resources:
            _connect_header(m, platform, circuit.pins[brick.name])
            return brick.name
    return None


def _connect_header(m: Module, platform: Any, pins: Any) -> None:
    header = platform.request(*_RESOURCE, dir="-")
    for name, direction in _DIRECTIONS.items():
        port, pin = getattr(header, name), getattr(pins, name)
        m.submodules[f"jtag_{name}"] = buffer = io.Buffer(direction, port)
        if direction == "i":  # With no cable, noise on an open pin must not halt the core.
            port.io.metadata[0].attrs.update(family_of(platform).pull_up)
            m.d.comb += pin.eq(buffer.i)
        else:
            m.d.comb += buffer.o.eq(pin)
