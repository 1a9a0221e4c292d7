"""coosca lab list|start|check|submit"""

import shlex
import textwrap
import webbrowser
from argparse import ArgumentParser, Namespace
from pathlib import Path

from coosca.cli import lab_submit, options
from coosca.teach.checking import WAVES, check_folder
from coosca.teach.grading.feedback import Repeats
from coosca.teach.lab import find_lab, shipped_labs, start_lab
from coosca.teach.languages import LANGUAGES
from coosca.teach.marking import Mark
from coosca.teach.waves import wave_page
from coosca.tools import say


def add_arguments(parser: ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    options.add_json(commands.add_parser("list", help="list the labs"))
    start = commands.add_parser("start", help="make your own copy of a lab")
    start.add_argument("name", metavar="NAME", help="a lab's name or number, or a lab's folder")
    start.add_argument("folder", metavar="DIR", type=Path, help="where the copy goes")
    start.add_argument(
        "--language", type=str.lower, choices=LANGUAGES, help="for a lab that takes either"
    )
    check = commands.add_parser("check", help="score your copy of a lab")
    check.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path())
    check.add_argument("--lab", metavar="NAME", help="the lab, if `lab start` did not make DIR")
    check.add_argument("--no-sandbox", action="store_true", help="run its code with your rights")
    check.add_argument("--open", action="store_true", help="show the first wave in a browser")
    options.add_json(check)
    submit = commands.add_parser("submit", help="hand in your copy to the class server")
    lab_submit.add_arguments(submit)


def main(arguments: Namespace) -> int:
    actions = {"list": _list, "start": _start, "check": _check, "submit": lab_submit.main}
    return actions[arguments.action](arguments)


def _list(arguments: Namespace) -> int:
    labs = shipped_labs()
    for lab in labs:
        either = " (Amaranth or Verilog)" * bool(lab.verilog)
        print(f"{lab.number:2}  {lab.name:12} {lab.title}{either}")
    keys = ("number", "name", "title", "files", "verilog")
    rows = [{key: getattr(lab, key) for key in keys} for lab in labs]
    options.write_json(arguments, {"labs": rows})
    return 0


def _start(arguments: Namespace) -> int:
    lab, folder = find_lab(arguments.name), arguments.folder
    earlier = start_lab(lab, folder, arguments.language)
    for name, source in earlier.items():
        print(f"Took {source}" if source else f"Copy your {name} from its lab into {folder}.")
    if lab.follows and not earlier:
        print(f"No work on the lab {lab.follows} lies beside {folder}, so it has the skeleton.")
    is_carried = bool(lab.follows and earlier)
    files = ", ".join(lab.files_in(lab.language_of(earlier) if is_carried else arguments.language))
    print(f"Read {folder / 'handout.md'}. The files to hand in: {files}.")
    if lab.verilog and not arguments.language and not is_carried:
        print("To write Verilog instead, start it in another folder with --language verilog.")
    print(f"For your score: coosca lab check {shlex.quote(str(folder))}")
    return 0


def _check(arguments: Namespace) -> int:
    repeats = Repeats()

    def show(mark: Mark) -> None:
        points = f"{mark.score:g}/{mark.max_score:g}"
        verdict = "ok" if mark.status == "passed" else "part" if mark.score else "FAIL"
        print(f"{verdict:4} {points:>8}  {mark.name}")
        if message := repeats.message(mark):
            print(textwrap.indent(message, " " * 15))
        print(end="", flush=True)

    lab = find_lab(arguments.lab) if arguments.lab else None
    marks = check_folder(arguments.folder, lab, sandbox=not arguments.no_sandbox, on_mark=show)
    for note in (*marks.notes, *marks.flags):
        print(f"Note: {note}")
    print(f"Score: {marks.score:g} of {marks.max_score:g}")
    options.write_json(arguments, marks.to_json())
    if arguments.open:
        pages = (wave_page(arguments.folder / WAVES, mark.name) for mark in marks.tests)
        if not (page := next(filter(None, pages), None)):
            say("No check left a wave to open.")
        elif not webbrowser.open(page):
            say(f"No browser was found. The wave is {page}.")
    return int(marks.score < marks.max_score)
