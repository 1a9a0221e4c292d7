"""Your bench. `pytest test_postbox.py` runs it on your own device. See handout.md."""

from typing import Any

import cocotb

from coosca.testing import DeviceDriver


@cocotb.test()
async def answers_a_read(dut: Any) -> None:
    postbox = await DeviceDriver.start(dut)
    await postbox.read("count")  # TODO: assert what it must be, and write many more tests.


def test_my_device(bench: Any) -> None:
    from postbox import Postbox

    bench.device(Postbox())
