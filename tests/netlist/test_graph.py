"""Making a node simplifies it. The simpler form must have the same value."""

from itertools import product
from random import Random

import pytest

from coosca.netlist.flat.circuit import Circuit
from coosca.netlist.flat.graph import Graph, cone
from coosca.netlist.flat.sampled import sampled_values
from coosca.netlist.flat.tables import with_tables

ROWS = list(product(range(8), range(8), range(2)))


def values_of(circuit, **inputs):
    samples = {name: [v.to_bytes(8, "little") for v in given] for name, given in inputs.items()}
    values = sampled_values(circuit, samples)
    return [values[node].tolist() for node in circuit.outputs.values()]


def grown(graph, chance, known):
    """A new node from those that are known, and its value in each row by Python's arithmetic."""

    def some(width):
        if chance.random() < 0.3:
            value = chance.choice([0, 1, -1, chance.getrandbits(width)]) % (1 << width)
            return graph.const(value, width), [value] * len(ROWS)
        return chance.choice([each for each in known if each[0].width == width][-12:])

    a, x = chance.choice(known[:3] + known[-12:])
    (b, y), (c, z), ones = some(a.width), some(1), (1 << a.width) - 1
    match chance.randrange(6):
        case 0:
            return graph.mux(c, a, b), [p if r else q for p, q, r in zip(x, y, z, strict=True)]
        case 1:
            return graph.mux(c, b, a), [q if r else p for p, q, r in zip(x, y, z, strict=True)]
        case 2 if a.width < 4:
            return graph.cat([a, b]), [p | q << a.width for p, q in zip(x, y, strict=True)]
        case 3:
            low = chance.randrange(a.width)
            width = chance.randint(1, a.width - low)
            return graph.slice(a, low, width), [p >> low & (1 << width) - 1 for p in x]
    op = chance.choice(["==", "==", "|", "|", "&", "^", "+", "*", "<"])
    apply = eval(f"lambda p, q: (p {op} q) & {ones}")
    return graph.binary(op, a, b), list(map(apply, x, y))


@pytest.mark.parametrize("seed", range(3))
def test_random_graphs(seed):
    inputs = dict(zip("abc", zip(*ROWS, strict=True), strict=True))
    chance = Random(seed)
    for _ in range(150):
        graph = Graph()
        known = [
            (graph.node("input", max(given).bit_length(), (), name), list(given))
            for name, given in inputs.items()
        ]
        for _ in range(60):
            known.append(grown(graph, chance, known))
        circuit = Circuit(graph, outputs=dict(enumerate(node for node, _ in known)))
        assert values_of(circuit, **inputs) == [values for _, values in known]


def test_many_patterns_become_tables():
    graph, chance = Graph(), Random(0)
    word = graph.node("input", 20, (), "word")
    masks = [chance.getrandbits(20) for _ in range(70)]
    patterns = [(mask, mask & chance.getrandbits(20)) for mask in masks]
    tests = [
        graph.binary("==", graph.binary("&", word, graph.const(mask, 20)), graph.const(wanted, 20))
        for mask, wanted in patterns
    ]
    either = graph.binary("|", tests[0], tests[69])
    circuit = with_tables(Circuit(graph, outputs=dict(enumerate([*tests, either]))))
    assert not set(tests) & set(cone(circuit.roots()))

    words = [wanted | chance.getrandbits(20) & ~mask for mask, wanted in patterns]
    matches = [[int(word & mask == wanted) for word in words] for mask, wanted in patterns]
    assert values_of(circuit, word=words) == [*matches, list(map(max, matches[0], matches[69]))]
