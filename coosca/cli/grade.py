"""coosca grade NAME SUBMISSIONS_DIR -o DIR"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from coosca.cli import options
from coosca.errors import CooscaError
from coosca.teach.grading.course import grade
from coosca.teach.grading.lateness import parse_deadline
from coosca.teach.grading.rows import NAMES
from coosca.tools import say


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="a lab's name or number, or a lab's folder")
    add("submissions", metavar="SUBMISSIONS_DIR", type=Path, help="holds the whole class's work")
    add("-o", "--output", metavar="DIR", type=Path, required=True, help="where the reports go")
    add(
        "--roster",
        metavar="FILE",
        type=Path,
        help="a CSV or .xlsx class list, to match the work to",
    )
    add("--due", metavar="TIME", help='mark work with newer files as late: "2027-03-01 23:59"')
    add("--single", action="store_true", help="SUBMISSIONS_DIR is one student's folder or zip")
    add("--no-sandbox", action="store_true", help="run students' code with all your rights")
    options.add_jobs(parser)
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    if arguments.json and arguments.json.resolve() in [
        arguments.output.resolve() / n for n in NAMES
    ]:
        raise CooscaError(f"{arguments.json} is one of the reports. Give --json another file.")
    rows = grade(
        *(arguments.name, arguments.submissions, arguments.output),
        roster=arguments.roster,
        single=arguments.single,
        due=None if arguments.due is None else parse_deadline(arguments.due),
        sandbox=not arguments.no_sandbox,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
    for row in rows:
        points = f"{row.score:g}/{row.max_score:g}" if row.status == "graded" else row.status
        print(f"{points:>10}  {row.name}  {' '.join(row.notes)}".rstrip())
    handed_in = [row.to_json() for row in rows if row.folder]
    missing = [row.to_json() for row in rows if not row.folder]
    options.write_json(arguments, {"submissions": handed_in, "missing": missing})
    say(f"The gradebook is {arguments.output / 'gradebook.csv'}.")
    if failed := [row for row in rows if row.error]:
        raise CooscaError(
            f"{len(failed)} of the submissions were not graded. Mend this, and run the same "
            f"command again to grade those alone:\n{failed[0].error}"
        )
    return 0
