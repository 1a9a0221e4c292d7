"""The jobs of the first sandbox, the only one in which a student's hardware description runs."""

import traceback
import warnings
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

import amaranth
from amaranth.hdl import Instance, UnusedElaboratable

from coosca.errors import DesignError
from coosca.sandbox import MachineFault
from coosca.system.importer import run_file
from coosca.teach.withheld import disable
from coosca.tools import shipped


def student(module: str, name: str, folder: Path = Path()) -> Any:
    """For rigs: what the student's `module`.py calls `name`."""
    if not (folder / f"{module}.py").is_file():
        raise DesignError(f"There is no file {module}.py.")
    found = getattr(import_module(module), name, None)
    if found is None:
        raise DesignError(f"{module}.py has no {name}. Keep the names that the skeleton has.")
    return found


def netlist_of(rig: str, withheld: Iterable[type]) -> dict[str, Any]:
    from coosca.netlist.plain import lower

    component = _call(rig, withheld)
    return {"netlist": lower(component, _is_students), "facts": getattr(component, "facts", None)}


def verilog_of(rig: str, withheld: Iterable[type]) -> str:
    from coosca.export import simulation_verilog

    # A line that was left in for debugging must not drown or stop a run of millions of cycles.
    for module in (amaranth, amaranth.hdl):
        for name in ("Print", "Assert", "Assume", "Cover"):
            setattr(module, name, lambda *_, **__: [])
    return simulation_verilog(_call(rig, withheld), flat=True).text


def _is_students(file: str) -> bool:
    return Path(file).parent == Path.cwd() and Path(file).name != "rigs.py"


def _call(rig: str, withheld: Iterable[type]) -> Any:
    warnings.simplefilter("ignore", UnusedElaboratable)
    disable(withheld)
    Instance.__init__ = _refuse_instance
    try:
        rigs = run_file(Path("rigs.py").resolve(), [shipped("soc")])
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        files = {Path(frame.filename) for frame in frames}
        own = {file.name for file in files if file.parent == Path.cwd()} - {"rigs.py"}
        if own or any(frame.name == student.__name__ for frame in frames):
            raise
        raise MachineFault(f"The lab's rigs.py is faulty: {error!r}") from None
    return getattr(rigs, rig)()


def _refuse_instance(instance: Instance, kind: str, *ports: Any, **named: Any) -> None:
    raise DesignError(f"There is an Instance of {kind}. A lab takes no foreign Verilog.")
