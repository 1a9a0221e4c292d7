"""Our tables against LLVM's assembler, which Zig brings and nobody here wrote."""

import random
import re
import struct
from itertools import product

import pytest
from elftools.elf.elffile import ELFFile

from coosca.isa import CSR, CSR_NAMES, Hart, decode, disassemble, expand, floating
from coosca.isa.extensions import STANDARD, at_width
from coosca.software.toolchain import zig_path
from coosca.tools import run_tool

at_both_widths = pytest.mark.parametrize("xlen", [32, 64])


@pytest.fixture
def assemble(tmp_path, xlen):
    def words(lines, *, compressed=False):
        source, output = tmp_path / "test.s", tmp_path / "test.o"
        source.write_text("\n".join([".option norelax", *lines, ""]))
        march = f"-march=rv{xlen}imafd{'c' * compressed}_zicbom_zicsr_zifencei_zba_zbb_zbs"
        target = f"--target=riscv{xlen}-unknown-elf"
        run_tool([zig_path(), "clang", target, march, "-w", "-c", source, "-o", output])
        with output.open("rb") as file:
            code = ELFFile(file).get_section_by_name(".text").data()
        return [word for (word,) in struct.iter_unpack("<H" if compressed else "<I", code)]

    return words


def assembly(word, xlen):
    """The disassembly, with any target made relative, as an assembler wants it."""
    hart = Hart(xlen, frozenset())
    instruction, text = decode(word, hart), disassemble(word, hart, pc=1 << 24)
    if "target" in instruction.syntax:
        return re.sub(r"0x\w+$", lambda target: f". + {int(target[0], 16) - (1 << 24)}", text)
    return text


@at_both_widths
def test_each_instruction_assembles_back_from_its_disassembly(assemble, xlen):
    chance, words = random.Random(1), []
    for instruction in at_width(STANDARD, xlen):
        # Disassembly leaves out the orderings of fences and atomics, which a core may ignore.
        ordering = {0x0F: -1, 0x2F: 3 << 25}.get(instruction.match & 0x7F, 0)
        free = ~instruction.mask_at(xlen) & ~(ordering if "cbo" not in instruction.name else 0)
        fixed = instruction.match | (0xFF << 20 if instruction.name == "fence" else 0)
        if "csr" in instruction.syntax:  # Its names are tested below.
            free, fixed = free & 0xFFFFF, fixed | CSR.MSCRATCH << 20
        for bits in [0, 0xFFFF_FFFF, *(chance.getrandbits(32) for _ in range(20))]:
            if floating.has_rounding_mode(instruction) and bits >> 12 & 7 in (5, 6):
                continue  # reserved
            words.append(fixed | bits & free)
            assert decode(words[-1], Hart(xlen, frozenset())) is instruction
    lines = [assembly(word, xlen) for word in words]
    pairs = zip(lines, words, assemble(lines), strict=True)
    assert [(line, hex(ours), hex(theirs)) for line, ours, theirs in pairs if ours != theirs] == []


@pytest.mark.parametrize("xlen", [32])  # which has all that RV64 has, and the upper halves
def test_csr_names(assemble):
    words = assemble(f"csrr a0, {name}" for name in CSR_NAMES.values())
    assert [word >> 20 for word in words] == list(CSR_NAMES)


def compressed_forms(xlen):
    """Every RVC instruction and hint, and what the specification says that it expands to."""
    every = [f"x{number}" for number in range(32)]
    short, nonzero, small = every[8:16], every[1:], range(-32, 32)
    offsets = range(-2048, 2048, 2)
    yield "c.addi4spn {}, sp, {}", "addi {}, sp, {}", short, range(4, 1024, 4)
    yield "c.addi16sp sp, {}", "addi sp, sp, {}", [n for n in range(-512, 512, 16) if n]
    yield "c.addi {}, {}", "addi {0}, {0}, {1}", nonzero, [n for n in small if n]
    yield "c.addi {}, 0", "addi {0}, {0}, 0", nonzero
    yield "c.nop {}", "addi x0, x0, {}", [n for n in small if n]
    yield "c.nop", "addi x0, x0, 0"
    yield "c.li {}, {}", "addi {}, x0, {}", every, small
    uppers = [n & 0xFFFFF for n in small if n]
    yield "c.lui {}, {}", "lui {}, {}", [each for each in every if each != "x2"], uppers
    yield "c.andi {}, {}", "andi {0}, {0}, {1}", short, small
    for name, registers in [("slli", every), ("srli", short), ("srai", short)]:
        yield f"c.{name} {{}}, {{}}", name + " {0}, {0}, {1}", registers, range(xlen)
    for name in ["sub", "xor", "or", "and", *(["subw", "addw"] if xlen == 64 else [])]:
        yield f"c.{name} {{}}, {{}}", name + " {0}, {0}, {1}", short, short
    for kind, size in [("w", 4), ("d", 8)][: xlen // 32]:
        for name, registers in [(f"l{kind}", nonzero), (f"s{kind}", every)]:
            plain = name + " {}, {}({})"
            yield f"c.{plain}", plain, short, range(0, 32 * size, size), short
            stack = range(0, 64 * size, size)
            yield f"c.{name}sp {{}}, {{}}({{}})", plain, registers, stack, ["sp"]
    floats = [f"f{number}" for number in range(32)]
    for kind, size in [("d", 8), ("w", 4)][: 64 // xlen]:
        for name in (f"fl{kind}", f"fs{kind}"):
            plain, stack = name + " {}, {}({})", range(0, 64 * size, size)
            yield f"c.{plain}", plain, floats[8:16], range(0, 32 * size, size), short
            yield f"c.{name}sp {{}}, {{}}({{}})", plain, floats, stack, ["sp"]
    for name in ("beq", "bne"):
        yield f"c.{name}z {{}}, . + {{}}", name + " {}, x0, . + {}", short, range(-256, 256, 2)
    yield "c.j . + {}", "jal x0, . + {}", offsets
    if xlen == 32:
        yield "c.jal . + {}", "jal x1, . + {}", offsets
    else:
        yield "c.addiw {}, {}", "addiw {0}, {0}, {1}", nonzero, small
    yield "c.jr {}", "jalr x0, 0({})", nonzero
    yield "c.jalr {}", "jalr x1, 0({})", nonzero
    yield "c.mv {}, {}", "add {}, x0, {}", every, nonzero
    yield "c.add {}, {}", "add {0}, {0}, {1}", every, nonzero
    yield "c.ebreak", "ebreak"


@at_both_widths
def test_every_halfword_expands_as_specified_or_is_illegal(assemble, xlen):
    shorts, longs = zip(
        *(
            (short.format(*operands), long.format(*operands))
            for short, long, *choices in compressed_forms(xlen)
            for operands in product(*choices)
        ),
        strict=True,
    )
    expected = dict(zip(assemble(shorts, compressed=True), assemble(longs), strict=True))
    assert len(expected) == len(shorts)
    halfwords = (each for each in range(1 << 16) if each & 3 != 3)
    assert [hex(each) for each in halfwords if expand(each, xlen) != expected.get(each)] == []
