"""C functions and assembler macros for a hart's custom instructions and CSRs."""

import json
import re

from coosca.isa import floating, syntax
from coosca.isa.events import STANDARD_EVENTS, event_macro, event_number
from coosca.isa.hart import Hart
from coosca.isa.instruction import Immediate, Instruction

_ADDRESS = re.compile(r"\w+\(rs1!?\)")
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
    if hart.event_counters:
        events = dict.fromkeys((*STANDARD_EVENTS, *hart.events))
        lines += [f"#define {event_macro(name)} {event_number(name)}" for name in events]
    lines += ["#ifndef __ASSEMBLER__", "#include <stdint.h>", _QUALIFIERS]
    lines += [
        _intrinsic(each, hart, _name(each.name) + suffix, real)
        for each in hart.custom_instructions
        if "target" not in syntax.words(each.syntax)
        for suffix, real in _float_types(each, hart).items()
    ]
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
        plain = instruction.immediate.insert(-1) & instruction.mask == 0
        names = syntax.words(_ADDRESS.sub("address" if plain else r"\g<0>", instruction.syntax))
        parameters = ", ".join(f"{name}:req" for name in names)
        text = _directive(instruction, hart, {name: f"\\{name}" for name in names})
        lines += [f".macro {instruction.name} {parameters}", *text, ".endm"]
    return "\n".join([*lines, ""])


def _name(text: str) -> str:
    return re.sub(r"\W", "_", text)


def _float_types(instruction: Instruction, hart: Hart) -> dict[str, str]:
    """The suffix of each of its C functions, and the type that this gives floating-point values."""
    if hart.flen == 64 and floating.uses_floats(instruction):
        return {"": "double", "_float": "float"}
    return {"": "float"}


def _is_named(word: str, hart: Hart) -> bool:
    """Whether it is a register of a bank that assemblers and compilers know."""
    banks = (syntax.INTEGER_BANK, *([floating.BANK] if hart.flen else []))
    return syntax.is_register(word) and syntax.bank_of(word) in banks


def _directive(instruction: Instruction, hart: Hart, operands: dict[str, str]) -> list[str]:
    """The lines that assemble it. A field that is no operand has the value that the encoding fixes.

    A register of a user's bank is given by its number, which goes where an integer's would.
    """
    word, kind = instruction.match, instruction.immediate
    opcode, funct3 = f"{word & 0x7F:#x}", word >> 12 & 7
    given = {
        syntax.role_of(name): text if _is_named(name, hart) else f"x{text}"
        for name, text in operands.items()
        if syntax.is_register(name)
    }
    rd, rs1, rs2 = (given.get(r, f"x{syntax.number_in(word, r)}") for r in ("rd", "rs1", "rs2"))
    constant = next((text for name, text in operands.items() if not syntax.is_register(name)), "")
    if "rs3" in given:
        return [f".insn r {opcode}, {funct3}, {word >> 25 & 3}, {rd}, {rs1}, {rs2}, {given['rs3']}"]
    if not constant:
        return [f".insn r {opcode}, {funct3}, {word >> 25}, {rd}, {rs1}, {rs2}"]

    lines = []
    # As a shift amount does, the constant may share its format's field with fixed bits.
    if kind in (Immediate.I, Immediate.S) and (fixed := kind.extract(instruction.mask)):
        lines = [f".if ({constant}) & {fixed}", '.error "the constant does not fit"', ".endif"]
        constant = f"({constant}) | {kind.extract(word)}"
    address = operands.get("address", f"{constant}({rs1})")
    i_operands = address if "address" in operands else f"{rs1}, {constant}"
    formats = {
        Immediate.I: f".insn i {opcode}, {funct3}, {rd}, {i_operands}",
        Immediate.S: f".insn s {opcode}, {funct3}, {rs2}, {address}",
        Immediate.B: f".insn b {opcode}, {funct3}, {rs1}, {rs2}, {constant}",
        Immediate.U: f".insn u {opcode}, {rd}, {constant}",
        Immediate.J: f".insn j {opcode}, {rd}, {constant}",
    }
    return [*lines, formats[kind]]


def _intrinsic(instruction: Instruction, hart: Hart, function: str, real: str) -> str:
    """A function; or a macro, when an operand has to be a constant or a variable."""
    names = syntax.words(instruction.syntax)
    registers = [name for name in instruction.sources if _is_named(name, hart)]
    registers.sort(key=syntax.role_of)
    updated = [name for name in registers if name in instruction.destinations]
    results = [n for n in instruction.destinations if _is_named(n, hart) and n not in registers]
    constants = [name for name in names if name not in (*results, *registers)]

    def type_of(name: str) -> str:
        return "uintptr_t" if syntax.bank_of(name) == syntax.INTEGER_BANK else real

    def letter(name: str) -> str:
        return "r" if syntax.bank_of(name) == syntax.INTEGER_BANK else "f"

    # Operands go by number, because a macro would replace their names too.
    order = results + registers + constants
    lines = _directive(instruction, hart, {name: f"%{place}" for place, name in enumerate(order)})
    outputs = [f'"={letter(n)}"(rd_)' for n in results] + [f'"+{letter(n)}"({n})' for n in updated]
    inputs = [f'"{letter(n)}"(({type_of(n)})({n}))' for n in registers if n not in updated]
    inputs += [f'"i"({name})' for name in constants]
    # Volatile, because a unit may keep state. One that returns nothing, or is given an address,
    # may well act on memory.
    reaches_memory = instruction in hart.custom_accesses
    clobber = ' : "memory"' if reaches_memory or not results or "(" in instruction.syntax else ""
    text = json.dumps("\n".join(lines))
    statement = f"__asm__ volatile({text} : {', '.join(outputs)} : {', '.join(inputs)}{clobber});"
    result = type_of(results[0]) if results else "void"
    if constants or updated:
        body = f"{result} rd_; {statement} rd_;" if results else statement
        return f"#define {function}({', '.join(registers + constants)}) ({{ {body} }})"
    parameters = ", ".join(f"{type_of(register)} {register}" for register in registers) or "void"
    body = f"{result} rd_;\n    {statement}\n    return rd_;" if results else statement
    return f"COOSCA_INTRINSIC {result} {function}({parameters}) {{\n    {body}\n}}"
