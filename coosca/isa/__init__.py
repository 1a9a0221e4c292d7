"""Encodings, CSR numbers and causes as plain data; assembly text."""

from coosca.isa.assembly import REGISTER_NAMES, decode, disassemble
from coosca.isa.compressed import expand
from coosca.isa.floating import FLOAT_REGISTER_NAMES
from coosca.isa.hart import Hart
from coosca.isa.instruction import (
    CUSTOM_0,
    CUSTOM_1,
    CUSTOM_2,
    CUSTOM_3,
    Immediate,
    Instruction,
    IType,
    R4Type,
    RType,
    SType,
)
from coosca.isa.privileged import CSR, CSR_NAMES, Cause, Interrupt, Mode

__all__ = [
    "CSR",
    "CSR_NAMES",
    "CUSTOM_0",
    "CUSTOM_1",
    "CUSTOM_2",
    "CUSTOM_3",
    "FLOAT_REGISTER_NAMES",
    "REGISTER_NAMES",
    "Cause",
    "Hart",
    "IType",
    "Immediate",
    "Instruction",
    "Interrupt",
    "Mode",
    "R4Type",
    "RType",
    "SType",
    "decode",
    "disassemble",
    "expand",
]
