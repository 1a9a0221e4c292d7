"""Matches a word against many bit patterns at once, as a decoder must, by looking it up.

Each byte of the word has a table, which gives a bit for each pattern that the byte agrees with.
The AND of those entries tells which patterns match, 64 at a time.
"""

from dataclasses import replace
from functools import reduce

from coosca.netlist.flat.circuit import Circuit
from coosca.netlist.flat.graph import WORD, Graph, Node, cone

_FEWEST_PATTERNS = 12
_BYTE = 8

_Pattern = tuple[int, int]  # a mask, and the bits wanted under it


def with_tables(old: Circuit) -> Circuit:
    graph, nodes = old.graph, cone(old.roots())
    circuit = replace(old, memories=dict(old.memories))
    by_word: dict[Node, dict[Node, _Pattern]] = {}
    for node in nodes:
        if node.op == "==" and node.args[0].op == "&":
            (word, mask), wanted = node.args[0].args, node.args[1]
            if mask.op == wanted.op == "const" and not wanted.detail & ~mask.detail:
                by_word.setdefault(word, {})[node] = mask.detail, wanted.detail

    new: dict[Node, Node] = {}
    # For a node that ORs some patterns: the results of the look-ups, and which bits of each.
    among: dict[Node, dict[Node, int]] = {}
    for node in nodes:
        if node.op == "|" and all(arg in among for arg in node.args):
            a, b = (among[arg] for arg in node.args)
            among[node] = {found: a.get(found, 0) | b.get(found, 0) for found in a | b}
        if node in among:
            new[node] = _any_of(graph, among[node])
        else:
            new[node] = graph.remake(node, [new[arg] for arg in node.args])
        if len(patterns := list(by_word.get(node, {}).items())) >= _FEWEST_PATTERNS:
            for first in range(0, len(patterns), WORD):
                some = dict(patterns[first : first + WORD])
                found = _look_up(circuit, new[node], list(some.values()))
                among |= {test: {found: 1 << bit} for bit, test in enumerate(some)}
    return circuit.rewritten(new.__getitem__)


def _look_up(circuit: Circuit, word: Node, patterns: list[_Pattern]) -> Node:
    graph, width = circuit.graph, len(patterns)
    found = graph.const(-1, width)
    for low in range(0, word.width, _BYTE):
        byte = graph.slice(word, low, min(_BYTE, word.width - low))
        parts = [(mask >> low & 0xFF, wanted >> low & 0xFF) for mask, wanted in patterns]
        if any(mask for mask, _ in parts):
            name = f"table{len(circuit.memories)}"
            entries = [
                sum((value & mask == wanted) << bit for bit, (mask, wanted) in enumerate(parts))
                for value in range(1 << byte.width)
            ]
            circuit.memories[name] = width, entries
            found = graph.binary("&", found, graph.node("read", width, (byte,), name))
    return found


def _any_of(graph: Graph, among: dict[Node, int]) -> Node:
    tests = [
        graph.any(graph.binary("&", found, graph.const(bits, found.width)))
        for found, bits in among.items()
    ]
    return reduce(lambda a, b: graph.binary("|", a, b), tests)
