"""coosca view PROGRAM -o FILE.html"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from coosca.cli import options
from coosca.cli.compile import add_compiler_options, program_from
from coosca.simulate.viewer import html_page, record
from coosca.simulate.viewer.konata import LOG, konata_lines
from coosca.simulate.viewer.page import PAGE
from coosca.tools import replacing, say, write_atomically


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    options.add_program(parser)
    page = "the page (default pipeline.html)"
    options.add_output(parser, "-o", "--output", kind=PAGE, metavar="FILE.html", help=page)
    options.add_output(parser, "--konata", kind=LOG, help="write a log for the Konata viewer")
    add(
        "--window",
        type=options.window,
        default=(0, None),
        metavar="A:B",
        help="the cycles to show (default: the first 200,000)",
    )
    add("--max-cycles", type=options.count, metavar="N", help="the same as ending the window at N")
    options.add_skip(parser)
    add("--no-check", action="store_true", help="do not compare the core with the reference")
    add("--files", metavar="FOLDER", help="the one folder in which the program may open files")
    parser.epilog = "Words after -- are the program's own arguments."
    options.add_design(parser)
    add_compiler_options(parser)
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    if not (arguments.output or arguments.konata):
        arguments.output = Path("pipeline.html")  # load_soc checks it.
    soc = options.load_soc(arguments)
    program = program_from(arguments, soc)
    begin, end = arguments.window
    window = begin, end or arguments.max_cycles
    recording = record(
        soc,
        program,
        window=window,
        skip=arguments.skip,
        check=not arguments.no_check,
        input=None,
        echo=True,
        arguments=arguments.program_arguments,
        files=arguments.files,
    )
    result = recording.result
    if result and result.message:
        say(f"coosca: {result.message}")
    for note in result.notes if result else ():
        say(f"coosca: {note}")
    if not result and not end:
        say("The program runs on. Choose later cycles with --window A:B.")
    retired = sum(journey.fate == "retired" for journey in recording.journeys)
    if arguments.output:
        write_atomically(arguments.output, html_page(recording), PAGE)
    if arguments.konata:
        with replacing(arguments.konata, LOG) as draft, draft.open("w", encoding="utf-8") as log:
            log.writelines(konata_lines(recording))
    for path in filter(None, (arguments.output, arguments.konata)):
        say(f"Wrote {path}: cycles {begin:,} to {recording.end:,}, {retired:,} instructions")
    options.write_json(
        arguments,
        {
            "begin": begin,
            "end": recording.end,
            "instructions": retired,
            "skipped_instructions": recording.skipped_instructions,
        },
    )
    return result.status if result and result.outcome != "exit" else 0
