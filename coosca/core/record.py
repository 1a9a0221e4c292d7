"""The retirement record: all that a simulator or a checker needs to see of a core.

The C++ structure, the harness's copy of it and the Python view all follow from this signature.
"""

from amaranth.lib import wiring
from amaranth.lib.wiring import Out

TAG_BITS = 8


class RetirementPort(wiring.Signature):
    """One report for each instruction that finishes or traps, in order. Modelled on RVFI.

    An interrupt is reported as a trap of the instruction that it kept from running.
    """

    def __init__(self, xlen: int) -> None:
        super().__init__(
            {
                "valid": Out(1),
                "tag": Out(TAG_BITS),  # as `stage_tag` showed it in the last stage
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
                "rs3_value": Out(xlen),
                "rd": Out(5),  # 0 when no integer register is written
                "rd_value": Out(xlen),
                "rd2": Out(5),  # rs1, when the instruction writes that too; else 0
                "rd2_value": Out(xlen),
                # The floating-point registers. With F alone, the upper halves are zero.
                "frs1_value": Out(64),
                "frs2_value": Out(64),
                "frs3_value": Out(64),
                "writes_frd": Out(1),
                "frd": Out(5),
                "frd_value": Out(64),
                "fflags": Out(5),  # those that this instruction raised
                "load": Out(1),  # an AMO both loads and stores; a failed SC does neither
                "store": Out(1),
                "address": Out(32),  # physical
                "size": Out(2),  # log2 of the bytes
                "load_value": Out(xlen),  # in the low bytes, like the next
                "store_value": Out(xlen),  # in the low bytes; the rest mean nothing
                # The CSR that was written, or mstatus after a trap, MRET or SRET, and what it
                # reads as afterwards.
                "csr_changed": Out(1),
                "csr": Out(12),
                "csr_value": Out(xlen),
            }
        )


PAIRED_MEMBERS = (
    "tag",
    "pc",
    "instruction",
    "mode",
    "rs1_value",
    "rs2_value",
    "rs3_value",
    "rd",
    "rd_value",
)


class PairedPort(wiring.Signature):
    """The report from a second lane, whose instructions only compute. The members that it lacks
    are 0. If both lanes report in one cycle, `ahead` tells that this is the older instruction."""

    def __init__(self, xlen: int) -> None:
        whole = RetirementPort(xlen).members
        members = {name: whole[name] for name in ("valid", *PAIRED_MEMBERS)}
        super().__init__({**members, "ahead": Out(1)})
