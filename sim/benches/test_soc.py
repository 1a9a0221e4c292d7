"""Programs on a whole SoC, with cocotb as its RAM and its terminal."""

from typing import Any

import cocotb
import pytest

from coosca.testing import Bench, SoCDriver


@cocotb.test()
async def says_hello(dut: Any) -> None:
    soc = await SoCDriver.start(dut)
    program = await soc.load("hello")
    assert (await soc.next_retirement()).pc == soc.platform.reset_address
    assert await soc.run() == 0
    assert soc.output.startswith(b"Hello")
    assert [each.pc for each in soc.retired].count(program.symbols["main"]) == 1


@cocotb.test()
async def answers_what_is_typed(dut: Any) -> None:
    soc = await SoCDriver.start(dut)
    await soc.load("echo")
    soc.send("abc\x04")
    await soc.expect("ABC")
    assert await soc.run() == 0


@pytest.mark.parametrize("design", ["tiny", pytest.param("standard", marks=pytest.mark.slow)])
def test_soc(bench: Bench, design: str) -> None:
    assert bench.soc(design) == ["says_hello", "answers_what_is_typed"]
