"""A recording in the Kanata log format, version 4, which the Konata viewer reads."""

from collections import defaultdict
from collections.abc import Iterator

from coosca.core import Execute
from coosca.simulate.viewer.dependencies import Forward, dependencies
from coosca.simulate.viewer.recording import Recording
from coosca.tools import Kind

LOG = Kind("a log for Konata", rb"Kanata\t")
_Command = tuple[object, ...]


def konata_log(recording: Recording) -> str:
    return "".join(konata_lines(recording))


def konata_lines(recording: Recording) -> Iterator[str]:
    """Only the commands of the instructions in flight are held at any time."""
    pending: defaultdict[int, list[_Command]] = defaultdict(list)
    now = recording.begin

    def lines_before(limit: float) -> Iterator[str]:
        nonlocal now
        for cycle in sorted(cycle for cycle in pending if cycle < limit):
            commands = [("C", cycle - now)] * (cycle > now) + pending.pop(cycle)
            yield "".join("\t".join(map(str, command)) + "\n" for command in commands)
            now = cycle

    yield f"Kanata\t0004\nC=\t{now}\n"
    for start, commands in _commands(recording):
        yield from lines_before(start)
        for cycle, command in commands:
            pending[cycle].append(command)
    yield from lines_before(float("inf"))


def _commands(recording: Recording) -> Iterator[tuple[int, list[tuple[int, _Command]]]]:
    """Each instruction's first cycle, and its commands with their cycles."""
    names, journeys = _stage_names(recording), recording.journeys
    links = dependencies(recording)
    link, retired = next(links, None), 0
    for number, journey in enumerate(journeys):
        label = f"{journey.pc:08x}: {recording.code(journey).text}"
        commands: list[tuple[int, _Command]] = [
            (journey.start, ("I", number, number, 0)),
            (journey.start, ("L", number, 0, label)),
        ]
        for stage, (first, end) in journey.spans.items():
            commands += [(first, ("S", number, 0, names[stage]))]
            commands += [(end, ("E", number, 0, names[stage]))]
            if end - first > 1 and (stall := recording.reason(first, "stall", stage)):
                commands.append((first, ("L", number, 1, f"stall: {stall.name}. ")))
        while link and link.consumer == number:
            if isinstance(link, Forward):
                commands.append((link.cycle, ("W", number, link.producer, 0)))
            else:
                writer = recording.code(journeys[link.producer]).text
                verb = "waits" if link.is_certain else "may wait"
                text = f"It {verb} for {link.register}, from {writer}. "
                commands.append((link.first, ("L", number, 1, text)))
            link = next(links, None)
        if journey.fate != "in flight":
            commands.append((journey.end, ("R", number, retired, int(journey.fate != "retired"))))
            retired += journey.fate == "retired"
        yield journey.start, commands


def _stage_names(recording: Recording) -> list[str]:
    """Konata draws its arrows between the stages that have a capital X in their names."""
    names = [name.lower() for name in recording.stages]
    execute = recording.soc.core.of_bricks("The pipeline viewer").stage(Execute).index
    name = names[execute]
    names[execute] = name.replace("x", "X", 1) if "x" in name else f"{name} X"
    return names
