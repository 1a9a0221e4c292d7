"""coosca litex"""

import os
import sys
from argparse import ArgumentParser, Namespace
from importlib.machinery import PathFinder
from pathlib import Path

from coosca.cli import options
from coosca.errors import CooscaError
from coosca.integration import litex_files
from coosca.integration.text import OURS
from coosca.system import BootRom, Clint, Finisher, Plic, Ram, Uart
from coosca.tools import check_output, say, working, write_atomically

_LITEX_HAS_ITS_OWN = (BootRom, Clint, Finisher, Plic, Ram, Uart)


def add_arguments(parser: ArgumentParser) -> None:
    summary = "the folder to write, whose name becomes the CPU's"
    parser.add_argument("folder", type=Path, metavar="DIR", help=summary)
    options.add_design(parser)
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    folder = Path(os.path.abspath(arguments.folder.expanduser()))
    _check_that_litex_will_find(folder)
    soc = options.load_soc(arguments)
    with working("Elaborating"):
        files = {folder / name: text for name, text in litex_files(soc, folder.name).items()}
    for path in files:
        check_output(path, OURS)
    for path, text in files.items():
        write_atomically(path, text, OURS)

    if own := [each.name for each in soc.devices if not isinstance(each, _LITEX_HAS_ITS_OWN)]:
        say(f"A CPU has no devices, so it goes without the design's {', '.join(own)}.")
    say(
        f"Wrote the CPU {folder.name}. Run LiteX in {folder.parent}, with --cpu-type {folder.name}."
    )
    options.write_json(arguments, {"cpu": folder.name, "files": list(map(str, files))})
    return 0


def _check_that_litex_will_find(folder: Path) -> None:
    """It imports the folder by name, and looks among Python's modules and its own CPUs first."""
    places = [each for each in sys.path if Path(each).resolve() != folder.parent.resolve()]
    if litex := PathFinder.find_spec("litex", places):
        places += [
            os.path.join(p, "soc", "cores", "cpu") for p in litex.submodule_search_locations or ()
        ]
    found = PathFinder.find_spec(folder.name, places)
    if (found and found.origin) or folder.name in (*sys.stdlib_module_names, "coosca", "litex"):
        raise CooscaError(
            f"LiteX would import another module called {folder.name} in place of this folder. "
            "Choose another name, such as my_cpu."
        )
