"""The fields that the standard bricks share."""

from typing import NamedTuple

from amaranth import Mux, Value, signed
from amaranth.lib import data, enum

from coosca.pipeline import WORD, Field, Lane


class FetchFault(enum.Enum):
    NONE = 0
    ACCESS = 1
    PAGE = 2
    MISSED = 3  # no trap: the block was not in the cache or TLB, and must be fetched again


class Transfer(enum.Enum):
    """The ways in which an instruction can change the program counter."""

    NONE = 0
    BRANCH = 1
    JUMP = 2
    CALL = 3
    RETURN = 4


class Operand(NamedTuple):
    index: Field  # type: ignore[assignment]
    value: Field
    pending: Field
    """An older instruction has yet to compute the value."""

    @property
    def name(self) -> str:
        """Its word in an instruction's syntax."""
        return self.value.name


class Destination(NamedTuple):
    """The fields of a register that an instruction writes."""

    name: str
    """Its word in an instruction's syntax."""
    index: Field  # type: ignore[assignment]
    writes: Field
    value: Field
    executed: Field
    """The value is there."""


ACCESS_LAYOUT = data.StructLayout(
    {"read": 1, "write": 1, "size": 2, "unsigned": 1, "plain": 1, "atomic": 1, "cache_block": 1}
)
"""`size` is log2 of the bytes. The data port carries out the `plain` loads and stores itself."""

# Fetching.
PC = Field("pc", WORD)
FOLLOWING_PC = Field("following_pc", WORD)
FETCH_ADDRESS = Field("fetch_address", WORD)  # physical
FETCH_ADDRESS_UNKNOWN = Field("fetch_address_unknown", 1, optional=True)
FETCH_FAULT = Field("fetch_fault", FetchFault, optional=True)
FAULT_IN_SECOND_HALF = Field("fault_in_second_half", 1, optional=True)
INSTRUCTION = Field("instruction", 32)  # a compressed one is replaced by what it stands for
BLOCK = Field("block", 64)  # what a core with two lanes fetches in its place
UPPER_WORD_REFUSED = Field("upper_word_refused", 1, optional=True)  # of that block
COMPRESSED = Field("compressed", 1, optional=True)
HALFWORD = Field("halfword", 16, optional=True)  # a compressed instruction's own bits

# Predicting.
PREDICTED_TAKEN = Field("predicted_taken", 1, optional=True)
PREDICTED_TARGET = Field("predicted_target", WORD, optional=True)
PREDICTED_HALF = Field("predicted_half", 2, optional=True)  # of the block, where the branch ends
FILED_HALF = Field("filed_half", 2, optional=True)  # under which a predictor files the branch
DISTRUSTED = Field("distrusted", 1, optional=True)  # this block is to be fetched unpredicted
TRANSFER = Field("transfer", Transfer)
TAKEN = Field("taken", 1, optional=True)
TARGET = Field("target", WORD, optional=True)

# Operands and results.
RS1, RS2 = Field("rs1", WORD), Field("rs2", WORD)
OPERAND_1 = Operand(Field("rs1_index", 5), RS1, Field("rs1_pending", 1, optional=True))
OPERAND_2 = Operand(Field("rs2_index", 5), RS2, Field("rs2_pending", 1, optional=True))
OPERANDS = (OPERAND_1, OPERAND_2)
RS3 = Field("rs3", WORD)
OPERAND_3 = Operand(Field("rs3_index", 5), RS3, Field("rs3_pending", 1, optional=True))
IMMEDIATE = Field("immediate", signed(32))
RD_INDEX = Field("rd_index", 5)
WRITES_RD = Field("writes_rd", 1)  # never for x0
RESULT = Field("result", WORD, optional=True)
EXECUTED = Field("executed", 1, optional=True)  # the result is there
RD = Destination("rd", RD_INDEX, WRITES_RD, RESULT, EXECUTED)

# Loads and stores.
ACCESS = Field("access", ACCESS_LAYOUT)
ADDRESS = Field("address", WORD)  # virtual
PHYSICAL_ADDRESS = Field("physical_address", WORD)
STORE_VALUE = Field("store_value", WORD)
# A unit's own access takes its value from the unit, or gives it to the unit, and not a register.
BY_UNIT = Field("by_unit", 1, optional=True)
FROM_UNIT = Field("from_unit", WORD, optional=True)
TO_UNIT = Field("to_unit", WORD, optional=True)

# Traps. A trapped instruction travels on to the commit stage, and does nothing on its way.
TRAPPED = Field("trapped", 1, optional=True)
TRAP_CAUSE = Field(
    "trap_cause", data.StructLayout({"code": 5, "interrupt": 1}), optional=True, exclusive=True
)
TRAP_VALUE = Field("trap_value", WORD, optional=True)  # when zero, the cause decides tval
TVAL = Field("tval", WORD)
HOSTED = Field("hosted", 1, optional=True)  # the host's doing, which the program must not notice
CSR_CHANGED = Field("csr_changed", data.StructLayout({"number": 12, "valid": 1}), optional=True)


def encoding(stage: Lane) -> Value:
    """The instruction as it was in memory."""
    return Mux(stage.outgoing(COMPRESSED), stage.outgoing(HALFWORD), stage.outgoing(INSTRUCTION))
