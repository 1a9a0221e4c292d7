"""Running programs on a design: the Verilator model, the reference, traces, GDB, the viewer."""

from coosca.simulate.model import Model, build_model, elaborate, load_design
from coosca.simulate.native import Retirement
from coosca.simulate.profile import Profile
from coosca.simulate.result import Result
from coosca.simulate.running import run
from coosca.simulate.verilate import verilate

__all__ = [
    "Model",
    "Profile",
    "Result",
    "Retirement",
    "build_model",
    "elaborate",
    "load_design",
    "run",
    "verilate",
]
