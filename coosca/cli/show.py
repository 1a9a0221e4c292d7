"""coosca show"""

from argparse import ArgumentParser, Namespace
from typing import Any

from coosca.cli import options
from coosca.isa.events import event_macro, event_number
from coosca.simulate.diagram import DIAGRAM, diagram, stages_of_bricks
from coosca.system import SoC
from coosca.tools import say, write_atomically


def add_arguments(parser: ArgumentParser) -> None:
    options.add_design(parser)
    options.add_output(
        parser, "--svg", "-o", kind=DIAGRAM, metavar="FILE.svg", help="draw a block diagram"
    )
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    soc = options.load_soc(arguments)
    facts = _facts(soc)
    print(f"{facts['design']}: {facts['isa']}, modes {facts['modes'].upper()}", end="")
    print(f", {facts['paging']}" if facts["paging"] else "")
    _table("Pipeline", [(" > ".join(facts["stages"]),)] if facts["stages"] else [])
    _table(
        "Bricks",
        [
            (name, _span(brick["stages"]), _some(brick["instructions"]))
            for name, brick in facts["brick_details"].items()
        ],
    )
    events = facts["events"].items()
    _table("Events for mhpmevent", [(str(n), name, event_macro(name)) for name, n in events])
    _table("Custom instructions", [(i.name, i.syntax) for i in soc.core.hart.custom_instructions])
    _table("Options, for --set", [(f"{k}={_spell(v)}",) for k, v in facts["options"].items()])
    _table(
        f"Memory map, with reset at {soc.reset_address:#_x}",
        [_map_row(region) for region in facts["memory_map"]],
    )
    _table("Clocks", [(name, f"{hz / 1e6:g} MHz") for name, hz in facts["clocks"].items()])
    _table("Verilog", [(file,) for file in facts["sources"]])
    if arguments.svg:
        write_atomically(arguments.svg, diagram(soc), DIAGRAM)
        say(f"Wrote {arguments.svg}")
    options.write_json(arguments, facts)
    return 0


def _facts(soc: SoC) -> dict[str, Any]:
    assert soc.origin
    core, used = soc.core, stages_of_bricks(soc)
    stages = [stage.name for stage in core.stages]
    plain = bool | int | float | str | None
    return {
        "design": soc.origin.name,
        "isa": core.hart.isa,
        "modes": core.hart.modes,
        "paging": core.hart.paging,
        "stages": stages,
        "bricks": [brick.name for brick in core.bricks],
        "devices": [device.name for device in soc.devices],
        "options": {
            k: v if isinstance(v, plain) else str(v) for k, v in soc.origin.options.items()
        },
        "brick_details": {
            brick.name: {
                "stages": [stages[n] for n in used[brick.name]],
                "instructions": [each.name for each in brick.instructions_here],
            }
            for brick in core.bricks
        },
        "reset_address": soc.reset_address,
        "clocks": {"sync": soc.clock_hz, **soc.clocks},
        "sources": [str(file) for source in soc.sources for file in source.files],
        "events": _events(soc),
        "memory_map": [
            {"name": d.name, "base": d.base, "size": d.size, "interrupt": d.interrupt_source}
            for d in soc.devices
        ],
    }


def _events(soc: SoC) -> dict[str, int]:
    """The number that each event has in mhpmevent, if the core has counters for them."""
    if not soc.core.hart.event_counters:
        return {}
    events = soc.core.of_bricks("Counting events").pipeline.events
    numbers = {event.name: event_number(event.name) for event in events}
    return dict(sorted(numbers.items(), key=lambda item: item[1]))


def _some(names: list[str]) -> str:
    return " ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")


def _span(stages: list[str]) -> str:
    return f"{stages[0]} to {stages[-1]}" if len(stages) > 1 else "".join(stages)


def _spell(value: object) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _map_row(region: dict[str, Any]) -> tuple[str, ...]:
    size = region["size"]
    units = {20: "MiB", 10: "KiB", 0: "bytes"}
    amount = next(f"{size >> n} {unit}" for n, unit in units.items() if size % (1 << n) == 0)
    interrupt = f"interrupt {region['interrupt']}" if region["interrupt"] else ""
    return f"{region['base']:#011_x}", region["name"], amount, interrupt


def _table(title: str, rows: list[tuple[str, ...]]) -> None:
    if rows:
        print(f"\n{title}")
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
