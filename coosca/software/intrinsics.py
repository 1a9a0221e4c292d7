"""C functions and assembler macros for a hart's custom instructions and CSRs."""

import re

from coosca.isa.hart import Hart
from coosca.isa.instruction import Immediate, Instruction

_OPERAND = re.compile(r"[a-z]\w*")
# With no debugging information of its own, an intrinsic takes the source line of its caller.
_QUALIFIERS = """#ifdef __clang__
#define COOSCA_INTRINSIC static inline __attribute__((always_inline, nodebug))
#else
#define COOSCA_INTRINSIC static inline __attribute__((always_inline, artificial))
#endif"""


def c_header(hart: Hart) -> str:
    """The text of <coosca/custom.h>."""
    lines = ["/* The design's custom instructions and CSRs. Made by coosca. */", "#pragma once"]
    lines += [f"#define CSR_{_name(name).upper()} {number:#x}" for name, number in hart.custom_csrs]
    lines += [f"#define HAS_{_name(each.name).upper()} 1" for each in hart.custom_instructions]
    lines += ["#ifndef __ASSEMBLER__", "#include <stdint.h>", _QUALIFIERS]
    lines += [_intrinsic(each) for each in hart.custom_instructions if "target" not in each.syntax]
    for name, number in hart.custom_csrs:
        lines += [
            f"COOSCA_INTRINSIC uintptr_t read_{_name(name)}(void) {{\n    uintptr_t value;\n"
            f'    __asm__ volatile("csrr %0, {number:#x}" : "=r"(value));\n    return value;\n}}',
            f"COOSCA_INTRINSIC void write_{_name(name)}(uintptr_t value) {{\n"
            f'    __asm__ volatile("csrw {number:#x}, %0" : : "r"(value));\n}}',
        ]
    return "\n".join([*lines, "#endif", ""])


def assembly_prelude(hart: Hart) -> str:
    """What goes before every assembly source."""
    # Beginners often leave these two out, and they are harmless where neither label exists.
    lines = [".globl main", ".globl _start"]
    lines += [f".equ {_name(name)}, {number:#x}" for name, number in hart.custom_csrs]
    for instruction in hart.custom_instructions:
        # An assembler passes `8(sp)` as one argument.
        names = _OPERAND.findall(instruction.syntax.replace("imm(rs1)", "address"))
        parameters = ", ".join(f"{name}:req" for name in names)
        text = _directive(instruction, {name: f"\\{name}" for name in names})
        lines += [f".macro {instruction.name} {parameters}", f"    {text}", ".endm"]
    return "\n".join([*lines, ""])


def _name(text: str) -> str:
    return re.sub(r"\W", "_", text)


def _directive(instruction: Instruction, operands: dict[str, str]) -> str:
    """The `.insn` line. A field that is not an operand has the value that the encoding fixes."""
    word, kind = instruction.match, instruction.immediate
    opcode, funct3 = f"{word & 0x7F:#x}", word >> 12 & 7
    rd, rs1, rs2 = (
        operands.get(name, f"x{word >> place & 31}")
        for name, place in (("rd", 7), ("rs1", 15), ("rs2", 20))
    )
    constants = (value for name, value in operands.items() if name not in ("rd", "rs1", "rs2"))
    constant = next(constants, str(kind.extract(word)))
    address = operands.get("address", f"{constant}({rs1})")
    i_operands = address if "address" in operands else f"{rs1}, {constant}"
    return {
        Immediate.NONE: f".insn r {opcode}, {funct3}, {word >> 25}, {rd}, {rs1}, {rs2}",
        Immediate.I: f".insn i {opcode}, {funct3}, {rd}, {i_operands}",
        Immediate.S: f".insn s {opcode}, {funct3}, {rs2}, {address}",
        Immediate.B: f".insn b {opcode}, {funct3}, {rs1}, {rs2}, {constant}",
        Immediate.U: f".insn u {opcode}, {rd}, {constant}",
        Immediate.J: f".insn j {opcode}, {rd}, {constant}",
    }[kind]


def _intrinsic(instruction: Instruction) -> str:
    """A function; or a macro, when an operand has to be a constant."""
    names = _OPERAND.findall(instruction.syntax)
    registers = [name for name in ("rs1", "rs2") if name in names]
    constants = [name for name in names if name not in ("rd", "rs1", "rs2")]
    # Operands go by number, because a macro would replace their names too.
    order = [name for name in ("rd",) if name in names] + registers + constants
    text = _directive(instruction, {name: f"%{place}" for place, name in enumerate(order)})
    inputs = [f'"r"((uintptr_t)({name}))' for name in registers]
    inputs += [f'"i"({name})' for name in constants]
    output = '"=r"(rd_)' if instruction.writes_rd else ""
    # Volatile, because a unit may keep state. One that returns nothing, or is given an address,
    # may well act on memory.
    clobber = ' : "memory"' if not output or "(" in instruction.syntax else ""
    statement = f'__asm__ volatile("{text}" : {output} : {", ".join(inputs)}{clobber});'
    name = _name(instruction.name)
    if constants:
        body = f"uintptr_t rd_; {statement} rd_;" if output else statement
        return f"#define {name}({', '.join(registers + constants)}) ({{ {body} }})"
    parameters = ", ".join(f"uintptr_t {register}" for register in registers) or "void"
    if not output:
        return f"COOSCA_INTRINSIC void {name}({parameters}) {{\n    {statement}\n}}"
    body = f"uintptr_t rd_;\n    {statement}\n    return rd_;"
    return f"COOSCA_INTRINSIC uintptr_t {name}({parameters}) {{\n    {body}\n}}"
