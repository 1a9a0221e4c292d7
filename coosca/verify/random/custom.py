"""Pieces that run users' own instructions. They are written as numbers, so that the file
assembles for any design."""

from coosca.isa import REGISTER_NAMES, Immediate, Instruction, disassemble, floating, syntax
from coosca.simulate.aiming import aim
from coosca.verify.random.choices import Choices

_BUSY_IN_OTHER_BANKS = 4  # Few, so that one instruction often reads what another wrote.


def custom(c: Choices) -> str:
    instruction = c.pick(c.hart.custom_instructions)
    if instruction in c.hart.custom_accesses:
        return _access(c, instruction)
    registers = {name: _source(c, instruction, name) for name in instruction.sources}
    immediate = 0 if instruction.immediate is Immediate.NONE else c.signed(12)
    return _line(c, instruction, registers, immediate)


def _access(c: Choices, instruction: Instruction) -> str:
    """Its operands are set just before, so that it reaches the arena, or faults."""
    pointer = c.wild_pointer(c.pick(c.offsets)) if c.chance(c.fault_rate) else c.pointer()
    step = 1 if c.chance(c.fault_rate) else 8
    operands, immediate = aim(c.units[instruction], instruction, pointer, c.random, step=step)
    lines, names, registers = [], list[str](), {}
    for name, value in operands.items():
        if syntax.bank_of(name) != syntax.INTEGER_BANK:
            registers[name] = _source(c, instruction, name)
            continue
        names.append(c.scratch(*names))
        lines.append(f"li {names[-1]}, {value % (1 << c.xlen):#x}")
        registers[name] = REGISTER_NAMES.index(names[-1])
    return "\n".join([*lines, _line(c, instruction, registers, immediate)])


def _source(c: Choices, instruction: Instruction, name: str) -> int:
    if syntax.bank_of(name) == floating.BANK and c.hart.flen:
        choose = c.floats.source if name in instruction.sources else c.floats.target
        return choose(c.pick(c.floats.formats))
    if syntax.bank_of(name) != syntax.INTEGER_BANK:
        return c.bits(5) % (32 if c.chance(0.1) else _BUSY_IN_OTHER_BANKS)
    if name not in instruction.destinations:
        return REGISTER_NAMES.index(c.source())
    recent = c.source()
    may_change = recent in c.free and recent not in c.held
    return REGISTER_NAMES.index(recent if may_change else c.target())


def _line(c: Choices, instruction: Instruction, sources: dict[str, int], immediate: int) -> str:
    numbers = {syntax.role_of(name): number for name, number in sources.items()}
    for name in instruction.destinations:
        if name == "rd":
            numbers["rd"] = REGISTER_NAMES.index(c.target())
        elif name not in sources:
            numbers["rd"] = _source(c, instruction, name)
    word = instruction.encode(imm=immediate, **numbers)
    return f".4byte {word:#010x} // {disassemble(word, c.hart)}"
