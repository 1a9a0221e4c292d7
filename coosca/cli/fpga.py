"""coosca fpga build|measure|simulate|flash|load"""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from coosca import synthesize
from coosca.boards.running import serve_terminal
from coosca.cli import options
from coosca.cli.compile import add_compiler_options, program_from
from coosca.cli.run import say_why_it_ended
from coosca.errors import CooscaError
from coosca.export.openocd import OPENOCD_CONFIG, has_jtag, openocd_config
from coosca.simulate.console import Console
from coosca.software import firmware_for
from coosca.software.linux import linux_boot
from coosca.synthesize import Board, Image, Report, SimulatedBoard
from coosca.synthesize.netlist_model import netlist_model
from coosca.system import SoC
from coosca.tools import say, write_atomically

_END_OF_INPUT = b"\x04"
_RUN_NEEDS_LINUX = "--run gives a shell command, so the program must be linux."


def _megahertz(text: str) -> int:
    try:
        if 1 <= (value := float(text.lower().removesuffix("mhz"))) <= 250:
            return round(value * 1e6)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number of MHz from 1 to 250")


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    made = {}
    for name, summary in {
        "build": "make a bitstream, or a Vivado project",
        "measure": "area and clock of the core alone, on an ECP5-85F",
        "simulate": "run the board's top level at its pins",
        "flash": "put a bitstream on the board",
        "load": "send a program, or linux, over the board's serial port",
    }.items():
        made[name] = actions.add_parser(name, help=summary, description=summary)
        options.add_json(made[name])
    build, measure, simulate, flash, load = made.values()

    for action in (build, simulate, flash, load):
        action.add_argument("--board", required=True, metavar="NAME|FILE.py")
    for action in (build, simulate, load):
        action.add_argument("--clock", type=_megahertz, metavar="MHZ", help="the SoC's clock")
        action.add_argument("--force", action="store_true", help="overlook an ELF's extensions")
        options.add_design(action, default=None)
        add_compiler_options(action)
    for action in (build, measure):
        action.add_argument("--seed", type=options.count, default=1, help="for the placer")
        action.add_argument("--no-parts", action="store_true", help="skip the area of each brick")
    for action in (simulate, load):
        action.add_argument("--run", metavar="COMMAND", help="with linux: run this and power off")

    build.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: build/BOARD")
    build.add_argument("--program", nargs="+", metavar="PROGRAM", help="put it in the bitstream")
    options.add_design(measure)
    measure.add_argument("--no-route", action="store_true", help="only the area, much sooner")

    add = simulate.add_argument
    add("program", nargs="*", metavar="PROGRAM", help="as for `coosca run`, or linux")
    add("--max-cycles", type=options.count, metavar="N", help="stop with status 124 after N cycles")
    add("--netlist", action="store_true", help="run the synthesised netlist (iCE40 boards)")
    add = simulate.add_mutually_exclusive_group().add_argument
    add("--preload", action="store_true", help="put the program straight into the memory chip")
    add("--in-rom", action="store_true", help="put it in the ROM, as `build --program` does")
    add("--pty", action="store_true", help="offer the UART as a pseudo-terminal, for `fpga load`")

    add = flash.add_argument
    add("bitstream", nargs="?", type=Path, metavar="FILE|DIR", help="default: build/BOARD")
    add("--permanent", action="store_true", help="overwrite the board's flash chip")

    add = load.add_argument
    add("program", nargs="+", metavar="PROGRAM", help="as for `coosca run`, or linux")
    add("--port", help="such as /dev/ttyUSB0 (default: the only USB serial port)")
    add("--baud", type=options.count, default=115_200, help="while sending (default 115200)")
    add("--no-console", action="store_true", help="return as soon as the program has started")


