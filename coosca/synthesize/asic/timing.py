"""OpenSTA finds the slowest path between the registers of a netlist."""

import os
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from coosca.errors import CooscaError
from coosca.tools import ToolError, run_tool, working

_PERIOD_NS = 1000  # Any will do: the slack tells how much of it the path takes.
_SCRIPT = f"""
read_liberty cells.lib
read_liberty srams.lib
read_verilog netlist.v
link_design {{top}}
set_cmd_units -time ns
create_clock -name clk -period {_PERIOD_NS} [get_ports clk]
report_checks -path_delay max -path_group clk -digits 3
"""
_PIN = re.compile(r"^ +\S+ +(-?[\d.]+) [v^] (\S+)/(\S+) \(\S+\)$", re.MULTILINE)


class Arrival(NamedTuple):
    nanoseconds: float
    cell: str
    pin: str


def find_opensta() -> str:
    """The variable OPENSTA chooses the program."""
    if found := shutil.which(os.environ.get("OPENSTA") or "sta"):
        return found
    raise CooscaError(
        "Timing needs OpenSTA's program, `sta`. On Debian, get it with `sudo apt-get install "
        "opensta`. The area alone needs only Yosys."
    )


def slowest_path(netlist: Path, top: str, cells: str, srams: str) -> tuple[float, list[Arrival]]:
    """The shortest period in nanoseconds, and the pins of the path that sets it.

    `cells` and `srams` are the texts of Liberty files.
    """
    with TemporaryDirectory(prefix="coosca-") as name, working("Timing"):
        shutil.copy(netlist, Path(name, "netlist.v"))
        files = {"cells.lib": cells, "srams.lib": srams, "time.tcl": _SCRIPT.format(top=top)}
        for file, text in files.items():
            Path(name, file).write_text(text, encoding="utf-8")
        command = [find_opensta(), "-no_init", "-no_splash", "-exit", "time.tcl"]
        output = run_tool(command, cwd=Path(name))
    slack = re.search(r"(-?[\d.]+) +slack", output)
    # It goes on after an error, and then times whatever it could read.
    if (faults := re.findall(r"(?m)^Error.*|^.*Creating black box.*", output)) or not slack:
        shown = "\n".join((faults or output.splitlines())[:10])
        raise ToolError(f"OpenSTA could not time the netlist:\n{shown}", output)
    pins = _PIN.findall(output.partition("data arrival time")[0])
    return _PERIOD_NS - float(slack[1]), [Arrival(float(ns), cell, pin) for ns, cell, pin in pins]
