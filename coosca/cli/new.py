"""coosca new"""

import shlex
from argparse import ArgumentParser, Namespace

from coosca.cli import options
from coosca.system.templates import TEMPLATES, write_template
from coosca.tools import say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("kind", choices=TEMPLATES, help="what the file is to hold")
    parser.add_argument("file", metavar="FILE.py", help="the file to make; the part gets its name")
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    path = write_template(arguments.kind, arguments.file)
    options.write_json(arguments, {"file": str(path)})
    say(f"Wrote {path}. Try it: coosca run hello --design {shlex.quote(str(path))}")
    return 0
