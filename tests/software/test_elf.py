import pickle
import random
from dataclasses import replace

import pytest

from coosca.errors import CooscaError
from coosca.software import Toolchain, assemble, build_program, read_elf
from coosca.software.elf import parse_elf
from tests.software.support import design, write

START = "_start: nop\n j _start\n"


@pytest.fixture
def platform():
    return design().platform


def linked(folder, platform, script, flags=()):
    toolchain = Toolchain(platform.hart)
    toolchain.compile(write(folder, "a.S", f".globl _start\n{START}"), folder / "a.o")
    toolchain.link([folder / "a.o"], write(folder, "a.ld", script), folder / "a.elf", flags)
    return folder / "a.elf"


def test_symbols_and_lines(tmp_path, platform):
    text = "int data;\nint twice(int n)\n{ return 2 * n; }\nint main()\n{ return twice(data); }"
    source = write(tmp_path, "源 code.c", text)
    program = pickle.loads(pickle.dumps(build_program(source, platform, flags=["-O0"])))
    twice = program.symbols["twice"]
    assert program.entry == program.symbols["_start"] == platform.ram.base
    assert (program.symbol_at(twice), program.symbol_at(twice + 4)) == ("twice", "twice+0x4")
    assert program.source_line(twice + 2) == (str(source), 3)
    assert program.source_line(program.symbols["main"]).line == 5
    for outside in (0, program.symbols["data"], 1 << 40):
        assert program.symbol_at(outside) is program.source_line(outside) is None


def test_a_label_in_assembly_reaches_to_the_next(platform):
    program = assemble(".option norvc\n_start: nop\n nop\nloop: j loop", platform)
    names = [program.symbol_at(program.entry + offset) for offset in (4, 8, 12)]
    assert names == ["_start+0x4", "loop", None]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "is empty"), (b"hello", "not an ELF"), (b"\x7fEL", "truncated")],
)
def test_files_that_are_no_program(tmp_path, content, message):
    with pytest.raises(CooscaError, match=message):
        read_elf(write(tmp_path, "a.elf", content))


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(CooscaError, match="There is no file"):
        read_elf(tmp_path / "absent.elf")
    with pytest.raises(CooscaError, match="is a folder"):
        read_elf(tmp_path)


def test_every_truncation_is_noticed(platform):
    content = assemble(START, platform).content
    for length in range(1, len(content), 7):
        with pytest.raises(CooscaError, match="truncated"):
            parse_elf(content[:length], "a.elf")


def test_damage_never_gives_another_kind_of_error(platform):
    content, chance, refused = assemble(START, platform).content, random.Random(1), 0
    for _ in range(400):
        damaged = bytearray(content)
        for _ in range(3):
            damaged[chance.randrange(len(content))] = chance.randrange(256)
        try:
            program = parse_elf(bytes(damaged), "a.elf")
            program.check(platform)
            program.symbol_at(program.entry), program.source_line(program.entry)
        except CooscaError:
            refused += 1
    assert 0 < refused < 400


def test_another_machine(platform):
    content = bytearray(assemble(START, platform).content)
    content[18] = 62
    with pytest.raises(CooscaError, match="for x64, not for RISC-V"):
        parse_elf(bytes(content), "a.elf")


def test_another_register_width(platform):
    with pytest.raises(CooscaError, match=r"64-bit program.*-march=rv32imc\S* -mabi=ilp32"):
        assemble(START, platform).check(design("tiny").platform)


def test_rv64gc_is_refused_unless_forced(platform):
    program = assemble(START, platform, ["-march=rv64gc", "-mabi=lp64d"])
    with pytest.raises(CooscaError, match=r"lacks: D, F\. .* -march=rv64imac\S* -mabi=lp64,"):
        program.check(platform)
    program.check(platform, force=True)


@pytest.mark.parametrize(
    ("built_for", "flags", "words"),
    [
        ("standard", ["-march=rv64gc", "-mabi=lp64d"], "--design virt"),
        ("standard", ["-march=rv64gc_zbb"], "--design virt --set bitmanip=true"),
        ("tiny", [], "--design tiny"),
        ("standard", ["-march=rv64gcv"], None),
    ],
)
def test_a_refusal_names_a_design_that_would_run_it(built_for, flags, words):
    program = assemble(START, design(built_for).platform, flags)
    with pytest.raises(CooscaError) as refusal:
        program.check(design("standard").platform)
    assert str(refusal.value).partition("It runs as it is with ")[2] == (
        f"{words}." if words else ""
    )


def test_only_the_whole_of_a_lacking_extension_is_named(platform):
    hart = replace(platform.hart, extensions=platform.hart.extensions - {"a", "m"})
    with pytest.raises(CooscaError, match=r"lacks: A, M\."):
        assemble(START, platform).check(replace(platform, hart=hart))


def test_segments_outside_ram(tmp_path, platform):
    with pytest.raises(CooscaError, match=r"from 0x10000 .* outside RAM .* Link it at 0x80000000"):
        read_elf(linked(tmp_path, platform, "SECTIONS { .text 0x10000 : { *(.text) } }"), platform)
    with pytest.raises(CooscaError, match="more RAM"):
        assemble(f"{START}.bss\n.zero {platform.ram.size}", platform).check(platform)


def test_an_entry_with_no_code_and_an_object_file(tmp_path, platform):
    script = "SECTIONS { .text 0x80000000 : { *(.text) } }"
    with pytest.raises(CooscaError, match="starts at 0x0, where it has no code"):
        read_elf(linked(tmp_path, platform, script, ["--entry=0"]), platform)
    with pytest.raises(CooscaError, match="object file"):
        read_elf(tmp_path / "a.o")


def test_a_kernel_loads_and_starts_at_its_physical_address(tmp_path, platform):
    script = "SECTIONS { .text 0xffffffc000000000 : AT(0x80200000) { *(.text) } }"
    program = read_elf(linked(tmp_path, platform, script), platform)
    assert program.entry == program.segments[0].address == 0x80200000
