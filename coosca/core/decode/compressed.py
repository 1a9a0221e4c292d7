"""The C extension: turns each 16-bit instruction into the 32-bit one that it stands for."""

from collections.abc import Collection
from dataclasses import replace

from amaranth import Cat, Const, Module, Signal, Value

from coosca.core.brick import Brick
from coosca.core.decode.glance import register_number
from coosca.core.fetch.port import FetchPort
from coosca.core.fields import COMPRESSED, HALFWORD, INSTRUCTION
from coosca.core.stages import Fetch
from coosca.isa import Hart
from coosca.isa.compressed import Form, forms_at


class Compressed(Brick):
    """The C extension. It turns each 16-bit instruction into the 32-bit one that it stands for, in
    the first stage that holds whole instructions.
    """

    sees_every_lane = True

    def describe(self, hart: Hart) -> Hart:
        return replace(hart, extensions=hart.extensions | {"c"})

    def build(self, m: Module) -> None:
        port = self.core.find(FetchPort)
        if port and port.is_expanded:
            return
        stage = port.instruction_stage if port else self.core.stage(Fetch)
        halfword = stage[INSTRUCTION][:16]
        expanded = expand(m, halfword, self.xlen, self.core.hart.extensions)
        m.d.comb += stage.amend(HALFWORD, halfword)
        with m.If(halfword[:2] != 0b11):
            m.d.comb += stage.amend(COMPRESSED, 1)
            m.d.comb += stage.amend(INSTRUCTION, expanded)


def expand(m: Module, halfword: Value, xlen: int, extensions: Collection[str] = ()) -> Signal:
    """The expander. An illegal halfword becomes 0, which is illegal at 32 bits too."""
    expanded = Signal(32)
    with m.Switch(halfword):
        for form in forms_at(xlen, extensions):
            with m.Case(form.pattern):
                m.d.comb += expanded.eq(_rewire(form, halfword))
    return expanded


def _rewire(form: Form, halfword: Value) -> Value:
    instruction = form.expansion
    if instruction is None:
        return Const(0, 32)
    bits = [Const(instruction.match >> n & 1, 1) for n in range(32)]

    sources = form.immediate_bits
    for top, bottom, place in instruction.immediate.value:
        for n in range(top - bottom + 1):
            if place + n in sources:
                bits[bottom + n] = halfword[sources[place + n]]
            elif form.signed and place + n > max(sources):
                bits[bottom + n] = halfword[12]

    for register, bottom in ((form.rd, 7), (form.rs1, 15), (form.rs2, 20)):
        if register:
            bits[bottom : bottom + 5] = register_number(halfword, register)
    return Cat(bits)
