"""Word-level expressions. Equal expressions are one node, and a node comes after its operands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby


@dataclass(eq=False, slots=True)
class Node:
    kind: str
    """`const`, `state`, `slice`, `repeat`, `cat`, `mux`, `read`, or a Verilog operator."""
    width: int
    operands: tuple["Node", ...]
    detail: int | str
    """A constant's value, a slice's lowest bit, or the name of a register or memory."""
    number: int


Bit = tuple[Node, int] | int
"""One bit of a node, or a constant 0 or 1."""


class Graph:
    def __init__(self) -> None:
        self.nodes: dict[tuple[str, int, tuple[Node, ...], int | str], Node] = {}
        self.zero, self.one = self.const(0, 1), self.const(1, 1)

    def node(self, kind: str, width: int, *operands: Node, detail: int | str = 0) -> Node:
        key = (kind, width, operands, detail)
        if key not in self.nodes:
            self.nodes[key] = Node(*key, len(self.nodes))
        return self.nodes[key]

    def const(self, value: int, width: int) -> Node:
        return self.node("const", width, detail=value & (1 << width) - 1)

    def invert(self, value: Node) -> Node:
        if value.kind == "const":
            return self.const(~int(value.detail), value.width)
        return value.operands[0] if value.kind == "~" else self.node("~", value.width, value)

    def bitwise(self, operator: str, left: Node, right: Node) -> Node:
        if left is right and operator != "^":
            return left
        ones = (1 << left.width) - 1
        for constant, other in ((left, right), (right, left)):
            if constant.kind == "const" and constant.detail == 0:
                return constant if operator == "&" else other
            if constant.kind == "const" and constant.detail == ones:
                return {"&": other, "|": constant, "^": self.invert(other)}[operator]
        return self.node(operator, left.width, left, right)

    def mux(self, condition: Node, chosen: Node, otherwise: Node) -> Node:
        if condition.kind == "const":
            return chosen if condition.detail else otherwise
        if chosen is otherwise:
            return chosen
        if condition.kind == "~":
            return self.mux(condition.operands[0], otherwise, chosen)
        if chosen.kind == "mux" and chosen.operands[0] is condition:
            return self.mux(condition, chosen.operands[1], otherwise)
        # Plain logic is quicker than a branch that the host cannot predict.
        if otherwise is self.zero:
            return self.bitwise("&", condition, chosen)
        if chosen is self.zero and otherwise.kind != "state":
            return self.bitwise("&", self.invert(condition), otherwise)
        if chosen is self.one and otherwise.kind != "state":
            return self.bitwise("|", condition, otherwise)
        return self.node("mux", chosen.width, condition, chosen, otherwise)

    def bits(self, node: Node) -> list[Bit]:
        """Looks through rewiring, so that a slice of a slice costs nothing more."""
        if node.kind == "const":
            return [int(node.detail) >> n & 1 for n in range(node.width)]
        if node.kind == "cat":
            return [bit for part in node.operands for bit in self.bits(part)]
        if node.kind == "repeat":
            return self.bits(node.operands[0]) * node.width
        if node.kind == "slice":
            return [(node.operands[0], int(node.detail) + n) for n in range(node.width)]
        return [(node, n) for n in range(node.width)]

    def pack(self, bits: Sequence[Bit]) -> Node:
        """The bits as one value, lowest first."""
        parts: list[Node] = []
        for constant, group in groupby(bits, key=lambda bit: isinstance(bit, int)):
            run = list(group)
            if constant:
                value = sum(bit << n for n, bit in enumerate(run) if isinstance(bit, int))
                parts.append(self.const(value, len(run)))
            else:
                parts += self._runs([bit for bit in run if not isinstance(bit, int)])
        return parts[0] if len(parts) == 1 else self.node("cat", len(bits), *parts)

    def _runs(self, bits: list[tuple[Node, int]]) -> Iterator[Node]:
        start = 0
        while start < len(bits):
            node, low = bits[start]
            end = start + 1
            repeats = bits[end : end + 1] == [(node, low)]
            while end < len(bits) and bits[end] == (node, low if repeats else low + end - start):
                end += 1
            width = 1 if repeats else end - start
            part = node if width == node.width else self.node("slice", width, node, detail=low)
            yield self.node("repeat", end - start, part) if repeats else part
            start = end