def main(arguments: Namespace) -> int:
    if arguments.action == "measure":
        soc, parts = options.load_soc(arguments), not arguments.no_parts
        route = not arguments.no_route
        report = synthesize.measure_core(soc, seed=arguments.seed, route=route, parts=parts)
        return _show(arguments, report)

    board = synthesize.load_board(arguments.board)
    if arguments.action == "flash":
        bitstream = arguments.bitstream or Path("build", board.name)
        sent = synthesize.flash(board, bitstream, permanent=arguments.permanent)
        options.write_json(arguments, {"bitstream": str(sent)})
        return 0

    board = replace(board, clock_hz=arguments.clock or board.clock_hz)
    arguments.design = arguments.design or board.design
    soc = board.fit(options.load_soc(arguments))
    action = {"build": _build, "simulate": _simulate, "load": _load}[arguments.action]
    return action(arguments, board, soc)


def _build(arguments: Namespace, board: Board, soc: SoC) -> int:
    if arguments.program:
        soc = board.fit(soc, program_from(arguments, soc))
    folder = arguments.output or Path("build", board.name)
    parts = not arguments.no_parts
    report = synthesize.build_for_board(board, soc, folder, seed=arguments.seed, parts=parts)
    if has_jtag(soc) and not report.failure:
        config = openocd_config(soc, cable=board.jtag_cable)
        write_atomically(folder / "openocd.cfg", config, OPENOCD_CONFIG)
        say(f"Wrote {folder / 'openocd.cfg'}")
    return _show(arguments, report)


def _show(arguments: Namespace, report: Report) -> int:
    print(report.text(), flush=True)
    options.write_json(arguments, report.to_json())
    if report.failure:
        say(f"coosca: {report.failure}")
    elif report.bitstream:
        say(f"Wrote {report.bitstream}")
    elif report.project:
        say(f"Wrote a Vivado project. In {report.project.parent}, run:")
        say(f"  vivado -mode batch -source {report.project.name}")
    return 1 if report.failure else 0


def _image(arguments: Namespace, soc: SoC) -> Image:
    if arguments.program == ["linux"]:
        terminal = sys.stdin is not None and sys.stdin.isatty()
        return Image.of(None, linux_boot(soc, command=arguments.run, terminal=terminal))
    if arguments.run is not None:
        raise CooscaError(_RUN_NEEDS_LINUX)
    program = program_from(arguments, soc)
    return Image.of(program, firmware_for(program, soc.platform))


def _console(image: Image | None) -> Console:
    marker = image.input_after if image else b""
    return Console(None, echo=True, marker=marker, hide_marker=True, end=_END_OF_INPUT)


def _simulate(arguments: Namespace, board: Board, soc: SoC) -> int:
    if arguments.pty == bool(arguments.program):
        raise CooscaError("Name a program, or give --pty and send one with `coosca fpga load`.")
    image = None
    if arguments.run is not None and (arguments.program != ["linux"] or arguments.in_rom):
        raise CooscaError(_RUN_NEEDS_LINUX)
    if arguments.in_rom:
        soc = board.fit(soc, program_from(arguments, soc))
    elif arguments.program:
        image = _image(arguments, soc)

    design = netlist_model(board, soc) if arguments.netlist else soc
    with closing(SimulatedBoard(board, design)) as simulated:
        simulated.max_cycles = arguments.max_cycles
        if arguments.pty:
            result = serve_terminal(simulated, lambda path: say(f"Serial port: {path}"))
        else:
            preload = arguments.preload or arguments.program == ["linux"]
            console = _console(image)
            result = synthesize.simulate_program(simulated, image, console, preload=preload)
    say_why_it_ended(result)
    ending = result.outcome if result.exit_code is None else f"exit {result.exit_code}"
    say(f"{ending}: {result.cycles:,} cycles since power-up")
    unknown = {"instructions": None, "ipc": None} if arguments.netlist else {}
    options.write_json(arguments, result.to_json() | unknown)
    return result.status


def _load(arguments: Namespace, board: Board, soc: SoC) -> int:
    image = _image(arguments, soc)
    console = None if arguments.no_console else _console(image)
    code = synthesize.load_program(soc, image, console, port=arguments.port, baud=arguments.baud)
    options.write_json(arguments, {"exit_code": code})
    return min(code or 0, 123)
