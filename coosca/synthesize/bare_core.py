"""Area and clock of the core alone, for comparing designs with each other and with other cores."""

from coosca.export.netlist import explaining_faults, prepare
from coosca.export.tops import CoreTop
from coosca.synthesize.families import PLAIN_ECP5
from coosca.synthesize.flow import Flow
from coosca.synthesize.report import Report
from coosca.synthesize.rtlil import to_rtlil
from coosca.system import SoC
from coosca.system.blame import blaming_the_design

_CHIP = ("--85k", "--package", "CABGA381", "--speed", "6", "--out-of-context")
_GOAL_MHZ = 50


def measure_core(soc: SoC, *, seed: int = 1, route: bool = True, parts: bool = True) -> Report:
    """Synthesise `coosca_core` for an ECP5-85F of speed 6, with every port live and no pins.

    Without `route` there is no Fmax, and the LUTs are Yosys's count instead of nextpnr's.
    """
    return measure_flow(core_flow(soc), seed=seed, route=route, parts=parts)


def core_flow(soc: SoC) -> Flow:
    top = CoreTop(soc)
    with blaming_the_design(), explaining_faults():
        design = prepare(top, "top", top.ports)
        text = to_rtlil(design)
    return Flow(PLAIN_ECP5, design, {"top.il": text})


def measure_flow(flow: Flow, *, seed: int, route: bool = True, parts: bool = True) -> Report:
    report = flow.measure(parts=parts)
    if route:
        flow.route(report, _CHIP, _GOAL_MHZ, seed)
    return report
