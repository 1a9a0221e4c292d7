"""Testing a unit, a device or a whole SoC with cocotb. See docs/cocotb.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coosca.testing.bench import Bench
    from coosca.testing.device_driver import DeviceDriver
    from coosca.testing.soc_driver import SoCDriver
    from coosca.testing.unit_driver import Operation, Outcome, UnitDriver

__all__ = ["Bench", "DeviceDriver", "Operation", "Outcome", "SoCDriver", "UnitDriver"]

_MODULES = {
    "Bench": "bench",
    "DeviceDriver": "device_driver",
    "Operation": "unit_driver",
    "Outcome": "unit_driver",
    "SoCDriver": "soc_driver",
    "UnitDriver": "unit_driver",
}


def __getattr__(name: str) -> Any:
    # Every pytest run in this environment loads our plugin, and should not wait for Amaranth.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
