"""The UART at its two wires, against cocotbext-uart."""

from typing import Any

import cocotb
from cocotbext.uart import UartSink, UartSource

from coosca.system import Uart
from coosca.testing import Bench, DeviceDriver

CLOCK_HZ = 50_000_000
FAST_DIVISOR = 20
DATA_READY, ALL_SENT, DIVISOR_LATCH = 0x01, 0x40, 0x80
PATTERNS = bytes([0x00, 0xFF, 0x55, 0xAA, 0x01, 0x80])


async def start_fast(dut: Any) -> DeviceDriver:
    uart = await DeviceDriver.start(dut)
    await uart.write("lcr", DIVISOR_LATCH)
    await uart.write("data", FAST_DIVISOR)
    await uart.write("lcr", 0x03)
    return uart


async def transmit(uart: DeviceDriver, data: bytes, baud: float) -> bytes:
    sink = UartSink(uart.dut.tx, baud=baud)
    for byte in data:
        await uart.write("data", byte)
    while not await uart.read("lsr") & ALL_SENT:
        await uart.cycles(50)
    return bytes(sink.read_nowait())


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def sends_at_115200_baud_after_reset(dut: Any) -> None:
    assert await transmit(await DeviceDriver.start(dut), b"K", 115_200) == b"K"


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def loses_nothing_when_written_faster_than_it_sends(dut: Any) -> None:
    data = PATTERNS + bytes(range(65, 85))
    assert await transmit(await start_fast(dut), data, CLOCK_HZ / FAST_DIVISOR) == data


@cocotb.test(timeout_time=1, timeout_unit="ms")
@cocotb.parametrize(error=[0.97, 1.0, 1.03])
async def receives_from_a_clock_that_is_a_little_off(dut: Any, error: float) -> None:
    uart = await start_fast(dut)
    source = UartSource(dut.rx, baud=error * CLOCK_HZ / FAST_DIVISOR)
    await source.write(PATTERNS)
    await source.wait()
    assert bytes([await uart.read("data") for _ in PATTERNS]) == PATTERNS
    assert not await uart.read("lsr") & DATA_READY


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def interrupts_until_the_byte_is_read(dut: Any) -> None:
    uart = await start_fast(dut)
    await uart.write("ier", 0x01)
    assert not uart.interrupt
    await UartSource(dut.rx, baud=CLOCK_HZ / FAST_DIVISOR).write(b"!")
    await uart.wait_for_interrupt()
    assert await uart.read("iir") & 0x0F == 0x04
    assert await uart.read("data") == ord("!")
    await uart.cycles(2)
    assert not uart.interrupt


def test_uart(bench: Bench) -> None:
    assert len(bench.device(Uart())) == 6
