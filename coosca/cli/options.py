"""Options that several commands share."""

import json
import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coosca.errors import CooscaError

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


def port(text: str) -> int:
    if (value := whole_number(text)) < 65536:
        return value
    raise ArgumentTypeError(f"{text} is not a TCP port, 0 to 65535")


def output_file(text: str) -> Path:
    """Checked now, so that a long job does not fail at its very end."""
    path = Path(text).expanduser()
    if path.is_dir():
        raise ArgumentTypeError(f"{text} is a folder; name a file")
    if not path.parent.is_dir():
        raise ArgumentTypeError(f"there is no folder {path.parent} to write {path.name} in")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ArgumentTypeError(f"{text} may not be written")
    if path.is_file() and path.suffix.lower() in {".py", ".c", ".s", ".cpp", ".onnx"}:
        raise ArgumentTypeError(f"{text} is a source file, and would be overwritten")
    return path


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
    from coosca.simulate import load_design

    return load_design(arguments.design, dict(arguments.set))


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", type=output_file, metavar="FILE", help="write the result as JSON")


def write_json(arguments: Namespace, result: dict[str, Any]) -> None:
    """Writes `result` where `--json` says, if it was given."""
    from coosca.tools import write_atomically

    if arguments.json:
        write_atomically(arguments.json, json.dumps({"version": 1, **result}, indent=2) + "\n")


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


def refuse_to_overwrite(arguments: Namespace, *outputs: str) -> None:
    """Raises if one of these options names the program itself, as a forgotten value makes it."""
    for option in outputs:
        path = getattr(arguments, option)
        if path and path.resolve() in [Path(source).resolve() for source in arguments.program]:
            raise CooscaError(f"--{option} would overwrite the program {path}. Name another file.")


def add_simulation(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--max-cycles", type=count, metavar="N", help="stop with status 124 after N cycles")
    add("--no-check", action="store_true", help="do not compare the core with the reference")
    add(
        "--sim",
        choices=["verilator", "reference"],
        default="verilator",
        help="simulate the hardware (the default), or only its instructions, much faster",
    )
    add("--wave", type=output_file, metavar="FILE", help="write a wave, FILE.fst or FILE.vcd")
    add("--wave-window", type=window, metavar="A:B", help="keep the wave to these cycles")
    add("--trace", type=output_file, metavar="FILE", help="log each instruction, as Spike does")
    add("--profile", action="store_true", help="tell where the cycles went")
    add("--bus-delays", type=whole_number, metavar="SEED", help="delay the RAM at random")
    add("--gdb", type=port, metavar="PORT", help="wait for GDB on this port of 127.0.0.1")
