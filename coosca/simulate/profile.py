"""Where a run's cycles went."""

import re
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from coosca.simulate.machine import Machine
from coosca.simulate.native import MOST_EVENTS, Cost, Status
from coosca.software import Program

_USEFUL, _UNKNOWN = MOST_EVENTS, MOST_EVENTS + 1
_FUNCTIONS_SHOWN = 15
_FAILURE = re.compile(r"(miss|mispredicted|refill|walk)$")
_ATTEMPT = re.compile(r"(access|lookup|branch)$")


@dataclass(frozen=True)
class Function:
    name: str
    cycles: int
    instructions: int


@dataclass(frozen=True)
class Profile:
    reasons: dict[str, int]
    """Each cycle has one reason, so these sum to the run's cycles."""
    functions: list[Function]
    """An instruction costs the cycles since the one before it retired."""
    counts: dict[str, int]
    rates: dict[str, float]
    """Misses, as a share of accesses."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        total = sum(self.reasons.values()) or 1
        instructions = sum(function.instructions for function in self.functions) or 1
        lines = [f"{'cycles':>14}  {'share':>6}  reason"]
        lines += [f"{n:>14,}  {n / total:>6.1%}  {why}" for why, n in self.reasons.items()]
        lines += ["", f"{'cycles':>14}  {'share':>6}  {'IPC':>5}  function"]
        for each in self.functions[:_FUNCTIONS_SHOWN]:
            ipc = each.instructions / max(each.cycles, 1)
            lines.append(
                f"{each.cycles:>14,}  {each.cycles / total:>6.1%}  {ipc:5.2f}  {each.name}"
            )
        if rest := self.functions[_FUNCTIONS_SHOWN:]:
            cycles = sum(function.cycles for function in rest)
            lines.append(f"{cycles:>14,}  {cycles / total:>6.1%}  {'':5}  {len(rest)} others")
        if self.counts:
            lines += ["", f"{'times':>14}  {'rate':>6}  {'per 1,000 instructions':>22}  event"]
        for name, times in self.counts.items():
            rate = f"{self.rates[name]:.1%}" if name in self.rates else ""
            lines.append(f"{times:>14,}  {rate:>6}  {1000 * times / instructions:>22.1f}  {name}")
        return "\n".join(lines)


def start_profile(machine: Machine) -> None:
    machine.call.count_costs()
    if not (model := machine.model) or not model.stages:
        return
    machine.call.start_blame(len(model.stages))
    for index, stage in reversed(list(enumerate(model.stages))):
        for number, event in enumerate(model.events):
            if event.stage == stage and event.kind == "stall":
                machine.call.blame_stall(number, index)
            elif event.stage == stage and event.kind == "redirect":
                machine.call.blame_redirect(number)


def finish_profile(machine: Machine, program: Program | None) -> Profile:
    status = machine.status
    counts = _counts(machine)
    named = {f"{brick}: {name}": times for (brick, name), times in counts.items()}
    return Profile(_reasons(machine, status), _functions(machine, program), named, _rates(counts))


def _reasons(machine: Machine, status: Status) -> dict[str, int]:
    reasons = Counter({"idle in WFI, skipped": status.skipped_cycles})
    if machine.model and machine.model.stages:
        blamed = machine.call.blamed_cycles().words()
        for event, cycles in zip(machine.model.events, blamed, strict=False):
            verb = "stall" if event.kind == "stall" else "flush"
            reasons[f"{verb}: {event.name} ({event.brick}, in {event.stage})"] += cycles
        reasons["an instruction finishes"] = blamed[_USEFUL]
        reasons["the pipeline fills"] = blamed[_UNKNOWN]
    elif machine.model:
        reasons["an instruction finishes"] = status.instructions
        reasons["no instruction finishes"] = status.cycles - status.instructions
    else:
        reasons["an instruction finishes"] = status.cycles - status.skipped_cycles
    return {reason: cycles for reason, cycles in reasons.most_common() if cycles}


def _functions(machine: Machine, program: Program | None) -> list[Function]:
    cycles, instructions = Counter[str](), Counter[str]()
    for cost in machine.call.costs().items(Cost):
        region = next((r for r in machine.soc.platform.regions if r.base <= cost.pc < r.end), None)
        name = program and program.function_at(cost.pc)
        name = name or f"({region.name if region else 'virtual memory'}, no symbol)"
        cycles[name] += cost.cycles
        instructions[name] += cost.instructions
    return [Function(name, total, instructions[name]) for name, total in cycles.most_common()]


def _counts(machine: Machine) -> Counter[tuple[str, str]]:
    counts = Counter[tuple[str, str]]()
    if machine.model:
        totals = machine.call.event_counts().words()
        for event, times in zip(machine.model.events, totals, strict=True):
            if event.kind != "stall":
                counts[event.brick, event.name] += times
    return +counts


def _rates(counts: Counter[tuple[str, str]]) -> dict[str, float]:
    """Pairs `data cache refill` and `data tlb walk` with `data cache access`, by the first word."""
    tried = {name.split()[0]: n for (_, name), n in counts.items() if _ATTEMPT.search(name)}
    return {
        f"{brick}: {name}": failures / tried[name.split()[0]]
        for (brick, name), failures in counts.items()
        if _FAILURE.search(name) and name.split()[0] in tried
    }
