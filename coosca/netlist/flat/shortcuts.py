"""Smaller copies of a circuit, each for a situation that a run is often in.

In most cycles nothing traps, no CSR is written and no page table is walked. A shortcut takes each
bit that stood still in the samples to be a constant, which removes the logic behind it. It first
checks every one of those guesses, and leaves the cycle to the whole circuit if any is wrong. So
bad samples can make a model slow, but never wrong.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from coosca.netlist.flat.circuit import Circuit
from coosca.netlist.flat.graph import Graph, Node, cone
from coosca.netlist.flat.sampled import Samples, sampled_bits
from coosca.netlist.flat.situations import Situation, find_situations
from coosca.netlist.flat.write import LAST_SHORTCUT, SHORTCUT, SHORTCUT_BITS, Shortcut

_OFTEN_NEEDED = 0.3  # A guess is checked in every cycle, so its bit must be worth computing.


def find_shortcuts(circuit: Circuit, samples: Samples) -> list[Shortcut]:
    bits = sampled_bits(circuit, samples)
    return [
        _shortcut(circuit, number, situation, _guesses(circuit, bits, situation.cycles))
        for number, situation in enumerate(find_situations(bits), 1)
    ]


def _guesses(
    circuit: Circuit, bits: Mapping[Node, np.ndarray], cycles: np.ndarray
) -> dict[Node, bool]:
    still = {}
    for node, high in bits.items():
        if (levels := high[cycles]).all() or not levels.any():
            still[node] = bool(levels[0])
    roots = circuit.roots()
    needed = dict.fromkeys(roots, cycles)
    for node in reversed(cone(roots)):
        if (when := needed.get(node)) is None:
            continue
        uses = [(arg, when) for arg in node.args]
        if node.op == "mux":
            test, yes, no = node.args
            if test not in still and yes in still and still[yes] == still.get(no):
                del uses[0]
            else:
                uses[1:] = (yes, when & bits[test]), (no, when & ~bits[test])
        for arg, used in uses:
            needed[arg] = needed[arg] | used if arg in needed else used
    often = _OFTEN_NEEDED * cycles.sum()
    return {n: level for n, level in still.items() if n in needed and needed[n].sum() >= often}


def _shortcut(
    whole: Circuit, number: int, situation: Situation, guesses: Mapping[Node, bool]
) -> Shortcut:
    graph = whole.graph
    simpler: dict[Node, Node] = {}
    # `simpler[node]` equals `node` so long as all of `doubts[node]` are low.
    doubts: dict[Node, frozenset[Node]] = {}
    for node in cone([*whole.roots(), *whole.registers]):
        args = [simpler[arg] for arg in node.args]
        used = node.args
        if node.op == "mux" and args[0].op == "const":
            used = used[0], used[1 if args[0].detail else 2]
        elif node.op == "mux" and args[1] is args[2]:
            used = used[1:]
        simpler[node] = made = graph.remake(node, args)
        doubts[node] = frozenset().union(*(doubts[arg] for arg in used))
        if node in guesses and made.op != "const":
            simpler[node] = graph.const(guesses[node], 1)
            doubts[node] |= {graph.invert(made) if guesses[node] else made}

    checks: set[Node] = set()

    def checked(node: Node) -> Node:
        checks.update(doubts[node])
        return simpler[node]

    circuit = whole.rewritten(checked)
    changing = {
        register: (first, following)
        for register, (first, following) in circuit.registers.items()
        if following is not simpler[register] or not doubts[register] <= checks
    }
    # A check on registers that the shortcut leaves alone still holds if it is taken again.
    moves: dict[Node, bool] = {}
    for node in cone(checks):
        own = node.op in ("input", "read") or node in changing
        moves[node] = own or any(moves[arg] for arg in node.args)
    mark, last = (graph.node("reg", SHORTCUT_BITS, (), name) for name in (SHORTCUT, LAST_SHORTCUT))
    again = graph.binary("==", last, this := graph.const(number, SHORTCUT_BITS))
    settled = graph.mux(again, graph.const(0, 1), _any(graph, (c for c in checks if not moves[c])))
    fresh = _any(graph, (check for check in checks if moves[check]))
    return Shortcut(
        replace(circuit, registers=changing | {mark: (0, this)}),
        (*situation.tests, (settled, False), (fresh, False)),
    )


def _any(graph: Graph, bits: Iterable[Node]) -> Node:
    """Those that come from one word are tested together."""
    masks: dict[Node, int] = {}
    for bit in sorted(bits, key=lambda node: node.number):
        word, mask = _bits_tested(bit)
        masks[word] = masks.get(word, 0) | mask
    terms = [graph.any(graph.binary("&", w, graph.const(m, w.width))) for w, m in masks.items()]
    while len(terms) > 1:
        terms = [*terms[2:], graph.binary("|", *terms[:2])]
    return terms[0] if terms else graph.const(0, 1)


def _bits_tested(bit: Node) -> tuple[Node, int]:
    """A word and a mask, such that `bit` is high just when the word has a bit under the mask."""
    if bit.op == "slice":
        return bit.args[0], 1 << bit.detail
    if bit.op == "~" and bit.args[0].op == "==":
        masked, other = bit.args[0].args
        if other.is_(0) and masked.op == "&" and masked.args[1].op == "const":
            return masked.args[0], masked.args[1].detail
    return bit, 1
