"""A design's Verilated model, with as little work as the cache allows.

Two steps are cached. A design whose inputs are unchanged is not elaborated again, and Verilog
that was seen before is not compiled again.
"""

import inspect
import json
import os
import pickle
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import amaranth

from coosca import system
from coosca.errors import DesignError
from coosca.netlist.flat import Circuit
from coosca.netlist.flat.graph import Node
from coosca.simulate.inputs import Inputs, outline, watching
from coosca.simulate.native import MOST_EVENTS, MOST_STAGES
from coosca.simulate.purity import can_be_watched
from coosca.simulate.verilate import WaveFormat, verilate
from coosca.system import SoC
from coosca.tools import cached, digest, say, scratch_folder, working, write_atomically

_FORMAT_VERSION = 5
_IMPORTED_AT = time.time()
_VERILOG, _CIRCUIT = "coosca_sim.v", "circuit.pickle"
_PICKLED_CODE = [Path(inspect.getfile(kind)) for kind in (Circuit, Node)]


@dataclass(frozen=True)
class Event:
    name: str
    kind: str
    """`stall`, `redirect` or `count`."""
    brick: str
    stage: str | None


@dataclass(frozen=True)
class Elaborated:
    verilog: str
    events: tuple[Event, ...]
    stages: tuple[str, ...]
    ports: dict[str, bool]
    """Whether each is an input."""
    not_flat_because: str | None = None
    circuit: Path | None = None


@dataclass(frozen=True)
class Model:
    library: Path
    events: tuple[Event, ...]
    stages: tuple[str, ...]
    circuit: Path | None = None
    """The file of the graph from which the flat Verilog was written, if a run can be tuned."""


@dataclass(frozen=True)
class _Loaded:
    key: str
    outline: str


_loaded: WeakKeyDictionary[SoC, _Loaded] = WeakKeyDictionary()
_inputs: WeakKeyDictionary[SoC, Inputs] = WeakKeyDictionary()
_elaborated: WeakKeyDictionary[SoC, dict[bool, Elaborated]] = WeakKeyDictionary()


def load_design(name_or_path: str | os.PathLike, settings: Mapping[str, Any] | None = None) -> SoC:
    """As `coosca.system.load_design`, but notes what the design reads, so that a later process
    need not elaborate it. Do not patch its classes afterwards: the cache cannot see that."""
    with watching() as inputs:
        soc = system.load_design(name_or_path, settings)
    assert soc.origin
    inputs.unknowable |= not can_be_watched(soc.origin)
    _inputs[soc] = inputs
    state, shape = digest(inputs.answers, soc.origin.sources), _outline(soc)
    # A file saved since this process began may differ from the code that is running.
    settled = all(source.stat().st_mtime < _IMPORTED_AT for source in soc.origin.sources)
    if settled and not inputs.unknowable:
        versions = [_FORMAT_VERSION, amaranth.__version__]
        _loaded[soc] = _Loaded(digest(versions, state, shape, outline(soc.origin)), shape)
    return soc


def build_model(soc: SoC, wave: WaveFormat | None = None) -> Model:
    """Compiles the simulator of `soc`, or finds it in the cache. With `wave` it can write one."""
    design = elaborate(soc, flat=wave is None)
    return Model(verilate(design.verilog, wave), design.events, design.stages, design.circuit)


def elaborate(soc: SoC, *, flat: bool = False) -> Elaborated:
    """The Verilog of coosca_sim. Each form is made once at most, so do not change `soc` later."""
    forms = _elaborated.setdefault(soc, {})
    if flat not in forms:
        loaded = _loaded.get(soc)
        note = None
        if loaded and loaded.outline == _outline(soc):
            note = scratch_folder("designs") / f"{loaded.key}{'-flat' * flat}.json"
        forms[flat] = (note and _recall(soc, note)) or _elaborate(soc, note, flat)
        # A ForeignCore's clock may be gated, which its author can do nothing about.
        if (reason := forms[flat].not_flat_because) and not soc.core.sources:
            say(f"The design holds {reason}, so it is simulated in a slower way.")
    return forms[flat]


def inputs_of(soc: SoC) -> Inputs:
    """What the design read as it was loaded and elaborated. It is elaborated if need be."""
    elaborate(soc, flat=True)
    return inputs_so_far(soc)


def inputs_so_far(soc: SoC) -> Inputs:
    return _inputs.get(soc) or Inputs(unknowable=True)


def _add_inputs(soc: SoC, more: Inputs) -> Inputs:
    _inputs[soc] = inputs_so_far(soc) | more
    return _inputs[soc]


def _outline(soc: SoC) -> str:
    return digest(outline([soc.core, soc.devices, soc.clock_hz, soc.cycles_per_tick]))


def _recall(soc: SoC, note: Path) -> Elaborated | None:
    try:
        kept = json.loads(note.read_bytes())
        if not (inputs := Inputs(kept["inputs"])).unchanged():
            return None
        folder = Path(kept["folder"])
        verilog = (folder / _VERILOG).read_text(encoding="utf-8")
        os.utime(folder)  # The cache keeps what is in use.
        events = tuple(Event(**event) for event in kept["events"])
        _add_inputs(soc, inputs)
        stages, ports, reason = tuple(kept["stages"]), kept["ports"], kept["slow"]
        return Elaborated(verilog, events, stages, ports, reason, _circuit_in(folder))
    except (OSError, ValueError):
        return None


def _elaborate(soc: SoC, note: Path | None, flat: bool) -> Elaborated:
    from coosca.export import simulation_verilog  # slow to import

    name = soc.origin.name if soc.origin else "the design"
    with working(f"Elaborating {name}"), watching() as inputs:
        exported = simulation_verilog(soc, flat=flat)
    events = tuple(Event(e.name, e.kind, e.brick, e.stage) for e in exported.events)
    if len(events) > MOST_EVENTS or len(exported.stages) > MOST_STAGES:
        raise DesignError(
            f"The design has {len(exported.stages)} stages and {len(events)} events. "
            f"The simulator takes up to {MOST_STAGES} and {MOST_EVENTS}."
        )
    ports = {name: port.is_input for name, port in exported.ports.items()}
    inputs = _add_inputs(soc, inputs)

    def keep(new: Path) -> None:
        (new / _VERILOG).write_text(exported.text, encoding="utf-8")
        if exported.circuit and not exported.circuit.instances:
            (new / _CIRCUIT).write_bytes(pickle.dumps(exported.circuit))

    # A pickle is good only for the code that made it.
    folder = cached("verilog", [exported.text, _PICKLED_CODE], keep)
    if note and inputs.are_complete():
        kept = {
            "inputs": inputs.answers,
            "folder": str(folder),
            "events": [asdict(event) for event in events],
            "stages": exported.stages,
            "ports": ports,
            "slow": exported.not_flat_because,
        }
        write_atomically(note, json.dumps(kept))
    reason = exported.not_flat_because
    return Elaborated(exported.text, events, exported.stages, ports, reason, _circuit_in(folder))


def _circuit_in(folder: Path) -> Path | None:
    return folder / _CIRCUIT if (folder / _CIRCUIT).exists() else None
