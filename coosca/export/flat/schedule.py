"""Works out under which conditions each value is needed, and an order to compute them in."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator

from coosca.export.flat.graph import Graph, Node

Literal = tuple[Node, bool]
Guard = tuple[Literal, ...]
"""Conditions that all hold whenever a value is needed."""

_WORTH_A_BRANCH = 4  # operations that a condition must save
_FREE = ("const", "state")


class Schedule:
    """`order` lists the nodes that need a variable. The rest are written where they are used."""

    def __init__(self, graph: Graph, uses: Iterable[tuple[Node, Guard]]) -> None:
        self.guards: dict[Node, Guard] = {}
        self._users: Counter[Node] = Counter()
        self.named: set[Node] = set()
        for node, guard in uses:
            self._use(node, guard)
            self.named.add(node)
        live = []
        for node in reversed(graph.nodes.values()):
            if node in self.guards and node.kind not in _FREE:
                live.append(node)
                for operand, guard in _operand_guards(node, self.guards[node]):
                    self._use(operand, guard)
                if node.kind == "slice":  # Verilog can slice only a variable
                    self.named.add(node.operands[0])
        self.named |= {node for node in live if self._users[node] > 1}
        self._drop_weak_conditions(live)
        self.named.intersection_update(live)
        self.order = list(self._sort())

    def _use(self, node: Node, guard: Guard) -> None:
        self._users[node] += 1
        old = self.guards.setdefault(node, guard)
        if old is not guard and old:
            self.guards[node] = tuple(literal for literal in old if literal in guard)

    def _drop_weak_conditions(self, live: list[Node]) -> None:
        saved = Counter(literal for node in live for literal in self.guards[node])
        for node in live:
            guard = tuple(each for each in self.guards[node] if saved[each] >= _WORTH_A_BRANCH)
            self.guards[node] = guard
        unseen = list(self.named.intersection(live))
        while unseen:
            for condition, _ in self.guards[unseen.pop()]:
                if condition not in self.named and condition.kind not in _FREE:
                    self.named.add(condition)
                    unseen.append(condition)

    def _needs(self, node: Node) -> Iterator[Node]:
        for operand in node.operands:
            yield from [operand] if operand in self.named else self._needs(operand)

    def _sort(self) -> Iterator[Node]:
        """Stays under a condition while there is work there, and enters one as late as it can,
        so that each is tested few times."""
        waiting: dict[Node, int] = {}
        dependents: dict[Node, list[Node]] = {}
        ready: dict[Guard, list[tuple[int, Node]]] = {}
        for node in sorted(self.named, key=lambda node: node.number):
            conditions = (each for each, _ in self.guards[node] if each in self.named)
            needs = {*self._needs(node), *conditions}
            waiting[node] = len(needs)
            for need in needs:
                dependents.setdefault(need, []).append(node)
            if not needs:
                ready.setdefault(self.guards[node], []).append((node.number, node))

        here: Guard = ()
        while ready:
            if here not in ready:
                here = min(ready, key=lambda guard: (-shared_length(guard, here), len(guard)))
            _, node = heapq.heappop(ready[here])
            if not ready[here]:
                del ready[here]
            yield node
            for dependent in dependents.get(node, ()):
                waiting[dependent] -= 1
                if not waiting[dependent]:
                    entry = (dependent.number, dependent)
                    heapq.heappush(ready.setdefault(self.guards[dependent], []), entry)


def literal(condition: Node, holds: bool) -> Literal:
    return (condition.operands[0], not holds) if condition.kind == "~" else (condition, holds)


def shared_length(first: Guard, second: Guard) -> int:
    length = 0
    while length < len(first) and length < len(second) and first[length] == second[length]:
        length += 1
    return length


def _operand_guards(node: Node, guard: Guard) -> Iterator[tuple[Node, Guard]]:
    def given(condition: Node, holds: bool) -> Guard:
        new = literal(condition, holds)
        return guard if new in guard else (*guard, new)

    if node.kind == "mux":
        condition, chosen, otherwise = node.operands
        yield from ((condition, guard), (chosen, given(condition, True)))
        yield otherwise, given(condition, False)
    elif node.kind == "&" and node.width == 1:
        first, second = node.operands
        yield from ((first, guard), (second, given(first, True)))
    else:
        yield from ((operand, guard) for operand in node.operands)
