"""A cocotb test for each example in soc/examples, written as a user would write it."""

import zlib
from typing import Any

import cocotb
import pytest
from alarm import Alarm
from crc import POLYNOMIAL, Crc
from popcount import PopCount

from coosca.testing import Bench, DeviceDriver, SoCDriver, UnitDriver


@cocotb.test()
async def counts_bits(dut: Any) -> None:
    unit = await UnitDriver.start(dut)
    assert [await unit.execute("popcount", value) for value in (0, 0b1011, -1)] == [0, 3, 64]


@pytest.mark.slow
def test_popcount(bench: Bench) -> None:
    bench.unit(PopCount(), counts_bits)
    bench.unit_against_model(PopCount())


async def checksum(unit: UnitDriver, text: bytes) -> int:
    remainder = await unit.execute("crc.set", 0xFFFF_FFFF)
    for byte in text:
        remainder = await unit.execute("crc.byte", byte)
    return remainder ^ 0xFFFF_FFFF


@cocotb.test()
async def follows_its_polynomial(dut: Any) -> None:
    unit = await UnitDriver.start(dut)
    assert await checksum(unit, b"coosca") == zlib.crc32(b"coosca")
    await unit.write_csr(POLYNOMIAL, 0x82F6_3B78)
    assert await checksum(unit, b"123456789") == 0xE306_9283  # the check value of CRC-32C


@pytest.mark.slow
def test_crc(bench: Bench) -> None:
    bench.unit(Crc(), follows_its_polynomial)
    bench.unit_against_model(Crc())


@cocotb.test()
async def rings_on_time_until_silenced(dut: Any) -> None:
    alarm = await DeviceDriver.start(dut)
    await alarm.write("remaining", 100)
    assert await alarm.wait_for_interrupt() == 100
    await alarm.cycles(10)
    assert alarm.interrupt
    await alarm.write("ringing", 0)
    assert not alarm.interrupt


@pytest.mark.slow
def test_alarm(bench: Bench) -> None:
    bench.device(Alarm(), rings_on_time_until_silenced)


@cocotb.test()
async def learns_a_branch_that_alternates(dut: Any) -> None:
    soc = await SoCDriver.start(dut)
    await soc.load("patterns")
    await soc.expect("cycles.")
    # A turn has five instructions on average. Each wrong guess would add two cycles.
    assert int(soc.output.split()[3]) < 5.4 * 500


@pytest.mark.slow
def test_gshare(bench: Bench) -> None:
    bench.soc("gshare", learns_a_branch_that_alternates)


@cocotb.test()
async def pays_three_bubbles_for_a_branch(dut: Any) -> None:
    soc = await SoCDriver.start(dut)
    await soc.load("bubbles")
    await soc.expect("0 after a sum, 1 after a load, 3 after a taken branch")


@pytest.mark.slow
def test_six_stage(bench: Bench) -> None:
    bench.soc("six_stage", pays_three_bubbles_for_a_branch)
