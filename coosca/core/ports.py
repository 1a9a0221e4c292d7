"""The ports that exist only in simulation. Exports leave them out."""

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class RetirementPort(wiring.Signature):
    """One report for each instruction that finishes or traps, in order. Modelled on RVFI.

    An interrupt is reported as a trap of the instruction that it kept from running.
    """

    def __init__(self, xlen: int) -> None:
        super().__init__(
            {
                "valid": Out(1),
                "pc": Out(xlen),
                # As fetched: a compressed instruction is 16 bits, zero-extended. It means
                # nothing after a fetch fault or with an interrupt.
                "instruction": Out(32),
                "mode": Out(2),  # the privilege that it ran with
                "trap": Out(1),  # when set, only pc, mode, and the trap and CSR members count
                "interrupt": Out(1),
                "cause": Out(5),
                "tval": Out(xlen),
                "rs1_value": Out(xlen),  # meaningful if the instruction reads the register
                "rs2_value": Out(xlen),
                "rd": Out(5),  # 0 when no register is written
                "rd_value": Out(xlen),
                "load": Out(1),  # an AMO both loads and stores; a failed SC does neither
                "store": Out(1),
                "address": Out(32),  # physical
                "size": Out(2),  # log2 of the bytes
                "store_value": Out(xlen),  # in the low bytes; the rest mean nothing
                # The CSR that was written, or mstatus after a trap, MRET or SRET, and what it
                # reads as afterwards.
                "csr_changed": Out(1),
                "csr": Out(12),
                "csr_value": Out(xlen),
            }
        )


class HostPort(wiring.Signature):
    """Halts the core and has it run the host's instructions, as the core sees the port.

    While `halted`, pulse `execute` for one cycle and hold the other inputs until `done`. The
    instruction leaves no trace but its effect: it is not counted or reported, and never traps.
    With `use_operands`, `rs1` and `rs2` stand in for the registers, and the instruction must
    name x0 for both. So `ld x0, 0(x0)` reads memory, `sd x0, 0(x0)` writes it, `add x5, x0, x0`
    writes a register, `add x0, x5, x0` (without `use_operands`) reads one, `csrrs x0, csr, x0`
    reads a CSR, and `fence.i` makes written code visible. It must not be a branch or a jump.

    Every input goes straight into a register, so it acts a cycle later. With `halt` high from
    reset, the core halts before its first instruction.
    """

    def __init__(self, xlen: int) -> None:
        super().__init__(
            {
                "halt": In(1),  # a level: the core halts soon, wakes from WFI to do so
                "resume": In(1),  # a pulse: go on; with `halt` high, for one instruction or trap
                "catch_ebreak": In(1),  # EBREAK halts at its own pc instead of trapping
                "halted": Out(1),
                "pc": Out(xlen),  # while halted, where the program goes on
                "execute": In(1),
                "instruction": In(32),
                "use_operands": In(1),
                "rs1": In(xlen),
                "rs2": In(xlen),
                "physical": In(1),  # access memory as machine mode does, not as the program
                "jump": In(1),  # with `execute` and a NOP: set `pc` to `rs1`
                "done": Out(1),
                "result": Out(xlen),  # what the instruction computed, even for x0
                "failed": Out(1),  # it would have trapped
            }
        )
