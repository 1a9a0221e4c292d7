"""Finds the conditions under which each value is needed, and orders the statements to suit."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from coosca.netlist.flat.circuit import Circuit
from coosca.netlist.flat.graph import Graph, Node, cone

Condition = tuple[Node, bool]
Guard = tuple[Condition, ...]
LEAVES = ("const", "reg", "input", "wire")
_WORTH_A_BRANCH = 8  # operations; a branch that guards fewer costs more than it saves


@dataclass(eq=False)
class Update:
    """`target` takes the last of `args`. For a memory, the first is the address."""

    target: str
    args: tuple[Node, ...]
    low: int | None = None


@dataclass(eq=False)
class If:
    condition: Condition
    body: list["Statement"]


Statement = Node | Update | If
_Task = Node | Update


def schedule(circuit: Circuit, outer: Guard = ()) -> tuple[list[Statement], list[Statement]]:
    """All the statements, and the block among them that runs if `outer` holds, which has every
    update. No memory is read after any is written."""
    updates, resets = _updates(circuit)
    scheduler = _Scheduler({update: outer + guard for update, guard in (updates | resets).items()})
    block: list[Statement] = []
    statements = block
    for depth, condition in enumerate(outer):
        branch = If(condition, [])
        block += [*_tidy(scheduler.emit([condition[0]], outer[:depth])), branch]
        block = branch.body
    groups: dict[Guard, list[Update]] = {}  # Updates under one condition go together.
    writes = [update for update in updates if update.low is not None]
    for update, guard in updates.items():
        if update.low is None:
            groups.setdefault(guard[:1], []).append(update)
    late = [*writes, *resets]
    needed = cone(node for update in late for node in scheduler.inputs_of(update))
    steps: list[list] = [
        [update for group in groups.values() for update in group],
        [node for node in needed if node.op == "read"],
        writes,
        list(resets),
    ]
    block += _tidy([statement for step in steps for statement in scheduler.emit(step, outer)])
    return statements, block


def _updates(circuit: Circuit) -> tuple[dict[Update, Guard], dict[Update, Guard]]:
    graph = circuit.graph
    updates: dict[Update, Guard] = {}
    resets: dict[Update, Guard] = {}
    for name, value in circuit.outputs.items():
        updates[Update(name, (value,))] = ()
    tests = Counter(node.args[0] for _, node in circuit.registers.values() if _resets(node))
    reset = max(tests, key=tests.__getitem__, default=None)
    for register, (_, following) in circuit.registers.items():
        if reset and _resets(following) and following.args[0] is reset:
            resets[Update(register.detail, (following.args[1],))] = ((reset, True),)
            following = following.args[2]
        enable, changed = _split_enable(graph, register, following)
        if changed:
            updates[Update(register.detail, (changed,))] = _implied(enable, True)
    for write in circuit.writes:
        update = Update(write.memory, (write.address, write.data), write.low)
        updates[update] = _implied(write.enable, True)
    return updates, resets


def _resets(following: Node) -> bool:
    return following.op == "mux" and following.args[1].op == "const"


def _split_enable(graph: Graph, register: Node, following: Node) -> tuple[Node, Node | None]:
    """When the register changes, and to what."""

    @cache
    def split(node: Node) -> tuple[Node, Node | None]:
        if node is register:
            return graph.const(0, 1), None
        if node.op != "mux":
            return graph.const(1, 1), node
        test = node.args[0]
        (if_yes, yes), (if_no, no) = map(split, node.args[1:])
        return graph.mux(test, if_yes, if_no), graph.mux(test, yes, no) if yes and no else yes or no

    return split(following)


def _implied(test: Node, level: bool) -> Guard:
    """Simpler conditions that all hold just when `test` is at `level`."""
    if test.is_(level):
        return ()
    if test.op == "~":
        return _implied(test.args[0], not level)
    if test.op == "mux":
        first, yes, no = test.args
        if no.is_(not level) or yes.is_(not level):
            taken = no.is_(not level)
            return (*_implied(first, taken), *_implied(yes if taken else no, level))
    return ((test, level),)


class _Scheduler:
    def __init__(self, updates: dict[Update, Guard]) -> None:
        self._guards: dict[_Task, Guard] = {**updates}  # type: ignore[dict-item]
        self._done: set[_Task] = set()
        self._find_guards(updates)

    def _find_guards(self, updates: dict[Update, Guard]) -> None:
        """A node's guard holds the conditions that all of its uses are under."""
        guards = self._guards

        def use(node: Node, guard: Guard) -> None:
            known = guards.get(node, dict.fromkeys(guard))
            guards[node] = tuple(condition for condition in known if condition in guard)

        for update, guard in updates.items():
            for place, (test, _) in enumerate(guard):
                use(test, guard[:place])
            for arg in update.args:
                use(arg, guard)
        for node in reversed(cone(node for node in guards if isinstance(node, Node))):
            for place, arg in enumerate(node.args):
                chosen = _implied(node.args[0], place == 1) if node.op == "mux" and place else ()
                use(arg, guards[node] + chosen)

    def emit(self, tasks: Iterable[_Task], inside: Guard) -> list[Statement]:
        statements: list[Statement] = []
        queue = list(tasks)
        for place, task in enumerate(queue):
            if task in self._done or (isinstance(task, Node) and task.op in LEAVES):
                continue
            condition = self._next_condition(task, inside)
            if condition is None:
                statements += self.emit(task.args, inside)
                statements.append(task)
                self._done.add(task)
                continue
            together = [task]
            for other in queue[place + 1 :]:
                if condition in self._guards[other]:
                    together.append(other)
                elif isinstance(other, Update) and other.low is not None:
                    break  # The writes to a memory keep their order.
            outside = [condition[0], *self._needed_outside(together, condition)]
            statements += self.emit(outside, inside)
            statements.append(If(condition, self.emit(together, (*inside, condition))))
        return statements

    def inputs_of(self, task: _Task) -> list[Node]:
        return [*task.args, *(test for test, _ in self._guards[task])]

    def _next_condition(self, task: _Task, inside: Guard) -> Condition | None:
        return next((each for each in self._guards[task] if each not in inside), None)

    def _needed_outside(self, tasks: list[_Task], condition: Condition) -> Iterator[Node]:
        """What these tasks depend on, that is also used when `condition` does not hold."""
        seen, stack = set(tasks), [task for task in tasks if task not in self._done]
        while stack:
            task = stack.pop()
            for node in self.inputs_of(task):
                if node in seen or node in self._done or node.op in LEAVES:
                    continue
                seen.add(node)
                if condition in self._guards[node]:
                    stack.append(node)
                else:
                    yield node


def _tidy(statements: list[Statement]) -> list[Statement]:
    """Joins neighbouring branches, and does without those that guard too little."""
    joined: list[Statement] = []
    for statement in statements:
        last = joined[-1] if joined else None
        match last, statement:
            case If(first, body), If(second, more) if first == second:
                body += more
            case _:
                joined.append(statement)
    tidied: list[Statement] = []
    for statement in joined:
        if isinstance(statement, If):
            statement.body = _tidy(statement.body)
            if sum(map(_cost, statement.body)) < _WORTH_A_BRANCH:
                tidied += statement.body
                continue
        tidied.append(statement)
    return tidied


def _cost(statement: Statement) -> int:
    if not isinstance(statement, Node):
        return _WORTH_A_BRANCH  # An update must not happen unless its condition holds.
    return 2 * len(statement.args) - 2 if statement.op == "cat" else 1
