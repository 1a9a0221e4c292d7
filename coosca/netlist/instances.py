"""Checks each Instance against the Verilog module that it names.

Simulators and Yosys pad a port of the wrong width, and leave a forgotten input at zero or
undefined, each in its own way. Here those are errors, with the line of the Instance.
"""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from amaranth import Const
from amaranth.hdl import Instance

from coosca.errors import DesignError, suggest
from coosca.netlist.design import Design
from coosca.netlist.sources import Source
from coosca.netlist.walk import visit

if TYPE_CHECKING:
    from coosca.netlist.modules import ModuleHeader

_KINDS = {"i": "input", "o": "output", "io": "inout"}


def check_instances(
    design: Design,
    sources: Sequence[Source],
    *,
    primitives: bool = False,
    given: Collection[str] = (),
    initial_values: bool = True,
) -> None:
    """With `primitives`, a module that no source defines is taken for one of the FPGA's own.
    Those that are `given` need no source. Without `initial_values`, no module may have any."""
    parts = (each for each, *_ in visit(design.fragment))
    instances = [each for each in parts if isinstance(each, Instance) and each.type not in given]
    if not sources and (primitives or not instances):
        return
    from coosca.netlist.modules import Modules  # Few designs need the parser.

    modules = Modules(sources, primitives=primitives)
    for instance in instances:
        where = "{}:{}".format(*instance.src_loc)
        if instance.type in modules.names:
            header = modules.header(instance.type, instance.parameters)
            if fault := _wrong_parameter(instance, header) or _wrong_port(instance, header):
                raise DesignError(f"{where}: {instance.type} ({header.place}) {fault}")
            modules.check(header)
            if not initial_values:
                modules.refuse_initial_values(header)
        elif not primitives:
            hint = suggest(instance.type, modules.names) if modules.names else ""
            raise DesignError(
                f"{where}: no source has a module called {instance.type}. List its file in the "
                f'class, as in `sources = ["{instance.type}.v"]`. {hint}'.strip()
            )


def _wrong_parameter(instance: Instance, header: "ModuleHeader") -> str | None:
    for name in instance.parameters:
        if name not in header.parameters:
            hint = suggest(name, header.parameters) if header.parameters else "It has none."
            return f"has no parameter {name}. {hint}"
    return None


def _wrong_port(instance: Instance, header: "ModuleHeader") -> str | None:
    for name, (value, flow) in instance.ports.items():
        if (port := header.ports.get(name)) is None:
            return f"has no port {name}. {suggest(name, header.ports)}"
        if port.width is None:
            return f"has a port {name} that is no row of bits. Wrap it in a module that packs it."
        if flow != port.flow:
            return f"has {name} as an {_KINDS[port.flow]}. Write {port.flow}_{name}."
        if isinstance(value, Const) and 0 <= value.value < 1 << port.width:
            instance.ports[name] = Const(value.value, port.width), flow  # 0 suits any width.
        elif len(value) != port.width:
            return (
                f"has {port.width} bit{'s' * (port.width != 1)} on its port {name}, but is given "
                f"{len(value)}. Slice the value, or pass it through a Signal({port.width})."
            )
    for name, port in header.ports.items():
        if port.flow == "i" and name not in instance.ports and not port.has_default:
            return f"has an input {name}, which nothing drives. Add i_{name}=..."
    return None
