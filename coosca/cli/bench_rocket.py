"""coosca bench --against rocket"""

from argparse import Namespace
from dataclasses import asdict, astuple
from typing import Any

from coosca.cli import options
from coosca.measure import rocket
from coosca.measure.comparison import compare_on_fpga, compare_with_rocket
from coosca.measure.table import as_text
from coosca.software import build_program
from coosca.system import SoC


def report(arguments: Namespace, soc: SoC, settings: dict[str, Any], how_compiled: str) -> int:
    building = {key: settings[key] for key in ("flags", "compiler")}
    programs = [build_program(name, soc.platform, **building) for name in settings["programs"]]
    running = {key: settings[key] for key in ("check", "max_cycles")}
    rows = compare_with_rocket(soc, programs, **running)
    if arguments.fpga:
        rows += compare_on_fpga(soc)
    options.write_json(
        arguments, {"rocket": rocket.version(), "comparison": [asdict(row) for row in rows]}
    )
    headings = ["", soc.origin.name if soc.origin else "", rocket.SMALL.name, rocket.BIG.name]
    print(as_text(headings, [astuple(row) for row in rows]))
    print(f"\n{how_compiled}")
    print(
        f"Rocket is {rocket.version()}. Seconds are CPU time. Rocket's are for its simulator alone."
    )
    if left_out := [program.name for program in programs if not rocket.SMALL.runs(program)]:
        print(f"Small Rocket has no floating point, so it did not run {', '.join(left_out)}.")
    if any(row.measure == "CoreMark/MHz" for row in rows):
        print("The CoreMark figures are from short simulations, so they are not EEMBC scores.")
    return 0
