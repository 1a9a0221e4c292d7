"""Amaranth's operators as nodes, in machine words wherever that can be done."""

from coosca.export.flat.graph import Bit, Graph, Node

WORD = 64
_REDUCTIONS = {"b": "r|", "r|": "r|", "r&": "r&", "r^": "r^"}
_COMPARISONS = ("==", "!=", "u<", "u>", "u<=", "u>=", "s<", "s>", "s<=", "s>=")


def operate(graph: Graph, operator: str, inputs: list[list[Bit]], width: int) -> list[Bit]:
    """The low `width` bits of the result. Operands may be cut to what those depend on."""
    if operator in _REDUCTIONS:
        return graph.bits(_reduce(graph, _REDUCTIONS[operator], inputs[0]))
    if operator in _COMPARISONS:
        return graph.bits(_compare(graph, operator, *inputs))
    if operator in ("~", "&", "|", "^", "m"):
        return _bitwise(graph, operator, inputs, width)
    if operator == "-" and len(inputs) == 1:
        inputs = [[0] * width, inputs[0]]
    if operator in ("+", "-") and WORD < width <= 2 * WORD:
        return _wide_sum(graph, operator, inputs[0], inputs[1], width - WORD)
    if not inputs[1]:  # a shift by a value of no bits
        return inputs[0]
    left, right = map(graph.pack, inputs)
    result = graph.node(operator, left.width, left, right)
    if operator[1:] in ("//", "%"):
        result = graph.mux(graph.node("r|", 1, right), result, graph.const(0, left.width))
    return graph.bits(result)


def _bitwise(graph: Graph, operator: str, inputs: list[list[Bit]], width: int) -> list[Bit]:
    bits = []
    for low in range(0, width, WORD):
        words = [graph.pack(value[low : low + WORD]) for value in inputs[operator == "m" :]]
        if operator == "m":
            word = graph.mux(graph.pack(inputs[0]), *words)
        else:
            word = graph.invert(*words) if operator == "~" else graph.bitwise(operator, *words)
        bits += graph.bits(word)
    return bits


def _reduce(graph: Graph, operator: str, bits: list[Bit]) -> Node:
    combine = operator[1]
    result = graph.one if combine == "&" else graph.zero
    if len({bit if isinstance(bit, int) else bit[0] for bit in bits}) == len(bits):
        # Separate wires: gathering them into a word first would cost more.
        for bit in bits:
            result = graph.bitwise(combine, result, graph.pack([bit]))
        return result
    for low in range(0, len(bits), WORD):
        word = graph.node(operator, 1, graph.pack(bits[low : low + WORD]))
        result = graph.bitwise(combine, result, word)
    return result


def _compare(graph: Graph, operator: str, left: list[Bit], right: list[Bit]) -> Node:
    if not left:
        return graph.one if operator.endswith("=") and operator != "!=" else graph.zero
    while len(left) > 1:
        extended = left[-1] == left[-2] and right[-1] == right[-2]
        if not extended and (left[-1] != right[-1] or operator[0] == "s"):
            break
        left, right = left[:-1], right[:-1]
    if operator in ("==", "!=") and len(left) == 1:
        differs = graph.bitwise("^", graph.pack(left), graph.pack(right))
        return differs if operator == "!=" else graph.invert(differs)
    return graph.node(operator, 1, graph.pack(left), graph.pack(right))


def _wide_sum(
    graph: Graph, operator: str, left: list[Bit], right: list[Bit], split: int
) -> list[Bit]:
    """The lowest `split` bits, then a whole word with their carry or borrow."""
    low_left, low_right = graph.pack(left[:split]), graph.pack(right[:split])
    low = graph.node(operator, split, low_left, low_right)
    carry = graph.node("u<", 1, *((low, low_left) if operator == "+" else (low_left, low_right)))
    high = graph.node(operator, WORD, graph.pack(left[split:]), graph.pack(right[split:]))
    high = graph.node(operator, WORD, high, graph.pack([*graph.bits(carry), *[0] * (WORD - 1)]))
    return graph.bits(low) + graph.bits(high)
