"""The three kinds of core that the course asks for, and their ports."""

from dataclasses import dataclass

RESET_ADDRESS = 0x8000_0000
TIMER_ADDRESS = 0x0200_4000
"""That of `mtimecmp`."""


@dataclass(frozen=True)
class Kind:
    is_pipelined: bool
    """It has five stages, and its memory answers a cycle after it is asked."""
    has_traps: bool
    """It has the M extension too."""

    @property
    def inputs(self) -> dict[str, int]:
        timer = {"timer_interrupt": 1} if self.has_traps else {}
        return {"imem_rdata": 32, "dmem_rdata": 32, **timer}

    @property
    def outputs(self) -> dict[str, int]:
        widths = {"imem_addr": 32, "dmem_addr": 32, "dmem_read": 1, "dmem_wmask": 4}
        widths |= {"dmem_wdata": 32, "rvfi_valid": 1, "rvfi_pc_rdata": 32, "rvfi_insn": 32}
        widths |= {"rvfi_rd_addr": 5, "rvfi_rd_wdata": 32}
        return widths | ({"rvfi_trap": 1} if self.has_traps else {})


SINGLE_CYCLE = Kind(is_pipelined=False, has_traps=False)
PIPELINE = Kind(is_pipelined=True, has_traps=False)
WITH_TRAPS = Kind(is_pipelined=True, has_traps=True)
