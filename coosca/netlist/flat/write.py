"""A scheduled circuit as Verilog."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from coosca.netlist.flat.circuit import Circuit, Instance
from coosca.netlist.flat.graph import Node, cone
from coosca.netlist.flat.schedule import LEAVES, Guard, If, Statement, Update, schedule
from coosca.netlist.syntax import instantiation

_LONGEST_EXPRESSION = 30  # operations
_EITHER_EDGE = "posedge clk or negedge clk"
# Instances need a real clock. It falls and rises again within each pass, once their inputs settle.
_PULSE = [
    "reg fell = 0, rose = 0, started = 0;",
    f"always @({_EITHER_EDGE}) fell <= clk;",
    "always @(posedge fell or negedge fell) {rose, started} <= {fell, 1'b1};",
    "wire pulse = started && fell == rose;",  # Starting high would count as an edge.
]
_PUBLIC = " /*verilator public_flat_rd*/"
SHORTCUT, LAST_SHORTCUT, SHORTCUT_BITS = "shortcut", "last_shortcut", 8
"""Which shortcut did this cycle, and which the one before. 0 stands for the whole circuit."""


class Shortcut(NamedTuple):
    circuit: Circuit
    only_if: Guard


def write_module(circuit: Circuit, name: str, shortcuts: Sequence[Shortcut] = ()) -> str:
    """A module that does one cycle on either edge of `clk`. Its state must start as zero
    (Verilator's `--x-initial 0`). The first of `shortcuts` that fits a cycle does it."""
    variables, body = _cycle(circuit, shortcuts)
    ports = [f"input {_bits(width)} {port}" for port, width in circuit.inputs.items()]
    for port, node in circuit.outputs.items():
        fixed = f" = {_leaf(node)}" if node.op == "const" else ""
        ports.append(f"output reg {_bits(node.width)} {port}{fixed}")
    lines = [f"module {name}(", ",\n".join(ports), ");"]
    for register, (first, _) in circuit.registers.items():
        start = f" = {register.width}'h{first:x}" if first else ""
        lines.append(f"reg {_bits(register.width)} {register.detail}{_PUBLIC}{start};")
    if shortcuts:
        lines.append(f"reg {_bits(SHORTCUT_BITS)} {SHORTCUT}{_PUBLIC};")
    written = {write.memory for write in circuit.writes}
    for memory, (width, words) in circuit.memories.items():
        lines += _declare_memory(memory, width, words, _PUBLIC * (memory in written))
    clocked = any(each.clocks for each in circuit.instances)
    lines += [*(_PULSE if clocked else ()), *_instances(circuit.instances)]
    lines.append(f"always @({'posedge pulse' if clocked else _EITHER_EDGE}) begin : cycle")
    lines += [f"automatic logic {_bits(width)} {each};" for each, width in variables.items()]
    return "\n".join([*lines, *body, "end", "endmodule", ""])


def _cycle(circuit: Circuit, shortcuts: Sequence[Shortcut]) -> tuple[dict[str, int], list[str]]:
    """The width of each variable, and the statements."""
    varying = [port for port, node in circuit.outputs.items() if node.op != "const"]

    def written(version: Circuit, only_if: Guard = ()) -> _Process:
        version = replace(version, outputs={port: version.outputs[port] for port in varying})
        # Instances read the registers at the same edge, so they must not see them change.
        return _Process(version, only_if, at_once=not circuit.instances)

    whole = written(circuit)
    if not shortcuts:
        return whole.variables, whole.lines
    variables = {LAST_SHORTCUT: SHORTCUT_BITS}
    lines = [f"{LAST_SHORTCUT} = {SHORTCUT};", f"{SHORTCUT} = 0;"]
    for process in [*(written(*shortcut) for shortcut in shortcuts), whole]:
        variables |= process.variables
        lines += [f"if ({SHORTCUT} == 0) begin", *process.lines, "end"]
    return variables, lines


def _bits(width: int) -> str:
    return f"[{width - 1}:0]"


def _instances(instances: Sequence[Instance]) -> Iterator[str]:
    """A clocked block cannot hold them, so what feeds them is computed outside it too."""

    def name(node: Node) -> str:
        return _leaf(node) if node.op in LEAVES else f"w{node.number}"

    for word in (word for each in instances for port in each.outputs.values() for word in port):
        yield f"wire {_bits(word.width)} {word.detail};"
    for node in cone(node for each in instances for node in each.inputs.values()):
        if node.op not in LEAVES:
            value = _expression(node, [name(arg) for arg in node.args])
            yield f"wire {_bits(node.width)} {name(node)} = {value};"
    for number, each in enumerate(instances):
        wiring = {port: name(node) for port, node in each.inputs.items()}
        wiring |= dict.fromkeys(each.clocks, "pulse")
        for port, words in each.outputs.items():
            wiring[port] = f"{{{', '.join(map(name, reversed(words)))}}}"
        yield instantiation(each.cell, f"instance{number}", wiring)


def _declare_memory(name: str, width: int, words: list[int], mark: str) -> Iterator[str]:
    """It has a word for every address, so that no access needs a check. All start as zero."""
    depth = 1 << max(len(words) - 1, 1).bit_length()
    yield f"reg {_bits(width)} {name} [0:{depth - 1}]{mark};"
    usual = Counter(words).most_common(1)[0][0] if words else 0
    yield "initial begin"
    if usual:
        yield f"for (int i = 0; i < {len(words)}; i++) {name}[i] = {width}'h{usual:x};"
    yield from (
        f"{name}[{n}] = {width}'h{word:x};" for n, word in enumerate(words) if word != usual
    )
    yield "end"


class _Process:
    """A value that is used once, in the block that computes it, needs no variable.

    With `at_once`, updates are blocking assignments, which spares Verilator its copies. Only a
    register that is still read after its update is copied first.
    """

    def __init__(self, circuit: Circuit, only_if: Guard, *, at_once: bool) -> None:
        statements, self._updating = schedule(circuit, only_if)
        self.variables: dict[str, int] = {}
        self._at_once = at_once
        self._inlined: dict[Node, int] = {}  # how many operations each holds
        self._uses: dict[Node, list[object]] = {}
        self._updated: set[str] = set()
        self._copied: dict[str, None] = {}
        self._note_uses(statements)
        self.lines = list(self._lines(statements))

    def _note_uses(self, block: list[Statement]) -> None:
        for statement in block:
            if isinstance(statement, If):
                self._uses.setdefault(statement.condition[0], []).append(block)
                self._note_uses(statement.body)
                continue
            sliced = isinstance(statement, Node) and statement.op == "slice"
            for arg in statement.args:  # Verilog can slice only a variable.
                self._uses.setdefault(arg, []).append(None if sliced else block)

    def _lines(self, block: list[Statement]) -> Iterator[str]:
        lines = list(self._statements(block))
        if block is self._updating:
            yield from (f"was_{name} = {name};" for name in self._copied)
        yield from lines

    def _statements(self, block: list[Statement]) -> Iterator[str]:
        for statement in block:
            if isinstance(statement, If):
                test, level = statement.condition
                yield f"if ({'' if level else '!'}{self._name(test)}) begin"
                yield from self._lines(statement.body)
                yield "end"
            elif isinstance(statement, Update):
                value = self._name(statement.args[-1])
                yield f"{self._target(statement)} {'=' if self._at_once else '<='} {value};"
                self._updated.add(statement.target)
            else:
                uses = self._uses.get(statement, [])
                once = len(uses) == 1 and uses[0] is block and statement.op != "read"
                size = 1 + sum(self._inlined.get(arg, 0) for arg in statement.args)
                if once and size < _LONGEST_EXPRESSION:
                    self._inlined[statement] = size
                elif uses:
                    self.variables[f"t{statement.number}"] = statement.width
                    yield f"t{statement.number} = {self._computed(statement)};"

    def _target(self, update: Update) -> str:
        if update.low is None:
            return update.target
        address, data = update.args
        return f"{update.target}[{self._name(address)}][{update.low} +: {data.width}]"

    def _computed(self, node: Node) -> str:
        return _expression(node, [self._name(arg) for arg in node.args])

    def _name(self, node: Node) -> str:
        if node.op == "reg" and self._at_once and node.detail in self._updated:
            self._copied[node.detail] = None
            self.variables[f"was_{node.detail}"] = node.width
            return f"was_{node.detail}"
        if node.op in LEAVES:
            return _leaf(node)
        return self._computed(node) if node in self._inlined else f"t{node.number}"


def _leaf(node: Node) -> str:
    return f"{node.width}'h{node.detail:x}" if node.op == "const" else node.detail


def _expression(node: Node, args: list[str]) -> str:
    match node.op:
        case "slice":
            return f"{args[0]}[{node.detail} +: {node.width}]"
        case "cat":
            return f"{{{', '.join(reversed(args))}}}"
        case "repeat":
            return f"{{{node.width}{{{args[0]}}}}}"
        case "read":
            return f"{node.detail}[{args[0]}]"
        case "mux":
            return f"({args[0]} ? {args[1]} : {args[2]})"
        case "~":
            return f"(~{args[0]})"
        case "parity":
            return f"(^{args[0]})"
        case "s<":
            return f"($signed({args[0]}) < $signed({args[1]}))"
        case "s>>":
            return f"{{$signed({args[0]}) >>> {args[1]}}}"
    return f"({args[0]} {node.op} {args[1]})"
