"""The `coosca` command.

Each command is the module of its name in this folder, with `add_arguments(parser)` and
`main(arguments) -> exit status`. Only the chosen one is imported, so that it starts quickly.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import takewhile
from types import ModuleType

from coosca.errors import CooscaError, suggest

COMMANDS = {
    "run": "run a program on a design",
    "compile": "build a program for a design",
    "view": "draw a program's way through the pipeline, cycle by cycle",
    "new": "write a small instruction, device or design file to edit",
    "show": "describe a design's pipeline, bricks, options and memory map",
    "verify": "check a design against the specification",
    "linux": "boot Linux to a shell",
    "bench": "measure CoreMark/MHz, DMIPS/MHz and IPC",
    "sweep": "measure a grid of options, as a table and a plot",
    "verilog": "export the core or the SoC as one Verilog file",
    "litex": "make the core a CPU of LiteX",
    "asic": "map the core to standard cells, for its area and critical path",
    "fpga": "build, simulate, flash and load an FPGA board, or measure a core",
    "lab": "list the labs, start one, or check your work",
    "grade": "grade a class's submissions of a lab",
    "serve": "run the class server, where students do labs in a browser",
    "serve-board": "lend an FPGA board, real or simulated, to a class server",
    "doctor": "list the tools, and tell how to get those that are missing",
    "clean": "empty the cache of built models and programs",
}

COULD_NOT_DO_IT = 125
INTERRUPTED = 130
BROKEN_PIPE = 141


class _Parser(argparse.ArgumentParser):
    """Gives every command and subcommand `--debug`, and takes no abbreviated options."""

    def __init__(self, **settings: object) -> None:
        super().__init__(allow_abbrev=False, **settings)  # type: ignore[arg-type]
        self.add_argument(
            "--debug",
            action="store_true",
            default=argparse.SUPPRESS,
            help="show a traceback with an error",
        )


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:  # type: ignore[override]
        from importlib.metadata import version  # slow to import

        print("coosca", version("coosca"))
        parser.exit()


def _module(name: str) -> ModuleType:
    return import_module(f"coosca.cli.{name.replace('-', '_')}")


def _parse(words: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="coosca", description="Snap bricks together into a RISC-V core, and run it."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show coosca's version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    chosen = next((word for word in words if not word.startswith("-")), None)
    if chosen is not None and chosen not in COMMANDS:
        parser.error(f"there is no command {chosen}. {suggest(chosen, COMMANDS)}")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            _module(name).add_arguments(command)
    cut = words.index("--") if chosen in ("run", "view") and "--" in words else len(words)
    known = argparse.Namespace(words=list(words), program_arguments=list(words[cut + 1 :]))
    return parser.parse_args(words[:cut] or ["--help"], known)


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    _open_closed_streams()
    try:
        arguments = _parse(words)
        _module("options").check_outputs(arguments)
        status: int = _module(arguments.command).main(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("\ncoosca: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # As with `coosca show | head`.
        return BROKEN_PIPE
    except Exception as error:
        if "--debug" in takewhile(lambda word: word != "--", words):
            import traceback

            traceback.print_exc()
        else:
            print(f"coosca: {_explain(error)}", file=sys.stderr)
        return COULD_NOT_DO_IT
    finally:
        _drop_unwritten_output()


def _open_closed_streams() -> None:
    """After `>&-`, the next file to be opened would become standard output, and be written over."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            nothing = open(os.devnull, "w" if number else "r")  # noqa: SIM115
            os.set_inheritable(nothing.fileno(), True)
            setattr(sys, name, nothing)


def _drop_unwritten_output() -> None:
    """Python would try once more as it exits, and print the exception."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _explain(error: Exception) -> str:
    if isinstance(error, CooscaError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return (
        f"{type(error).__name__}: {error}\n"
        "This is a bug in coosca. Add --debug to see where it happened."
    )
