import cocotb
import pytest
from amaranth import Signal

from coosca.core import Unit
from coosca.errors import CooscaError
from coosca.isa import CUSTOM_0, IType
from coosca.system import Device, Register
from coosca.testing import DeviceDriver, UnitDriver


class Offset(Unit):
    instructions = [IType("offset", opcode=CUSTOM_0, funct3=0)]

    def declare(self):
        self.bias = self.csr(0x800, "bias", width=8)

    def compute(self, m, rs1, rs2):
        return rs1 + self.immediate + self.bias

    def model(self, rs1, rs2):
        return rs1 + self.immediate


class Copier(Device):
    """Copies one word of RAM to the next, and interrupts."""

    base, uses_dma, interrupt_source = 0x1002_0000, True, 5
    source, wide = Register(0), Register(8, bits=64)

    def build(self, m):
        dma, word = self.dma, Signal(32)
        m.d.comb += [dma.size.eq(2), dma.mask.eq(0xF), dma.write_data.eq(word)]
        m.d.comb += dma.address.eq(self.source.value + 4 * dma.write)
        with m.FSM():
            with m.State("idle"), m.If(self.source.written):
                m.next = "read"
            with m.State("read"):
                m.d.comb += dma.valid.eq(1)
                m.next = "wait"
            with m.State("wait"), m.If(dma.done):
                m.d.sync += word.eq(dma.read_data)
                m.next = "write"
            with m.State("write"):
                m.d.comb += [dma.valid.eq(1), dma.write.eq(1)]
                m.next = "done"
            with m.State("done"):
                m.d.comb += self.interrupt.eq(1)


@cocotb.test()
async def offsets(dut):
    unit = await UnitDriver.start(dut)
    assert await unit.execute("offset", 10, imm=-11) == 2**64 - 1
    await unit.write_csr(0x800, 0x105)
    assert await unit.read_csr(0x800) == 5
    assert await unit.execute("offset", 10, imm=1) == 16


@cocotb.test()
async def is_mistaken(dut):
    unit = await UnitDriver.start(dut)
    assert await unit.execute("offset", 1, imm=1) == 3, "one and one"


@cocotb.test(skip=True)
async def is_skipped(dut):
    pass


@cocotb.test()
async def copies(dut):
    device = await DeviceDriver.start(dut)
    await device.write("wide", 0x1122_3344_5566_7788)
    assert [await device.read("wide"), await device.read(13, 1)] == [0x1122_3344_5566_7788, 0x33]
    device.memory.write(0x8000_0010, b"word")
    await device.write("source", 0x8000_0010)
    assert await device.wait_for_interrupt() < 10
    assert device.memory.read(0x8000_0010, 9) == b"wordword\0"


@cocotb.test()
async def forgets_to_wait(dut):
    device = await DeviceDriver.start(dut)
    device.write("wide", 5)
    assert await device.read("wide") == 5


def test_a_missing_await_is_named(bench):
    with pytest.raises(AssertionError, match=r"test_bench.py:\d+: This call of `write` never runs"):
        bench.device(Copier(), forgets_to_wait, design="tiny")


def test_a_unit(bench):
    assert bench.unit(Offset(), offsets) == ["offsets"]
    assert bench.unit_against_model(Offset(), each=50) == ["agrees_with_its_model"]


def test_a_device_with_dma_on_a_narrow_bus(bench):
    assert bench.device(Copier(), copies, design="tiny") == ["copies"]


@pytest.mark.parametrize(
    ("test", "words"),
    [(is_mistaken, "one and one"), (is_skipped, "skipped"), (copies, r"was run by bench\.unit")],
    ids=["failed", "skipped", "wrong driver"],
)
def test_what_does_not_pass_fails(bench, test, words):
    with pytest.raises(AssertionError, match=words):
        bench.unit(Offset(), test)


def test_a_model_that_disagrees(bench):
    class Unsigned(Offset):
        def model(self, rs1, rs2):
            return rs1 + abs(self.immediate)

    with pytest.raises(AssertionError, match=r"offset \(0x\w+\) with rs1 = .*the model gives"):
        bench.unit_against_model(Unsigned(), each=50)


def test_only_cocotb_tests_are_taken(bench):
    with pytest.raises(CooscaError, match=r"marked @cocotb\.test"):
        bench.unit(Offset(), print)


@pytest.mark.slow
def test_a_wave(bench, tmp_path):
    bench.wave = tmp_path / "unit.fst"
    bench.unit(Offset(), offsets)
    assert int.from_bytes(bench.wave.read_bytes()[17:25], "big") > 100_000  # its end, in ps
