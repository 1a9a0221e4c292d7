"""Finds the design's own signals along a path through mapped cells.

Mapping keeps the names of registers and of nothing else. So the netlists from before and after it
are given the same random values in their registers, and a wire that then follows a named signal
in every trial, or is its opposite, is taken to be that signal.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from coosca.netlist.design import Design, explaining_faults
from coosca.netlist.walk import part_name
from coosca.synthesize.asic.timing import Arrival
from coosca.synthesize.critical_path import Origins
from coosca.synthesize.report import PathStep

_TRIALS = 4096  # They run all at once, as the bits of an integer.
_ONES = (1 << _TRIALS) - 1
_FEWEST_CHANGES = 16  # A wire that hardly ever changes could be mistaken for many others.
_GATES: dict[str, Callable[..., int]] = {
    "$_BUF_": lambda A: A,
    "$_NOT_": lambda A: _ONES ^ A,
    "$_AND_": lambda A, B: A & B,
    "$_OR_": lambda A, B: A | B,
    "$_XOR_": lambda A, B: A ^ B,
    "$_XNOR_": lambda A, B: _ONES ^ A ^ B,
    "$_MUX_": lambda A, B, S: A & ~S | B & S,
}


def _random(name: str) -> int:
    """Mostly zeros in some trials and mostly ones in others, so that long comparisons come true."""
    quarter = _TRIALS // 4
    a, b, c, d, e = (Random(f"{name} {n}").getrandbits(quarter) for n in range(5))
    parts = a, b & c, b | d, a & b & c & d & e
    return sum(part << quarter * place for place, part in enumerate(parts))


class _Netlist:
    """One module of Yosys's JSON. The cells in `stores` hold state, and the rest are logic."""

    def __init__(self, modules: dict[str, Any], name: str) -> None:
        self.modules, self.module = modules, modules[name]
        self.drivers = {
            bit: (cell, port, index)
            for cell, about in self.module["cells"].items()
            for port, bits in about["connections"].items()
            if about.get("port_directions", {}).get(port) == "output"
            for index, bit in enumerate(bits)
        }
        self._inner = cache(lambda kind: _Netlist(modules, kind))

    def values(self, inputs: Callable[[str, int], int], stores: set[str]) -> Callable[[Any], int]:
        """A function that gives a bit's value in each trial."""
        known: dict[Any, int] = {"0": 0, "1": _ONES}
        for port, about in self.module["ports"].items():
            if about["direction"] == "input":
                known |= {bit: inputs(port, index) for index, bit in enumerate(about["bits"])}

        def value(bit: Any) -> int:
            if bit not in known:
                known[bit] = computed(*self.drivers[bit]) if bit in self.drivers else 0
            return known[bit]

        def computed(name: str, port: str, index: int) -> int:
            kind, wires = (self.module["cells"][name][key] for key in ("type", "connections"))
            if name in stores:
                return _random(f"{name} {port} {index}")
            if kind in _GATES:
                return _GATES[kind](**{p: value(bits[0]) for p, bits in wires.items() if p != port})
            inner = self._inner(kind)
            inside = inner.values(lambda pin, n: value(wires[pin][n]), set())
            return inside(inner.module["ports"][port]["bits"][index])

        return value


def named_steps(folder: Path, top: str, path: Sequence[Arrival], design: Design) -> list[PathStep]:
    """`folder` has the netlists as `before.json` and `after.json`."""
    before, after = (
        _Netlist(json.loads((folder / f"{name}.json").read_text())["modules"], top)
        for name in ("before", "after")
    )
    stores = {name for name, cell in before.module["cells"].items() if cell["type"] not in _GATES}
    old, new = (each.values(lambda p, n: _random(f"{p} {n}"), stores) for each in (before, after))
    origins, steps = Origins(design, {}), list[PathStep]()

    with explaining_faults():  # for its room to recurse
        names = defaultdict(list)
        for name, net in before.module["netnames"].items():
            for index, bit in enumerate(net["bits"] if not net["hide_name"] else ()):
                names[_either_way(old(bit))].append((name, index))
        for arrival, bit in _outputs(after, path):
            trials = _either_way(new(bit))
            aliases = names[trials] if trials.bit_count() >= _FEWEST_CHANGES else []
            if step := _step(aliases, origins):
                if steps and replace(steps[-1], nanoseconds=0) == step:
                    steps.pop()
                steps.append(replace(step, nanoseconds=arrival.nanoseconds))
    return steps


def _either_way(trials: int) -> int:
    return min(trials, _ONES ^ trials, key=lambda each: (each.bit_count(), each))


def _outputs(netlist: _Netlist, path: Sequence[Arrival]) -> Iterator[tuple[Arrival, Any]]:
    """The bit that each pin drives. The path's end stands for the output of its register."""
    for arrival in path:
        cell = netlist.module["cells"][arrival.cell]
        outputs = [port for port, flow in cell["port_directions"].items() if flow == "output"]
        port, _, index = arrival.pin.rstrip("]").partition("[")
        if port in outputs:
            yield arrival, cell["connections"][port][int(index or 0)]
        elif arrival is path[-1]:
            yield (
                arrival,
                cell["connections"][next(p for p in outputs if p in cell["connections"])][0],
            )


def _step(aliases: Sequence[tuple[str, int]], origins: Origins) -> PathStep | None:
    if step := next(filter(None, (origins.of_signal(*alias) for alias in aliases)), None):
        # A memory's module is coosca's own making, and its line would tell a user nothing.
        return replace(step, source="") if step.source.startswith("chip/") else step
    rows = (re.fullmatch(r"(.*)\.memory\.(rows\[\d+\])", name) for name, _ in aliases)
    if row := next(filter(None, rows), None):
        return PathStep(0, part_name(["top", *row[1].split(".")]), row[2], "", exact=True)
    return None
