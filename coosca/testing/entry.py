"""What cocotb imports inside the simulator: it gathers the tests that the bench asked for."""

import importlib.util
import os
import re
import sys
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import cocotb

from coosca.system.user_errors import is_users_file
from coosca.testing.launch import ADVICE, ORDERS_VARIABLE, Orders

_NEVER_AWAITED = re.compile(
    r"coroutine '(?:.*\.)?(?P<name>\w+)' was never awaited\n.*\n"
    r' *File "(?P<file>.*)", line (?P<line>\d+)'
)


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


def _advise_on_missing_awaits() -> None:
    """Python's own warning names the line at which the call was forgotten, not where it stands."""
    show_others = warnings.showwarning

    def show(message: Warning | str, *more: Any, **named: Any) -> None:
        found = _NEVER_AWAITED.match(str(message))
        if not found or not is_users_file(found["file"]):
            return show_others(message, *more, **named)
        place = f"{found['file']}:{found['line']}"
        print(f"{ADVICE}{place}: This call of `{found['name']}` never runs. Put `await` before it.")

    sys.set_coroutine_origin_tracking_depth(1)
    warnings.showwarning = show


if ORDERS_VARIABLE in os.environ:
    _advise_on_missing_awaits()
    globals().update(_gather())
