"""What a run tells."""

from dataclasses import dataclass, field
from typing import Any, Literal

from coosca.simulate.profile import Profile

Outcome = Literal["exit", "timeout", "mismatch"]
_HIGHEST_OWN_STATUS, _TIMEOUT, _MISMATCH = 123, 124, 126


@dataclass(frozen=True)
class Fault:
    """The instruction at which a run went wrong."""

    kind: Literal["mismatch", "trap", "spin"]
    """The core and the reference disagreed; a trap was not handled; or a loop can never end."""
    pc: int
    cycle: int
    """In which the instruction, or its trap, retired."""
    report: str
    """All that is known of the cause, in several lines."""
    instruction: int | None = None
    """After a mismatch, the word at `pc`."""
    differences: tuple[tuple[str, int, int], ...] = ()
    """After a mismatch: what differs, such as `rd_value`, the right value, and the core's."""

    @property
    def text(self) -> str:
        """The report's first line."""
        return self.report.partition("\n")[0]


@dataclass(frozen=True)
class Result:
    """How a run ended, and what it cost."""

    outcome: Outcome
    exit_code: int | None
    """The program's own; None unless it exited."""
    cycles: int
    instructions: int
    traps: int = 0
    seconds: float = 0.0
    """The time spent simulating, without that of building."""
    skipped_cycles: int = 0
    """How many of `cycles` passed in WFI without being simulated."""
    counters: dict[str, int] = field(default_factory=dict)
    """For each of the core's events, the cycles in which it happened."""
    output: bytes = b""
    signature: bytes = b""
    message: str = ""
    """Why the program did not exit."""
    last_cycles: tuple[int, int] | None = None
    """After a fault in the hardware, the `wave_window` that shows it."""
    profile: Profile | None = None
    line_is_open: bool = False
    """The output did not end with a new line."""
    fault: Fault | None = None
    notes: tuple[str, ...] = ()
    """What else the user should know, even if the program exited."""
    skipped_instructions: int = 0
    """Those that the reference ran before the hardware took over. No other count includes them."""

    @property
    def ipc(self) -> float:
        """The instructions retired in each cycle, on average."""
        return self.instructions / self.cycles if self.cycles else 0.0

    @property
    def status(self) -> int:
        """The exit status of `coosca run`."""
        if self.exit_code is not None:
            return min(self.exit_code, _HIGHEST_OWN_STATUS)
        return _MISMATCH if self.outcome == "mismatch" else _TIMEOUT

    def to_json(self) -> dict[str, Any]:
        """What `coosca run --json` writes."""
        keys = ["outcome", "exit_code", "cycles", "instructions", "ipc", "traps", "seconds"]
        keys += ["skipped_cycles", "skipped_instructions", "counters", "message", "notes"]
        plain = {key: getattr(self, key) for key in keys}
        return plain | ({"profile": self.profile.to_json()} if self.profile else {})
