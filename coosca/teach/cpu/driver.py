"""Runs a program on a core's netlist in the second sandbox, and notes all that the core does."""

from typing import Any, NamedTuple

from coosca.teach.cpu.kinds import TIMER_ADDRESS, Kind
from coosca.teach.pins import Pins

PATIENCE = 100
"""The cycles that may pass with no report."""
UNREAD = 0xBAD0_BAD0
"""What `dmem_rdata` holds when the core did not ask to read."""
_NOP = 0x13


class Report(NamedTuple):
    cycle: int
    pc: int
    word: int
    rd: int
    value: int
    trapped: int


class Store(NamedTuple):
    address: int
    """Of the word."""
    mask: int
    data: int
    """With zeros in the bytes that are not written."""


class Memory(dict[int, int]):
    """Words by their addresses. It is full of `nop`, for a core that fetches ahead."""

    def word_at(self, address: int) -> int:
        return self.get(address & ~3, _NOP)

    def store(self, address: int, mask: int, data: int) -> Store:
        lanes = sum(0xFF << 8 * lane for lane in range(4) if mask >> lane & 1)
        self[address & ~3] = self.word_at(address) & ~lanes | data & lanes
        return Store(address & ~3, mask, data & lanes)


def run_program(
    pins: Pins, kind: Kind, words: dict[int, int], end: int, most_reports: int
) -> dict[str, Any]:
    """Goes on until the core reports the instruction at `end`.

    A store of n to `TIMER_ADDRESS` lowers the timer's interrupt, and raises it n cycles later."""
    memory, alarm = Memory(words), float("inf")
    reports, stores, timer = list[Report](), list[tuple[int, Store]](), list[int]()
    answers = {"imem_rdata": 0, "dmem_rdata": UNREAD}
    unsettled = ""

    def loaded(out: Any) -> int:
        return memory.word_at(out.dmem_addr) if out.dmem_read else UNREAD

    def silence() -> int:
        return pins.cycles - (reports[-1].cycle if reports else 0)

    while len(reports) < most_reports and silence() <= PATIENCE:
        now = pins.cycles
        timer.append(int(now >= alarm))
        if kind.is_pipelined:
            out = pins.cycle(
                **answers, **({"timer_interrupt": timer[-1]} if kind.has_traps else {})
            )
            answers = {"imem_rdata": memory.word_at(out.imem_addr), "dmem_rdata": loaded(out)}
        else:
            fetching = pins.peek()
            asking = pins.peek(imem_rdata=memory.word_at(fetching.imem_addr))
            out = pins.cycle(dmem_rdata=loaded(asking))
            if unsettled := _unsettled(fetching, asking, out):
                break
        if out.dmem_wmask:
            stores.append((now, memory.store(out.dmem_addr, out.dmem_wmask, out.dmem_wdata)))
            alarm = now + 1 + out.dmem_wdata if out.dmem_addr == TIMER_ADDRESS else alarm
        if out.rvfi_valid:
            said = out.rvfi_pc_rdata, out.rvfi_insn, out.rvfi_rd_addr, out.rvfi_rd_wdata
            reports.append(Report(now, *said, getattr(out, "rvfi_trap", 0)))
            if out.rvfi_pc_rdata == end:
                break
    return {"reports": reports, "stores": stores, "timer": timer, "unsettled": unsettled}


def _unsettled(fetching: Any, asking: Any, out: Any) -> str:
    """The output that changed with the memory's answer to it, if any did."""
    if not fetching.imem_addr == asking.imem_addr == out.imem_addr:
        return "imem_addr"
    ports = ["dmem_read", "dmem_wmask"]
    ports += ["dmem_addr"] * bool(out.dmem_read or out.dmem_wmask)
    ports += ["dmem_wdata"] * bool(out.dmem_wmask)
    return next((port for port in ports if getattr(asking, port) != getattr(out, port)), "")
