"""Writes Amaranth's netlist as Verilog-2005 modules."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from amaranth.hdl import _nir

from coosca.netlist.named.wires import MARK, Wire, Wires
from coosca.netlist.syntax import Names, attributes

_LONGEST_INLINED = 1000  # characters
_PLAIN = re.compile(r"[\w'\[\]:]+|\\\w+ ")


class _Module:
    def __init__(self, source: Any, parent: "_Module | None") -> None:
        self.path: tuple[str, ...] = source.name
        self.parent = parent
        self.children: list[_Module] = []
        self.scope = Names()
        self.names: dict[Wire, str] = {}
        self.ports: dict[Wire, str] = {}  # to the direction
        self.visible: dict[Wire, None] = {}
        self.own: list[Wire] = []
        self.aliases: list[tuple[str, int, str]] = []
        self.attributes: dict[str, Mapping[str, Any]] = {}  # by the signal's name here

    @property
    def lineage(self) -> list["_Module"]:
        return [self, *self.parent.lineage] if self.parent else [self]

    @property
    def is_empty(self) -> bool:
        return not (self.own or self.aliases) and all(child.is_empty for child in self.children)


class Writer:
    """Every signal keeps its name, in its own module. Logic with no name is written in line."""

    def __init__(self, netlist: _nir.Netlist, *, initial_values: bool = True) -> None:
        self._initial_values = initial_values
        self._wires = wires = Wires(netlist)
        self._modules: list[_Module] = []
        for source in netlist.modules:
            parent = None if source.parent is None else self._modules[source.parent]
            self._modules.append(_Module(source, parent))
            if parent:
                parent.children.append(self._modules[-1])

        top = self._modules[0]
        for name, wire in wires.inputs.items():
            top.names[wire], top.ports[wire] = top.scope.claim(name), "input"
        self._outputs = [
            (top.scope.claim(name), len(value), wires.text(value))
            for name, value in netlist.top.ports_o.items()
        ]
        ports = {*netlist.top.ports_i, *netlist.top.ports_o}
        self._instances = {m: m.parent.scope.claim(m.path[-1]) for m in self._modules if m.parent}
        self._types = {m: Names().claim("__".join(m.path)) for m in self._modules}
        for module, source in zip(self._modules, netlist.modules, strict=True):
            for signal, name in source.signal_names.items():
                wanted = name[0] != "$" or signal.attrs  # "$signal" is one that has no name.
                if len(signal) and wanted and (module.parent or name not in ports):
                    self._name_signal(module, name, netlist.signals[signal], signal.attrs)
        wires.finish()
        self._connect()

    def text(self) -> str:
        shown = [module for module in self._modules if not module.parent or not module.is_empty]
        return "\n".join(line for module in shown for line in self._lines(module))

    def _name_signal(self, module: _Module, name: str, value: Any, attrs: Any) -> None:
        name = module.scope.claim(name.partition("$")[0] or "signal")
        module.attributes[name] = attrs
        wire = self._wires.whole(value)
        if wire is None or wire in module.names:
            module.aliases.append((name, len(value), self._wires.text(value)))
        else:
            module.names[wire], wire.needs_name = name, True

    def _connect(self) -> None:
        """Give each module a port for every wire that passes through it."""
        wires, modules = self._wires.all, self._modules
        texts = [(modules[w.module], t) for w in wires for t in (w.expression or "", *w.statements)]
        texts += [(module, text) for module in modules for _, _, text in module.aliases]
        texts += [(modules[0], text) for _, _, text in self._outputs]
        uses = [(module, wires[int(n)]) for module, text in texts for n in MARK.findall(text)]
        uses += [(module, wire) for module in modules for wire in module.names]
        counts = Counter(wire for _, wire in uses)

        for user, wire in dict.fromkeys(uses):
            owner = modules[wire.module]
            wire.needs_name |= counts[wire] > 1 or wire.expression is None or user is not owner
            if user is not owner:
                up, down = owner.lineage, user.lineage
                next(module for module in up if module in down).visible[wire] = None
                for module in {*up} ^ {*down}:
                    module.ports[wire] = "output" if module in up else "input"

        self._inlined: dict[Wire, str] = {}
        for wire in reversed(wires):  # A wire that is used once is found after its user.
            if wire.expression is not None:
                wire.expression = MARK.sub(self._inline, wire.expression)
                if not wire.needs_name and len(wire.expression) <= _LONGEST_INLINED:
                    self._inlined[wire] = wire.expression
        for wire in wires:
            if wire not in self._inlined and wire not in self._wires.inputs.values():
                modules[wire.module].own.append(wire)

    def _inline(self, mark: re.Match[str]) -> str:
        text = self._inlined.get(self._wires.all[int(mark[1])])
        if text is None:
            return mark[0]
        return text if MARK.fullmatch(text) or _PLAIN.fullmatch(text) else f"({text})"

    def _name(self, module: _Module, wire: Wire) -> str:
        if wire not in module.names:
            owner = self._modules[wire.module]
            if owner is module:
                wanted = "rows" if wire.memory else wire.instance or f"_{wire.number}"
            else:
                wanted = self._name(owner, wire).strip("\\ ")
                wanted = f"{owner.path[-1]}_{wanted}" if owner.parent else wanted
            module.names[wire] = module.scope.claim(wanted)
        return module.names[wire]

    def _render(self, module: _Module, text: str) -> str:
        wires = self._wires.all
        text = MARK.sub(self._inline, text)
        return MARK.sub(lambda mark: self._name(module, wires[int(mark[1])]), text)

    def _lines(self, module: _Module) -> Iterator[str]:
        def declared(wire: Wire) -> str:
            return f"{_range(wire.width)}{self._name(module, wire)}"

        def hints(wire: Wire) -> str:
            own = wire.attributes if self._owns(module, wire) else {}
            named = module.attributes.get(self._name(module, wire), {})
            # A register's attributes do not belong on the wires that carry it elsewhere.
            return attributes(own if named is wire.attributes else {**own, **named})

        def register(wire: Wire) -> str:
            if not self._initial_values:
                return f"reg {declared(wire)}"
            return f"reg {declared(wire)} = {wire.width}'h{wire.init % (1 << wire.width):x}"  # type: ignore[operator]

        outputs = [] if module.parent else self._outputs
        ports = [
            f"{hints(wire)}output {register(wire)}"
            if direction == "output" and wire.init is not None and self._owns(module, wire)
            else f"{hints(wire)}{direction} wire {declared(wire)}"
            for wire, direction in module.ports.items()
        ]
        ports += [f"output wire {_range(width)}{name}" for name, width, _ in outputs]
        yield f"module {self._types[module]} (\n  " + ",\n  ".join(ports) + "\n);"

        for wire in dict.fromkeys([*module.own, *module.visible]):
            if wire.memory:
                yield from _memory(wire, self._name(module, wire), module.scope)
            elif wire not in module.ports and not wire.instance:
                is_register = wire.init is not None and self._owns(module, wire)
                declaration = register(wire) if is_register else f"wire {declared(wire)}"
                yield f"  {hints(wire)}{declaration};"
        for name, width, text in module.aliases:
            declaration = f"{attributes(module.attributes[name])}wire {_range(width)}{name}"
            yield f"  {declaration} = {self._render(module, text)};"
        for wire in module.own:
            if wire.expression is not None:
                yield self._render(module, f"  assign {wire.mark} = {wire.expression};")
            yield from (f"  {self._render(module, statement)}" for statement in wire.statements)
        for name, _, text in outputs:
            yield f"  assign {name} = {self._render(module, text)};"
        for child in (child for child in module.children if not child.is_empty):
            links = [f".{self._name(child, w)}({self._name(module, w)})" for w in child.ports]
            yield f"  {self._types[child]} {self._instances[child]} ("
            yield "    " + ",\n    ".join(links) + "\n  );"
        yield "endmodule\n"

    def _owns(self, module: _Module, wire: Wire) -> bool:
        return self._modules[wire.module] is module


def _range(width: int) -> str:
    return f"[{width - 1}:0] " if width > 1 else ""


def _memory(wire: Wire, name: str, scope: Names) -> Iterator[str]:
    depth, width, row = max(wire.memory.depth, 2), wire.width, scope.claim("row")
    hints = attributes(wire.attributes)
    yield f"  {hints}reg [{width - 1}:0] {name} [0:{depth - 1}];\n  integer {row};"
    # Yosys takes time that grows with the square of an initial block's length.
    values = [value % (1 << width) for value in wire.memory.init]
    for start in range(0, depth, 256):
        rows = values[start : start + 256]
        yield "  initial begin"
        if not all(rows) or start + len(rows) < depth:
            loop = f"{row} = {start}; {row} < {min(start + 256, depth)}; {row} = {row} + 1"
            yield f"    for ({loop}) {name}[{row}] = {width}'h0;"
        yield from (f"    {name}[{i}] = {width}'h{v:x};" for i, v in enumerate(rows, start) if v)
        yield "  end"
