"""Zicsr: the instructions that read and write the CSRs that bricks declare."""

from functools import cache

from amaranth import Cat, Const, Module, Mux, Signal, Value

from coosca.core.brick import Brick
from coosca.core.csr import Csr
from coosca.core.decode import logic
from coosca.core.fields import CSR_CHANGED, HOSTED, IMMEDIATE, OPERAND_1, RS1, Operand
from coosca.core.ranks import Rank
from coosca.core.stages import Commit
from coosca.isa import Instruction, Mode, base
from coosca.pipeline import Choice, Flag, Stage, any_of


class CsrFile(Brick):
    """The instructions that read and write the CSRs that bricks declare. They work in the commit
    stage, and what follows a write is fetched again.

    A brick that guards a CSR looks at `number` and raises `forbidden`, and the brick that has the
    mode offers it as `privilege`. `touched` marks the bits that a write really names. With `slow`,
    an access takes two cycles and the clock can be faster.
    """

    sees_every_lane = True
    one_per_core = True
    instructions = base.CSR_ACCESSES

    def __init__(self, *, slow: bool = False) -> None:
        self.slow = slow

    def operand_stage(self, instruction: Instruction, operand: Operand) -> type[Stage]:
        return Commit

    def declare(self) -> None:
        self.number = Signal(12, name="csr_number")
        self.touched = Signal(self.xlen)
        self.forbidden = Flag("csr_forbidden")
        self.privilege = Choice("csr_mode", 2)
        self._old, self._illegal, self._writes = Signal(self.xlen), Signal(), Signal()

    def build(self, m: Module) -> None:
        commit = self.core.commit
        swaps = self._is(base.CSRRW, base.CSRRWI)
        literal = self._is(base.CSRRWI, base.CSRRSI, base.CSRRCI)
        operand = Mux(literal, commit[OPERAND_1.index], commit[RS1])
        new, writing = Signal(self.xlen), Signal()
        m.d.comb += [
            self.number.eq(commit[IMMEDIATE]),
            self.touched.eq(Mux(swaps, -1, operand)),
            self._writes.eq(swaps | commit[OPERAND_1.index].any()),
            new.eq(self._old & ~self.touched | Mux(self._is(base.CSRRC, base.CSRRCI), 0, operand)),
            writing.eq(self.commits() & self._writes),
        ]
        for csr in self._every_csr():
            m.d.comb += csr.data.eq(new[csr.at :])
        for csr in self._every_csr():
            m.d.comb += csr.written.eq(writing & self._names(self.number, csr))

        with m.If(self.holds(commit)):
            self.give_result(m, commit, self._old)
            looked_up = Signal(init=not self.slow)
            with m.If(~looked_up):
                m.d.comb += commit.stall("csr access")
            with m.Elif(self._illegal):
                self.refuse(m, commit)
            with m.If(self._writes):
                m.d.comb += commit.amend(CSR_CHANGED, Cat(self.number, 1), rank=Rank.COMMITTED)
                self.refetch(m, "csr write")
        if self.slow:
            m.d.sync += looked_up.eq(commit.valid & ~commit.ready)

    def merge(self, m: Module) -> None:
        exists = logic.matches(self.number, _patterns(self._numbers()))
        read_only, needed_mode = self.number[10:] == 0b11, self.number[8:10]
        mode = self.privilege.merged(Const(Mode.MACHINE, 2))
        # With one mode the comparison would be constant, which linters warn of.
        below = mode < needed_mode if "u" in self.core.hart.modes else Const(0)
        too_low = below | self.forbidden.merged()
        illegal = ~exists | self._writes & read_only | too_low & ~self.core.commit[HOSTED]
        with m.If(self.holds(self.core.commit) if self.slow else 1):
            domain = m.d.sync if self.slow else m.d.comb
            domain += [self._old.eq(self.read(self.number)), self._illegal.eq(illegal)]

    def read(self, number: Value) -> Value:
        """The value of the CSR `number`, if there is one."""
        parts: dict[tuple[int, ...], list[Csr]] = {}
        for csr in self._every_csr():
            if len(csr.value):
                parts.setdefault(csr.numbers, []).append(csr)
        return any_of(
            Mux(self._names(number, csrs[0]), any_of(Cat(Const(0, c.at), c.value) for c in csrs), 0)
            for csrs in parts.values()
        )

    def _names(self, number: Value, csr: Csr) -> Value:
        """Whether `number` is one of this CSR's. It need only be told from those that exist."""
        others = _patterns(self._numbers().difference(csr.numbers))
        return logic.matches(number, logic.separate(_patterns(csr.numbers), others))

    def _numbers(self) -> frozenset[int]:
        return frozenset(number for csr in self._every_csr() for number in csr.numbers)

    def _every_csr(self) -> list[Csr]:
        return [csr for brick in self.core.all(Brick) for csr in brick.csrs]

    def _is(self, *instructions: Instruction) -> Value:
        return self.core.commit[self.core.decoder.flag(instructions, among=self.instructions)]


@cache
def _patterns(numbers: frozenset[int] | tuple[int, ...]) -> list[logic.Pattern]:
    return logic.merge((0xFFF, number) for number in numbers)
