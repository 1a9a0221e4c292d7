"""What a trap writes to mtval or stval."""

from amaranth import Module, Mux, Signal, Value

from coosca.core import fields as f
from coosca.isa import Cause
from coosca.pipeline import Stage

_OF_THE_PC = (Cause.FETCH_ACCESS_FAULT, Cause.FETCH_PAGE_FAULT, Cause.BREAKPOINT)
_OF_THE_ADDRESS = [cause for cause in Cause if "LOAD" in cause.name or "STORE" in cause.name]


def trap_value(m: Module, stage: Stage) -> Value:
    """The standard causes' values are in fields that travel with the instruction anyway. Choosing
    among them once, here, takes far less logic than passing one on from stage to stage."""
    cause, given = stage.outgoing(f.TRAP_CAUSE), stage.outgoing(f.TRAP_VALUE)
    value = Signal(len(given), name="trap_value")
    with m.If(given.any() | cause.interrupt):
        m.d.comb += value.eq(given)
    with m.Elif(cause.code.matches(*_OF_THE_ADDRESS)):
        m.d.comb += value.eq(stage[f.ADDRESS])
    with m.Elif(cause.code.matches(*_OF_THE_PC)):
        m.d.comb += value.eq(Mux(stage[f.FAULT_IN_SECOND_HALF], stage[f.FOLLOWING_PC], stage[f.PC]))
    with m.Elif(cause.code == Cause.ILLEGAL_INSTRUCTION):
        m.d.comb += value.eq(f.encoding(stage))
    return value
