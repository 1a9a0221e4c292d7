"""Gives users' Verilog modules other names, so that two exports can share a project."""

import re
from collections.abc import Sequence
from dataclasses import replace

from amaranth.hdl import Instance

from coosca.netlist.design import Design
from coosca.netlist.sources import Source
from coosca.netlist.walk import visit

_WORD = re.compile(
    r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"'  # These match so that nothing inside them does.
    r"|'s?[bodh]\s*\w+|[`$]\w+|\\\S+|[\w$]+",
    re.DOTALL | re.IGNORECASE,
)


def with_prefix(design: Design, sources: Sequence[Source], prefix: str) -> list[Source]:
    """The sources with `prefix` before the name of each module, interface and package. The
    Instances in `design` are changed to match.

    A port or a wire that has such a name gets the prefix too, everywhere, which changes nothing.
    """
    if not sources:
        return []
    from coosca.netlist.modules import Modules  # Few designs need the parser.

    modules = Modules(sources, primitives=False)
    defined = {*modules.names, *modules.packages}

    def renamed(word: str) -> str:
        escape = "\\" * word.startswith("\\")
        name = word.removeprefix(escape)
        return f"{escape}{prefix}{name}" if name in defined else word

    for part, *_ in visit(design.fragment):
        if isinstance(part, Instance):
            part.type = renamed(part.type)
            part.ports = {renamed(name): value for name, value in part.ports.items()}
            part.parameters = {renamed(name): value for name, value in part.parameters.items()}
    return [replace(s, text=_WORD.sub(lambda found: renamed(found[0]), s.text)) for s in sources]
