"""What cocotb imports inside the simulator: it gathers the tests that the bench asked for."""

import importlib.util
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import cocotb

from coosca.testing.launch import ORDERS_VARIABLE, Orders


async def _nothing(dut: Any) -> None:
    pass


@cache
def _tests_in(file: Path) -> dict[str, Any]:
    sys.path.append(str(file.parent))
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(file.stem, module)
    spec.loader.exec_module(module)
    kind = type(cocotb.test()(_nothing))  # cocotb does not export this class
    return {name: item for name, item in vars(module).items() if isinstance(item, kind)}


def _gather() -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for file, name in Orders.received().tests:
        found = _tests_in(file)
        chosen |= {name: found[name]} if name else found
    return chosen


if ORDERS_VARIABLE in os.environ:
    globals().update(_gather())
