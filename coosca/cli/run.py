"""coosca run PROGRAM..."""

import os
import shlex
from argparse import ArgumentParser, Namespace
from typing import Any

from coosca.cli import options, run_network
from coosca.cli.compile import add_compiler_options, program_from
from coosca.errors import CooscaError
from coosca.simulate import Result, run
from coosca.software import Program, firmware_for
from coosca.system import SoC
from coosca.tools import say


def add_arguments(parser: ArgumentParser) -> None:
    options.add_program(parser)
    options.add_design(parser)
    options.add_simulation(parser)
    parser.add_argument(
        "--files", metavar="FOLDER", help="the one folder in which the program may open files"
    )
    options.add_disk(parser)
    parser.epilog = "Words after -- are the program's own arguments."
    add_compiler_options(parser)
    run_network.add_arguments(parser)
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    if run_network.is_wanted(arguments):
        if arguments.program_arguments or arguments.files:
            raise CooscaError("A network takes neither --files nor arguments after `--`.")
        if arguments.disk or arguments.write_disk:
            raise CooscaError("A network takes no disk.")
        result, details = run_network.run(arguments, _settings(arguments))
        return _report(arguments, result, details)
    soc = options.load_soc(arguments)
    program = program_from(arguments, soc)
    boot = firmware_for(program, soc.platform)
    own = {"arguments": arguments.program_arguments, "files": arguments.files}
    own |= {"disk": arguments.disk, "write_disk": arguments.write_disk}
    return simulate(arguments, soc, program, **own, **(vars(boot) if boot else {}))


def simulate(arguments: Namespace, soc: SoC, program: Program | None, /, **more: Any) -> int:
    """Runs as `options.add_simulation` asks, with the terminal as the console, and reports."""
    return _report(arguments, run(soc, program, **_settings(arguments) | more), {})


def _settings(arguments: Namespace) -> dict[str, Any]:
    return {
        "simulator": arguments.sim,
        "check": not arguments.no_check,
        "max_cycles": arguments.max_cycles,
        "skip": arguments.skip,
        "wave": arguments.wave,
        "wave_window": arguments.wave_window,
        "trace": arguments.trace,
        "profile": arguments.profile,
        "gdb": arguments.gdb,
        "jtag": arguments.jtag,
        "bus_delay_seed": arguments.bus_delays,
        "input": None,
        "echo": True,
    }


def say_why_it_ended(result: Result) -> None:
    """Starts a new line first, where the program's last one would run into ours."""
    if result.line_is_open and os.path.sameopenfile(1, 2):
        say("")
    if result.message:
        say(f"coosca: {result.message}")


def _report(arguments: Namespace, result: Result, details: dict[str, Any]) -> int:
    say_why_it_ended(result)
    for note in result.notes:
        say(f"coosca: {note}")
    if result.last_cycles and not arguments.wave:
        wave = ["--wave", "last.fst", "--wave-window", "{}:{}".format(*result.last_cycles)]
        words = arguments.words
        cut = words.index("--") if "--" in words else len(words)
        command = shlex.join([*words[:cut], *wave, *words[cut:]])
        say(f"\nFor a wave of the last cycles:\n  coosca {command}\n")
    if result.profile:
        say(f"\n{result.profile}\n")
    if arguments.wave_window and arguments.wave_window[0] >= result.cycles:
        say(f"coosca: the run ended before --wave-window began, so {arguments.wave} is empty.")
    say(_summary(result, arguments.sim))
    options.write_json(arguments, result.to_json() | details)
    return result.status


def _summary(result: Result, simulator: str) -> str:
    ending = result.outcome if result.exit_code is None else f"exit {result.exit_code}"
    text = f"{ending}: {result.cycles:,} cycles, {result.instructions:,} instructions"
    if simulator == "reference":
        return f"{text} (the reference takes one cycle for each)"
    return f"{text}, IPC {result.ipc:.2f}"
