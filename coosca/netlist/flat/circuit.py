"""A whole design: a graph's words, with the registers, memories and ports between them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from coosca.netlist.flat.graph import Graph, Node


class Unsupported(Exception):
    """Says what the flat form cannot hold, as in "a second clock"."""


@dataclass
class Write:
    memory: str
    low: int
    enable: Node
    address: Node
    data: Node


@dataclass
class Instance:
    """A Verilog module. It stays outside the graph, where its outputs are nodes called "wire"."""

    cell: Any
    inputs: dict[str, Node]
    clocks: list[str]
    """The ports that take the clock."""
    outputs: dict[str, list[Node]]
    """The words of each port, the lowest first."""


@dataclass
class Circuit:
    graph: Graph
    inputs: dict[str, int] = field(default_factory=dict)
    outputs: dict[str, Node] = field(default_factory=dict)
    registers: dict[Node, tuple[int, Node]] = field(default_factory=dict)
    """The first value of each, and its next."""
    memories: dict[str, tuple[int, list[int]]] = field(default_factory=dict)
    """The width of each, and its first contents."""
    writes: list[Write] = field(default_factory=list)
    instances: list[Instance] = field(default_factory=list)

    def rewritten(self, new: Callable[[Node], Node]) -> "Circuit":
        """A copy in which `new` has replaced all that is output, stored or given to an instance."""
        writes = [replace(write, enable=new(write.enable)) for write in self.writes]
        return replace(
            self,
            outputs={name: new(node) for name, node in self.outputs.items()},
            registers={each: (first, new(node)) for each, (first, node) in self.registers.items()},
            writes=[
                replace(write, address=new(write.address), data=new(write.data))
                for write in writes
                if not write.enable.is_(0)
            ],
            instances=[
                replace(each, inputs={port: new(node) for port, node in each.inputs.items()})
                for each in self.instances
            ],
        )

    def roots(self) -> list[Node]:
        found: list[Node] = []

        def note(node: Node) -> Node:
            found.append(node)
            return node

        self.rewritten(note)
        return found
