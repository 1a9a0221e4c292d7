"""Works out what a circuit's logic gave in some cycles of a real run."""

from collections.abc import Mapping, Sequence

import numpy as np

from coosca.netlist.flat.circuit import Circuit
from coosca.netlist.flat.graph import FOLDS, WORD, Node, cone

Samples = Mapping[str, Sequence[bytes]]
"""What each input, register and small memory held in each of those cycles, as Verilator lays it
out."""


def sampled_bits(circuit: Circuit, samples: Samples) -> dict[Node, np.ndarray]:
    """For each node of one bit, whether it was high in each cycle."""
    values = sampled_values(circuit, samples)
    return {node: value.astype(bool) for node, value in values.items() if node.width == 1}


def sampled_values(circuit: Circuit, samples: Samples) -> dict[Node, np.ndarray]:
    count = len(next(iter(samples.values())))
    values: dict[Node, np.ndarray] = {}
    for node in cone(circuit.roots()):
        kind = np.uint64 if all(each.width <= WORD for each in (node, *node.args)) else object
        args = [values[arg].astype(kind) for arg in node.args]
        if node.op == "const":
            value = np.full(count, node.detail, kind)
        elif node.op in ("reg", "input"):
            value = np.array(
                [int.from_bytes(each, "little") for each in samples[node.detail]], kind
            )
        elif node.op == "read":
            value = _read(circuit, samples, node, args[0])
        else:
            value = _apply(node, args)
        ones = (1 << node.width) - 1
        values[node] = (value.astype(kind) & ones).astype(np.min_scalar_type(ones))
    return values


def _read(circuit: Circuit, samples: Samples, node: Node, addresses: np.ndarray) -> np.ndarray:
    if node.detail in samples:
        size = np.min_scalar_type((1 << node.width) - 1).itemsize
        rows = zip(samples[node.detail], addresses.tolist(), strict=True)
        words = [int.from_bytes(memory[n * size : (n + 1) * size], "little") for memory, n in rows]
        return np.array(words, np.uint64)
    if any(write.memory == node.detail for write in circuit.writes):  # It was too large to keep.
        return np.random.default_rng(node.number).integers(0, 1 << WORD, len(addresses), np.uint64)
    return np.array(circuit.memories[node.detail][1], np.uint64).take(addresses, mode="clip")


def _apply(node: Node, args: list[np.ndarray]) -> np.ndarray:
    a, b, sign = args[0], args[-1], 1 << node.args[0].width - 1
    match node.op:
        case "slice":
            return a >> node.detail
        case "cat":
            whole = np.zeros_like(a)
            for part, value in zip(node.args[::-1], args[::-1], strict=True):
                whole = whole << part.width | value
            return whole
        case "repeat":
            return -a
        case "mux":
            return np.where(a, args[1], args[2])
        case "~":
            return ~a
        case "parity":
            return np.array([each.bit_count() for each in a.tolist()])
        case "s<":
            return a ^ sign < b ^ sign
        case "<<":
            return a << np.minimum(b, node.width)
        case ">>":
            return a >> b
        case "s>>":
            return ((a ^ sign) >> (by := np.minimum(b, node.width - 1))) - (sign >> by)
    return FOLDS[node.op](a, b)
