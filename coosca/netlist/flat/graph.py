"""Logic as a graph of words. Making a node simplifies it, and equal nodes are one object."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

WORD = 64
"""Wider values are cut up where that is possible, as Verilator is slow with them."""

FOLDS = {
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor, "*": operator.mul},
    **{"+": operator.add, "-": operator.sub, "==": operator.eq, "<": operator.lt},
}
_COMPARISONS = ("==", "<", "s<")


@dataclass(eq=False, slots=True)
class Node:
    op: str
    width: int
    args: tuple["Node", ...]
    detail: Any
    """A constant's value, a slice's lowest bit, or the name of a register, wire or memory."""
    number: int
    """Above those of its arguments."""

    def is_(self, value: int) -> bool:
        return self.op == "const" and self.detail == value % (1 << self.width)


def cone(roots: Iterable[Node]) -> list[Node]:
    """The roots and all that they are computed from, each after its arguments."""
    found, stack = set(), list(roots)
    while stack:
        if (node := stack.pop()) not in found:
            found.add(node)
            stack += node.args
    return sorted(found, key=lambda node: node.number)


def _never_both(a: Node, b: Node) -> bool:
    """True of two cases of a switch."""
    cases = a.op == b.op == "==" and a.args[1].op == b.args[1].op == "const"
    return cases and a.args[0] is b.args[0] and a is not b


class Graph:
    def __init__(self) -> None:
        self._nodes: dict[tuple[Any, ...], Node] = {}

    def node(self, op: str, width: int, args: tuple[Node, ...] = (), detail: Any = None) -> Node:
        key = op, width, args, detail
        if key not in self._nodes:
            self._nodes[key] = Node(*key, len(self._nodes))
        return self._nodes[key]

    def remake(self, node: Node, args: list[Node]) -> Node:
        """The same operation on other arguments."""
        match node.op:
            case "slice":
                return self.slice(args[0], node.detail, node.width)
            case "cat":
                return self.cat(args)
            case "mux":
                return self.mux(*args)
            case "~":
                return self.invert(*args)
            case "repeat":
                return self.repeat(args[0], node.width)
        if len(args) == 2 and args[0].width <= WORD:  # What is wider has been cut up already.
            return self.binary(node.op, *args)
        return self.node(node.op, node.width, tuple(args), node.detail)

    def const(self, value: int, width: int) -> Node:
        return self.node("const", width, (), value % (1 << width))

    def slice(self, whole: Node, low: int, width: int) -> Node:
        if width == whole.width:
            return whole
        if whole.op == "const" or not width:
            return self.const(whole.detail >> low if width else 0, width)
        if whole.op == "slice":
            return self.slice(whole.args[0], whole.detail + low, width)
        if whole.op == "repeat":
            return self.repeat(whole.args[0], width)
        if whole.op == "+" and whole.args[1].is_(1) and 0 < low == whole.width - 1:
            counted = whole.args[0]  # The carry of an increment is how an FPGA does a wide AND.
            full = self.binary("==", self.slice(counted, 0, low), self.const(-1, low))
            return self.binary("^", self.slice(counted, low, 1), full)
        if whole.op != "cat":
            return self.node("slice", width, (whole,), low)
        parts = []
        for part in whole.args:
            first, end = max(low, 0), min(low + width, part.width)
            if first < end:
                parts.append(self.slice(part, first, end - first))
            low -= part.width
        return self.cat(parts)

    def cat(self, given: Iterable[Node]) -> Node:
        """The lowest part comes first."""
        parts: list[Node] = []
        for part in (p for each in given for p in (each.args if each.op == "cat" else [each])):
            if parts and (joined := self._join(parts[-1], part)):
                parts[-1] = joined
            elif part.width:
                parts.append(part)
        if len(parts) < 2:
            return parts[0] if parts else self.const(0, 0)
        return self.node("cat", sum(part.width for part in parts), tuple(parts))

    def _join(self, low: Node, high: Node) -> Node | None:
        width = low.width + high.width
        if low.op == high.op == "const":
            return self.const(low.detail | high.detail << low.width, width)
        same_word = low.op == high.op == "slice" and low.args == high.args
        if same_word and low.detail + low.width == high.detail:
            return self.slice(low.args[0], low.detail, width)
        bits = [part.args[0] if part.op == "repeat" else part for part in (low, high)]
        return self.repeat(bits[0], width) if bits[0] is bits[1] and bits[0].width == 1 else None

    def repeat(self, bit: Node, width: int) -> Node:
        if bit.op == "const":
            return self.const(-bit.detail, width)
        return bit if width == 1 else self.node("repeat", width, (bit,))

    def halves(self, wide: Node) -> tuple[Node, Node]:
        return self.slice(wide, 0, WORD), self.slice(wide, WORD, wide.width - WORD)

    def widen(self, value: Node, width: int, *, signed: bool = False) -> Node:
        if width <= value.width:
            return self.slice(value, 0, width)
        top = self.slice(value, value.width - 1, 1) if signed and value.width else self.const(0, 1)
        return self.cat([value, self.repeat(top, width - value.width)])

    def invert(self, value: Node) -> Node:
        if value.op == "const":
            return self.const(~value.detail, value.width)
        if value.width > WORD:
            return self.cat(map(self.invert, self.halves(value)))
        return value.args[0] if value.op == "~" else self.node("~", value.width, (value,))

    def any(self, value: Node) -> Node:
        return self.invert(self.binary("==", value, self.const(0, value.width)))

    def mux(self, test: Node, yes: Node, no: Node) -> Node:
        if test.op == "~":
            test, yes, no = test.args[0], no, yes
        yes = yes.args[1] if yes.op == "mux" and yes.args[0] is test else yes
        no = no.args[2] if no.op == "mux" and no.args[0] is test else no
        yes = self.const(1, 1) if yes is test else yes
        no = self.const(0, 1) if no is test else no
        if test.op == "const" or yes is no:
            return no if test.is_(0) else yes
        if yes.width > WORD:
            pairs = zip(self.halves(yes), self.halves(no), strict=True)
            return self.cat(self.mux(test, *pair) for pair in pairs)
        if yes.width == 1 and yes.op == no.op == "const":
            return test if yes.detail else self.invert(test)
        if yes.is_(0) and _never_both(test, no):
            return no
        return self.node("mux", yes.width, (test, yes, no))

    def binary(self, op: str, a: Node, b: Node) -> Node:
        """Both have one width, except in a shift."""
        width = 1 if op in _COMPARISONS else a.width
        if op in FOLDS and a.op == b.op == "const":
            return self.const(int(FOLDS[op](a.detail, b.detail)), width)
        if a.op == "const" and op in ("&", "|", "^", "+", "*", "=="):
            a, b = b, a
        if (b.is_(0) and op in ("|", "^", "+", "-", "<<", ">>", "s>>")) or not width:
            return a
        if (b.is_(-1) and op == "&") or (b.is_(1) and op == "*") or (a is b and op in ("&", "|")):
            return a
        if (b.is_(0) and op in ("&", "*")) or (b.is_(-1) and op == "|"):
            return b
        if op == "==" and a.op == "cat" and b.op == "const":
            return self._equal_in_parts(a, b)
        if op == "|" and (chosen := self._one_or_other(a, b) or self._one_or_other(b, a)):
            return chosen
        if a.width == 1 and op == "==":
            return self.binary("^", a, self.invert(b))
        if b.is_(-1) and op == "^":
            return self.invert(a)
        if a.width == 1 and op == "&":  # so that `b` is computed only when `a` holds
            return self.mux(a, b, self.const(0, 1))
        if a.width > WORD and (parts := self._in_halves(op, a, b)):
            return parts
        return self.node(op, width, (a, b))

    def _one_or_other(self, a: Node, b: Node) -> Node | None:
        """`a | b` in a simpler form, if `b` is switched off whenever `a` is on."""
        if b.op != "mux" or not b.args[1].is_(0):
            return None
        test, _, otherwise = b.args
        if a is test:
            return self.binary("|", a, otherwise)
        if a.op == "mux" and a.args[0] is test and a.args[2].is_(0):
            return self.mux(test, a.args[1], otherwise)
        return None

    def _equal_in_parts(self, parts: Node, wanted: Node) -> Node:
        """Comparisons of neighbouring bits become one."""
        tests: list[Node] = []
        low = 0
        for part in parts.args:
            test = self.binary("==", part, self.slice(wanted, low, part.width))
            low += part.width
            if tests and tests[-1].op == test.op == "==":
                a, b = map(self._join, tests[-1].args, test.args)
                if a and b:
                    tests[-1] = self.binary("==", a, b)
                    continue
            tests.append(test)
        return reduce(lambda a, b: self.binary("&", a, b), tests)

    def _in_halves(self, op: str, a: Node, b: Node) -> Node | None:
        apply, (a_low, a_high) = self.binary, self.halves(a)
        if op in ("<<", "*"):  # Seldom does anything use the high part.
            low = apply(op, a_low, b if op == "<<" else self.halves(b)[0])
            return self.cat([low, self.halves(self.node(op, a.width, (a, b)))[1]])
        if op == "s>>" and a_high.width == 1:
            fill = self.repeat(a_high, WORD)
            return self.cat([apply("^", apply(">>", apply("^", a_low, fill), b), fill), a_high])
        if op not in (*FOLDS, "s<"):
            return None
        b_low, b_high = self.halves(b)
        low, high = apply(op.removeprefix("s"), a_low, b_low), apply(op, a_high, b_high)
        if op == "==":
            return apply("&", low, high)
        if op in _COMPARISONS:
            return self.mux(apply("==", a_high, b_high), low, high)
        if op in ("+", "-"):
            carry = apply("<", low, a_low) if op == "+" else apply("<", a_low, b_low)
            high = apply(op, high, self.widen(carry, high.width))
        return self.cat([low, high])
