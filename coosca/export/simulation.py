"""The Verilog that simulators run."""

from dataclasses import dataclass
from typing import Any

from coosca.netlist.flat import Circuit
from coosca.netlist.ports import Port
from coosca.netlist.verilog import to_verilog
from coosca.system import SoC
from coosca.system.user_errors import showing_user_lines
from coosca.tops.simulation import SimulationTop

SIMULATION_TOP = "coosca_sim"


@dataclass(frozen=True)
class SimulationVerilog:
    text: str
    events: tuple[Any, ...]
    """The core's events, in the order of the bits of the `events` port."""
    stages: tuple[str, ...]
    ports: dict[str, Port]
    not_flat_because: str | None = None
    """What the design holds, if that kept it from the flat form that was asked for."""
    circuit: Circuit | None = None
    """What the flat form was written from."""


def simulation_verilog(soc: SoC, *, flat: bool = False) -> SimulationVerilog:
    """The module `coosca_sim`, whose RAM and console a simulator's harness must play.

    `flat` gives up the names and the hierarchy for speed, where the design allows it.
    """
    reasons: list[str] = []
    circuits: list[Circuit] = []
    with showing_user_lines():
        top = SimulationTop(soc)
        text = to_verilog(
            top,
            SIMULATION_TOP,
            top.ports,
            sources=soc.sources,
            flat=flat,
            on_not_flat=reasons.append,
            on_flat=circuits.append,
        )
    return SimulationVerilog(
        text,
        events=tuple(top.circuit.core.event_names),
        stages=tuple(stage.name for stage in soc.core.stages),
        ports=top.ports.describe(),
        not_flat_because=next(iter(reasons), None),
        circuit=next(iter(circuits), None),
    )
