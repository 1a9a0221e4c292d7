"""Options that several commands share."""

import json
import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coosca.errors import CooscaError
from coosca.tools import Kind, check_output, is_stream, kinds, write_atomically
from coosca.tools.outputs import same_file

if TYPE_CHECKING:
    from coosca.system import SoC

_MULTIPLES = {"k": 10**3, "m": 10**6, "g": 10**9}


def whole_number(text: str) -> int:
    """Reads 0, 1000, 1_000, 1,000, 0x3e8, 1e3 and 1k."""
    plain = re.sub(r",(?=\d{3}(,|$))", "", text.strip().lower())
    try:
        if scaled := re.fullmatch(r"([\d_.]+)(?:([kmg])|e(\d\d?))", plain):
            scale = _MULTIPLES.get(scaled[2]) or 10 ** int(scaled[3])
            value = round(float(scaled[1]) * scale)
        else:
            value = int(plain, 16 if plain.startswith("0x") else 10)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a whole number, such as 5000 or 2M") from None
    if not 0 <= value < 2**63:
        raise ArgumentTypeError(f"{text} is not between 0 and 2**63")
    return value


def count(text: str) -> int:
    if value := whole_number(text):
        return value
    raise ArgumentTypeError("it must be 1 or more")


def window(text: str) -> tuple[int, int | None]:
    """`A:B`, the cycles from A up to B. Either may be left out."""
    first, colon, last = text.partition(":")
    if not colon:
        raise ArgumentTypeError(f"{text!r} is not a range of cycles, such as 1000:2000")
    begin, end = whole_number(first or "0"), whole_number(last) if last else None
    if end is not None and end <= begin:
        raise ArgumentTypeError(f"{text} holds no cycle: the end must be above the start")
    return begin, end


def skip(text: str) -> int | str:
    """A symbol cannot begin with a digit."""
    return whole_number(text) if re.match(r"\s*[-+\d]|\s*$", text) else text


def port(text: str) -> int:
    if (value := whole_number(text)) < 65536:
        return value
    raise ArgumentTypeError(f"{text} is not a TCP port, 0 to 65535")


def output_file(text: str) -> Path:
    path = Path(text).expanduser()
    if path.is_dir():
        raise ArgumentTypeError(f"{text} is a folder; name a file")
    if not path.parent.is_dir():
        raise ArgumentTypeError(f"there is no folder {path.parent} to write {path.name} in")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ArgumentTypeError(f"{text} may not be written")
    return path


def add_output(parser: ArgumentParser, *names: str, kind: Kind, **settings: Any) -> None:
    """An option that names a file to write. `check_outputs` sees it before the command starts."""
    action = parser.add_argument(*names, type=output_file, **{"metavar": "FILE", **settings})
    parser.set_defaults(outputs={**(parser.get_default("outputs") or {}), action.dest: kind})


def check_outputs(arguments: Namespace, inputs: Iterable[Path | str] = ()) -> None:
    """Whatever another argument names counts as an input, and so do `inputs`."""
    outputs: dict[str, Kind] = getattr(arguments, "outputs", {})
    no_inputs = (*outputs, "words", "command")
    others = [value for key, value in vars(arguments).items() if key not in no_inputs]
    inputs = [*inputs, *_names_in(others)]
    chosen = {option: path for option in outputs if (path := getattr(arguments, option))}
    for option, path in chosen.items():
        check_output(path, outputs[option], inputs)
    for (one, path), (other, other_path) in combinations(chosen.items(), 2):
        if same_file(path, other_path) and not is_stream(path):
            both = f"--{one} and --{other}".replace("_", "-")
            raise CooscaError(f"{both} both name {path}. Give each a file of its own.")


def _names_in(value: object) -> Iterator[Path | str]:
    if isinstance(value, str | Path):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _names_in(item)


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise ArgumentTypeError(f"{text!r} is not KEY=VALUE, such as forwarding=false")
    return key.strip(), value.strip()


def add_design(parser: ArgumentParser, default: str | None = "standard") -> None:
    parser.add_argument(
        "--design",
        default=default,
        metavar="NAME|FILE.py",
        help="a shipped design or your own file" + (f" (default {default})" if default else ""),
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="KEY=VALUE",
        help="set one of the design's options; may be repeated",
    )


def load_soc(arguments: Namespace) -> "SoC":
    from coosca.simulate.model import inputs_so_far, load_design

    soc = load_design(arguments.design, dict(arguments.set))
    check_outputs(arguments, inputs_so_far(soc).names("file"))
    return soc


def add_json(parser: ArgumentParser) -> None:
    add_output(parser, "--json", kind=kinds.RESULT, help="write the result as JSON")


def write_json(arguments: Namespace, result: dict[str, Any]) -> None:
    """Writes `result` where `--json` says, if it was given."""
    if arguments.json:
        text = json.dumps({"version": 1, **result}, indent=2)
        write_atomically(arguments.json, f"{text}\n", kinds.RESULT)


def add_jobs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        type=count,
        metavar="N",
        help="how many jobs run side by side (default: one a processor)",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="send the jobs to a Dask cluster")


def add_program(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("program", nargs="+", metavar="PROGRAM", help="an ELF, C or assembly files, or an example")
    add("--force", action="store_true", help="run an ELF that names extensions the design lacks")


def add_skip(parser: ArgumentParser) -> None:
    help = "run the reference for N instructions or up to SYMBOL, and the hardware from there"
    parser.add_argument("--skip", type=skip, metavar="N|SYMBOL", help=help)


def add_disk(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--disk", type=Path, metavar="IMAGE", help="a raw image for the design's virtio disk")
    add("--write-disk", action="store_true", help="keep what the run writes to the disk")


def add_simulation(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_skip(parser)
    add("--max-cycles", type=count, metavar="N", help="stop with status 124 after N cycles")
    add("--no-check", action="store_true", help="do not compare the core with the reference")
    add(
        "--sim",
        choices=["verilator", "reference"],
        default="verilator",
        help="simulate the hardware (the default), or only its instructions, much faster",
    )
    add_output(parser, "--wave", kind=kinds.WAVE, help="write a wave, FILE.fst or FILE.vcd")
    add("--wave-window", type=window, metavar="A:B", help="keep the wave to these cycles")
    add_output(parser, "--trace", kind=kinds.TRACE, help="log each instruction, as Spike does")
    add("--profile", action="store_true", help="tell where the cycles went")
    add("--bus-delays", type=whole_number, metavar="SEED", help="delay the RAM at random")
    add("--gdb", type=port, metavar="PORT", help="wait for GDB on this port of 127.0.0.1")
    add("--jtag", type=port, metavar="PORT", help="wait for OpenOCD on this port of 127.0.0.1")
