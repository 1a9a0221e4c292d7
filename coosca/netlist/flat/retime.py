"""Lets one pass over the logic do a whole cycle.

A cycle's outputs and its next state share most of their logic, but the state also needs the
inputs, which come only after the outputs are seen. As each input goes straight into a register,
those few registers can be worked out at the start of the next pass instead. The outputs are then
registers, and the world outside sees no difference.
"""

from dataclasses import replace
from functools import cache

from coosca.netlist.flat.circuit import Circuit, Unsupported
from coosca.netlist.flat.graph import Node


def retime(old: Circuit) -> Circuit:
    """Also leaves out the registers that nothing depends on."""
    graph = old.graph
    new = Circuit(graph, old.inputs, memories=old.memories)
    pending: list[tuple[Node, int, Node]] = []

    @cache
    def sees_inputs(node: Node) -> bool:
        return node.op == "input" or any(map(sees_inputs, node.args))

    @cache
    def now(node: Node) -> Node:
        if node.op == "input":
            raise Unsupported("logic that uses the clock, or an input, as data")
        if node.op != "reg":
            return graph.remake(node, [now(arg) for arg in node.args])
        first, following = old.registers[node]
        if sees_inputs(following):
            return a_cycle_ago(following)
        pending.append((node, first, following))
        return node

    @cache
    def a_cycle_ago(node: Node) -> Node:
        if node.op == "const" or sees_inputs(node):
            return graph.remake(node, [a_cycle_ago(arg) for arg in node.args])
        kept = graph.node("reg", node.width, (), f"before{node.number}")
        pending.append((kept, old.registers[node][0] if node.op == "reg" else 0, node))
        return kept

    new.outputs = {name: now(node) for name, node in old.outputs.items()}
    new.writes = [
        replace(write, enable=now(write.enable), address=now(write.address), data=now(write.data))
        for write in old.writes
    ]
    new.instances = [
        replace(each, inputs={port: now(node) for port, node in each.inputs.items()})
        for each in old.instances
    ]
    while pending:
        register, first, following = pending.pop()
        new.registers[register] = first, now(following)
    return new
