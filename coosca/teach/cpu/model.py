"""RV32IM with machine-mode traps, as the handouts give it, one instruction at a time.

The reference simulator checks the same cores in the SoC. This model is for their netlists, where
it can tell a student which operand was wrong, and lets an interrupt come in any cycle.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from coosca.isa import CSR, Cause, Instruction, base, multiply
from coosca.teach.cpu.driver import Memory, Store
from coosca.teach.cpu.kinds import RESET_ADDRESS
from coosca.teach.units import signed

MASK = (1 << 32) - 1
MIE, MPIE, MPP, MTIE = 1 << 3, 1 << 7, 3 << 11, 1 << 7
TIMER_CAUSE = 1 << 31 | 7
MULDIV = [each for each in (*multiply.MULTIPLICATIONS, *multiply.DIVISIONS) if not each.xlen]
_KNOWN = [each for each in base.BASE if not each.xlen]
_KNOWN += [*MULDIV, *base.CSR_ACCESSES, base.MRET, base.WFI]
_WRITABLE: dict[int, int] = {
    **{CSR.MSTATUS: MIE | MPIE, CSR.MIE: MTIE, CSR.MTVEC: MASK - 3, CSR.MEPC: MASK - 3},
    **{CSR.MSCRATCH: MASK, CSR.MCAUSE: MASK},
}


def _signed(value: int) -> int:
    return signed(value, 32)


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else -1


_RESULTS: dict[str, Callable[[int, int], int]] = {
    name: function
    for names, function in {
        "add addi": operator.add,
        "sub": operator.sub,
        "and andi": operator.and_,
        "or ori": operator.or_,
        "xor xori": operator.xor,
        "slt slti blt": lambda a, b: _signed(a) < _signed(b),
        "sltu sltiu bltu": operator.lt,
        "bge": lambda a, b: _signed(a) >= _signed(b),
        "bgeu": operator.ge,
        "beq": operator.eq,
        "bne": operator.ne,
        "sll slli": lambda a, b: a << b % 32,
        "srl srli": lambda a, b: a >> b % 32,
        "sra srai": lambda a, b: _signed(a) >> b % 32,
        "lui": lambda a, b: b,
        "mul": operator.mul,
        "mulh": lambda a, b: _signed(a) * _signed(b) >> 32,
        "mulhsu": lambda a, b: _signed(a) * b >> 32,
        "mulhu": lambda a, b: a * b >> 32,
        "div": lambda a, b: _quotient(_signed(a), _signed(b)),
        "divu": _quotient,
        "rem": lambda a, b: a - _quotient(_signed(a), _signed(b)) * _signed(b),
        "remu": lambda a, b: a - _quotient(a, b) * b,
    }.items()
    for name in names.split()
}


@cache
def decode(word: int) -> Instruction | None:
    return next((each for each in _KNOWN if each.matches(word, 32)), None)


def size_of(kind: Instruction) -> int:
    """The bytes that a load or a store moves."""
    return 1 << (kind.match >> 12 & 3)


@dataclass
class Step:
    """What one instruction did."""

    pc: int
    word: int
    kind: Instruction | None
    next_pc: int
    sources: dict[int, int] = field(default_factory=dict)
    """The registers that it read, with their values."""
    rd: int = 0
    value: int = 0
    loaded: tuple[int, int] | None = None
    """The address, and the whole word that holds it."""
    store: Store | None = None
    cause: Cause | None = None
    jumped: bool = False


class Model:
    def __init__(self, words: dict[int, int]) -> None:
        self.memory, self.pc, self.registers = Memory(words), RESET_ADDRESS, [0] * 32
        self.csrs = dict.fromkeys(_WRITABLE, 0)
        self.timer = 0
        """The level of its interrupt."""

    @property
    def timer_is_enabled(self) -> bool:
        return bool(self.csrs[CSR.MSTATUS] & MIE and self.csrs[CSR.MIE] & MTIE)

    def trap(self, cause: int) -> None:
        status = MPIE * bool(self.csrs[CSR.MSTATUS] & MIE)
        self.csrs |= {CSR.MEPC: self.pc, CSR.MCAUSE: cause, CSR.MSTATUS: status}
        self.pc = self.csrs[CSR.MTVEC]

    def step(self) -> Step:
        word = self.memory.word_at(self.pc)
        step = Step(self.pc, word, decode(word), self.pc + 4)
        result = self._execute(step, step.kind) if step.kind else Cause.ILLEGAL_INSTRUCTION
        if step.next_pc % 4:
            result = Cause.MISALIGNED_FETCH
        if isinstance(result, Cause):
            self.trap(result)
            step.cause, step.next_pc, step.jumped = result, self.pc, True
        elif result is not None and (rd := word >> 7 & 31):
            step.rd, step.value = rd, result & MASK
            self.registers[rd] = step.value
        self.pc = step.next_pc
        return step

    def _execute(self, step: Step, kind: Instruction) -> int | Cause | None:
        """Gives the value for rd, or why it traps."""
        rs1, rs2, immediate = (
            step.word >> 15 & 31,
            step.word >> 20 & 31,
            kind.immediate.extract(step.word),
        )
        read = [rs1] * kind.reads_rs1 + [rs2] * kind.reads_rs2
        step.sources = {number: self.registers[number] for number in read}
        a, b = self.registers[rs1], self.registers[rs2] if kind.reads_rs2 else immediate & MASK
        if kind in base.BRANCHES:
            if _RESULTS[kind.name](a, b):
                step.next_pc, step.jumped = step.pc + immediate & MASK, True
        elif kind.name in _RESULTS:
            return _RESULTS[kind.name](a, b)
        elif kind is base.AUIPC:
            return step.pc + immediate
        elif kind in (base.JAL, base.JALR):
            step.next_pc = (step.pc if kind is base.JAL else a) + immediate & MASK - 1
            step.jumped = True
            return step.pc + 4
        elif kind in base.LOADS or kind in base.STORES:
            return self._access(step, kind, a + immediate & MASK, b)
        elif kind in base.CSR_ACCESSES:
            return self._csr(kind, step.word >> 20, a if kind.reads_rs1 else rs1)
        elif kind is base.MRET:
            self.csrs[CSR.MSTATUS] = MPIE | MIE * bool(self.csrs[CSR.MSTATUS] & MPIE)
            step.next_pc, step.jumped = self.csrs[CSR.MEPC], True
        return {base.ECALL: Cause.MACHINE_ECALL, base.EBREAK: Cause.BREAKPOINT}.get(kind)

    def _access(self, step: Step, kind: Instruction, address: int, data: int) -> int | Cause | None:
        size, lane = size_of(kind), address % 4
        if address % size:
            return Cause.MISALIGNED_LOAD if kind in base.LOADS else Cause.MISALIGNED_STORE
        if kind in base.STORES:
            step.store = self.memory.store(address, (1 << size) - 1 << lane, data << 8 * lane)
            return None
        step.loaded = address, self.memory.word_at(address)
        value = step.loaded[1] >> 8 * lane
        return value % (1 << 8 * size) if kind.name.endswith("u") else signed(value, 8 * size)

    def _csr(self, kind: Instruction, number: int, operand: int) -> int:
        old = self.csrs.get(number, 0)
        if number in _WRITABLE:
            new = {"w": operand, "s": old | operand, "c": old & ~operand}[kind.name[4]]
            self.csrs[number] = new & _WRITABLE[number]
        fixed: dict[int, int] = {CSR.MSTATUS: MPP, CSR.MIP: MTIE * self.timer}
        return old | fixed.get(number, 0)
