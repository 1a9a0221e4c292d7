"""The programs beside this file check themselves. On the hardware, lock step checks them too."""

import struct
from functools import cache
from pathlib import Path

import pytest

from coosca import core as c
from coosca.errors import DesignError
from coosca.simulate import load_design, run
from coosca.software import build_program
from coosca.verify.mutation.cases import build_case

HERE = Path(__file__).parent
SECTOR = 512
# Its caches are so small that lines come and go all the time.
SMALL = {"xlen": 32, "fpu": False, "cache_size": 256, "cache_ways": 2, "cache_line": 16}
SETTINGS = {"virt": {}, "small": {**SMALL, "pmp_grain": 16, "memory_latency": 3}}
slow = pytest.mark.slow
SIMULATORS = ["reference", pytest.param("verilator", marks=slow)]


@cache
def design(name):
    return load_design("virt", SETTINGS[name])


def passes(name, source, simulator, flags=(), **settings):
    soc = design(name)
    program = build_program(str(HERE / source), soc.platform, flags=flags)
    result = run(soc, program, simulator=simulator, **{"max_cycles": 10_000_000, **settings})
    assert result.exit_code == 0, (result.output, result.message)
    assert not result.notes
    return result


@pytest.mark.parametrize("simulator", SIMULATORS)
@pytest.mark.parametrize("name", SETTINGS)
class TestPrograms:
    def test_disk(self, name, simulator, tmp_path):
        before = bytes((n * 7 + n // SECTOR) % 256 for n in range(64 * SECTOR))
        (image := tmp_path / "disk.img").write_bytes(before)
        passes(name, "disk.c", simulator, disk=image, write_disk=True, bus_delay_seed=1)
        after = image.read_bytes()
        assert after[SECTOR : 2 * SECTOR] == b"w" * SECTOR
        assert after[:SECTOR] == before[:SECTOR] and after[10 * SECTOR :] == before[10 * SECTOR :]

    def test_code_that_rewrites_itself(self, name, simulator):
        passes(name, "rewrite.c", simulator, bus_delay_seed=2)

    def test_protection(self, name, simulator):
        passes(name, "protection.c", simulator, [f"-DGRAIN={design(name).core.hart.pmp_grain}"])

    def test_timer(self, name, simulator):
        passes(name, "timer.c", simulator, max_cycles=300_000_000)


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_pmp_guards_the_accessed_and_dirty_bits(simulator):
    program = build_case(HERE / "marking.S", design("virt").platform)
    assert run(design("virt"), program, simulator=simulator, max_cycles=100_000).exit_code == 0


@pytest.fixture
def programs(tmp_path):
    """A disk whose sector n gives the letter n of the alphabet: `li a0, letter; ecall`."""
    code = [struct.pack("<2I", 0x513 | letter << 20, 0x73) for letter in b"abc"]
    path = tmp_path / "programs.img"
    path.write_bytes(b"".join(each.ljust(SECTOR, b"\0") for each in [b"nothing", *code]))
    return path


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_a_kernel_finds_its_work_again_only_with_write_disk(simulator, programs):
    def boot(keys, **settings):
        return passes("virt", "kernel.c", simulator, disk=programs, input=keys, **settings).output

    assert boot(b"123.") == b"last time: nothing\nthis time: abc\n"
    assert boot(b"312.", write_disk=True) == b"last time: nothing\nthis time: cab\n"
    assert boot(b"2.") == b"last time: cab\nthis time: b\n"


@slow
def test_the_kernel_can_be_handed_over_anywhere_in_a_disk_interrupt(programs):
    settings = {"disk": programs, "input": b"21."}
    first = passes("virt", "kernel.c", "verilator", skip="on_trap", **settings).skipped_instructions
    for skip in range(first - 30, first + 100, 9):
        result = passes("virt", "kernel.c", "verilator", skip=skip, **settings)
        assert result.output == b"last time: nothing\nthis time: ba\n"


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_with_no_image_the_slot_is_empty(simulator):
    result = run(design("virt"), HERE / "disk.c", simulator=simulator)
    assert result.exit_code == 1 and b"DEVICE_ID" in result.output


def test_the_device_tree_has_what_linux_looks_for():
    tree = design("virt").device_tree_source
    node = tree[tree.index("@10001000") :].split("}")[0]
    for line in ('compatible = "virtio,mmio";', "dma-coherent;", "interrupts = <0x1>;"):
        assert line in node
    assert '"sstc"' in tree


def test_only_the_disk_adds_pins_to_the_soc():
    assert design("small").circuit().pins.keys() == {"finisher", "uart", "virtio_block"}


@pytest.mark.parametrize("grain", [2, 12, 8192])
def test_an_impossible_grain_is_refused(grain):
    with pytest.raises(DesignError, match=f"grain={grain}.*power of two from 4 to 4096"):
        load_design("virt", {"pmp_grain": grain})


def test_the_data_cache_may_not_have_the_shorter_lines():
    with pytest.raises(DesignError, match="Give the data cache lines of 64 bytes"):
        design("virt").with_bricks(c.DataCache(line=32))
