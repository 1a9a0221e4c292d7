"""coosca new"""

import shlex
from argparse import ArgumentParser, Namespace

from coosca.cli import options
from coosca.errors import CooscaError
from coosca.foreign.starter import start_wrapper
from coosca.system.templates import TEMPLATES, write_template
from coosca.tools import say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("kind", choices=[*TEMPLATES, "cpu"], help="what the file is to hold")
    parser.add_argument(
        "file",
        metavar="FILE",
        help="the Python file to make, whose name the part gets; for a cpu, its Verilog file",
    )
    parser.add_argument("--top", metavar="MODULE", help="the cpu's module, if FILE has several")
    parser.add_argument(
        "--search",
        metavar="FOLDER",
        action="append",
        default=[],
        help="look here too for the cpu's other files; may be repeated",
    )
    parser.add_argument(
        "-D",
        metavar="NAME[=VALUE]",
        dest="defines",
        action="append",
        default=[],
        help="define a macro for the cpu's Verilog",
    )
    parser.add_argument("--verilog", action="store_true", help="with its datapath in FILE.v")
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    next_step = "Try it"
    if arguments.kind == "cpu":
        started = start_wrapper(
            arguments.file, top=arguments.top, search=arguments.search, defines=arguments.defines
        )
        path, files = started.files[0], list(map(str, started.files))
        if started.unknown:
            next_step = f'Fill in each "?" ({started.unknown} in all), and then try it'
    elif arguments.top or arguments.search or arguments.defines:
        raise CooscaError("--top, --search and -D are for `coosca new cpu`.")
    else:
        path = write_template(arguments.kind, arguments.file, verilog=arguments.verilog)
        files = [str(path), *([str(path.with_suffix(".v"))] if arguments.verilog else [])]
    options.write_json(arguments, {"file": str(path), "files": files})
    command = f"coosca run hello --design {shlex.quote(str(path))}"
    say(f"Wrote {' and '.join(files)}. {next_step}: {command}")
    return 0
