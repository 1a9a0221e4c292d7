"""Writes the one clocked block: first every value, then the outputs and the new state."""

from collections.abc import Iterator
from dataclasses import dataclass

from amaranth.hdl import _nir

from coosca.export.flat.graph import Node
from coosca.export.flat.schedule import Guard, Schedule, literal, shared_length
from coosca.export.flat.translate import Translation

_SIGNED = {"s<": "<", "s>": ">", "s<=": "<=", "s>=": ">=", "s//": "/", "s%": "%"}


@dataclass
class _Update:
    guard: Guard
    target: str
    """With `{}` where `address` goes."""
    value: Node
    address: Node | None = None

    def reads(self) -> Iterator[tuple[Node, Guard]]:
        for depth, (condition, _) in enumerate(self.guard):
            yield condition, self.guard[:depth]
        yield from ((node, self.guard) for node in (self.value, self.address) if node)


def flat_verilog(netlist: _nir.Netlist, name: str) -> str:
    """Raises `Unsupported` for a design that cannot be written in this form."""
    return "\n".join(_Writer(Translation(netlist)).module(name)) + "\n"


class _Writer:
    def __init__(self, design: Translation) -> None:
        self.design = design
        self.updates = [_Update((), name, value) for name, value in design.outputs.items()]
        for write in design.writes:
            bits = f"[{write.low + write.data.width - 1}:{write.low}]"
            guard = (literal(write.enable, True),)
            self.updates.append(
                _Update(guard, f"{write.memory}[{{}}]{bits}", write.data, write.address)
            )
        self.updates += _grouped([(each.node, each.next) for each in design.registers], ())
        uses = [use for update in self.updates for use in update.reads()]
        self.schedule = Schedule(design.graph, uses)

    def module(self, name: str) -> Iterator[str]:
        design = self.design
        ports = [f"input {_range(width)} {port}" for port, width in design.inputs.items()]
        ports += [
            f"output reg {_range(node.width)} {port}" for port, node in design.outputs.items()
        ]
        yield f"module {name}({', '.join(ports)});"
        for each in design.registers:
            width = each.node.width
            yield f"reg {_range(width)} {each.node.detail} = {_number(each.init, width)};"
        for memory, (width, contents) in design.memories.items():
            yield f"reg {_range(width)} {memory} [0:{len(contents) - 1}];"
            yield from _initial_contents(memory, width, list(contents))
        for node in self.schedule.order:
            yield f"reg {_range(node.width)} t{node.number};"

        # A register that is read after its own update is copied first.
        copies, overwritten = set(), set()
        for update in self.updates:
            copies |= {node for node, _ in update.reads() if node.detail in overwritten}
            overwritten.add(update.target)
        copied = sorted((node for node in copies if node.kind == "state"), key=lambda n: n.number)
        yield from (f"reg {_range(node.width)} t{node.number};" for node in copied)

        yield "always @(posedge clk) begin"
        yield from self._guarded(
            [
                (self.schedule.guards[node], f"t{node.number} = {self._expression(node)};")
                for node in self.schedule.order
            ]
        )
        yield from (f"t{node.number} = {node.detail};" for node in copied)
        self.schedule.named.update(copied)
        yield from self._guarded([(each.guard, self._assignment(each)) for each in self.updates])
        yield "end"
        yield "endmodule"

    def _assignment(self, update: _Update) -> str:
        target = update.target.format(update.address and self._use(update.address))
        return f"{target} = {self._use(update.value)};"

    def _guarded(self, statements: list[tuple[Guard, str]]) -> Iterator[str]:
        here: Guard = ()
        for guard, statement in [*statements, ((), "")]:
            depth = shared_length(here, guard)
            turns = here[depth : depth + 1] and guard[depth : depth + 1] == (
                (here[depth][0], False),
            )
            yield from ["end"] * (len(here) - depth - bool(turns))
            if turns:
                yield "end else begin"
            for condition, holds in guard[depth + bool(turns) :]:
                yield f"if ({'' if holds else '!'}{self._use(condition)}) begin"
            yield statement
            here = guard

    def _use(self, node: Node) -> str:
        return f"t{node.number}" if node in self.schedule.named else self._expression(node)

    def _expression(self, node: Node) -> str:
        """Every expression is exactly as wide as its node, so Verilog never widens one."""
        kind, parts = node.kind, [self._use(operand) for operand in node.operands]
        if kind == "const":
            return _number(int(node.detail), node.width)
        if kind == "state":
            return str(node.detail)
        if kind == "read":
            return f"{node.detail}[{parts[0]}]"
        if kind == "slice":
            return f"{parts[0]}[{int(node.detail) + node.width - 1}:{node.detail}]"
        if kind == "cat":
            return f"{{{', '.join(reversed(parts))}}}"
        if kind == "repeat":
            return f"{{{node.width}{{{parts[0]}}}}}"
        if kind == "mux":
            return f"({parts[0]} ? {parts[1]} : {parts[2]})"
        if kind in _SIGNED:
            return f"{{$signed({parts[0]}) {_SIGNED[kind]} $signed({parts[1]})}}"
        if kind == "s>>":
            return f"{{$signed({parts[0]}) >>> {parts[1]}}}"
        if len(parts) == 1:
            return f"({kind[-1]}{parts[0]})"
        return f"({parts[0]} {kind.lstrip('u').replace('//', '/')} {parts[1]})"


def _grouped(registers: list[tuple[Node, Node]], guard: Guard) -> Iterator[_Update]:
    """Registers that change under the same condition are written together, or not at all."""
    groups: dict[Node, list[tuple[Node, Node]]] = {}
    for register, value in registers:
        if value.kind == "mux" and _may_hold(register, value):
            groups.setdefault(value.operands[0], []).append((register, value))
        elif value is not register:
            yield _Update(guard, str(register.detail), value)
    for condition, members in groups.items():
        for arm, holds in ((1, True), (2, False)):
            arms = [(register, value.operands[arm]) for register, value in members]
            yield from _grouped(arms, (*guard, (condition, holds)))


def _may_hold(register: Node, value: Node, depth: int = 12) -> bool:
    if value.kind != "mux" or depth == 0:
        return value is register
    return any(_may_hold(register, arm, depth - 1) for arm in value.operands[1:])


def _initial_contents(memory: str, width: int, contents: list[int]) -> Iterator[str]:
    usual = max(contents[:1] + contents[-1:] + [0], key=contents.count)
    yield "initial begin"
    yield f"for (int n = 0; n < {len(contents)}; n++) {memory}[n] = {_number(usual, width)};"
    for address, word in enumerate(contents):
        if word != usual:
            yield f"{memory}[{address}] = {_number(word, width)};"
    yield "end"


def _range(width: int) -> str:
    return f"[{width - 1}:0]"


def _number(value: int, width: int) -> str:
    return f"{width}'h{value:x}"
