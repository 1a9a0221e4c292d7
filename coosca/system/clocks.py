"""The clocks that devices ask for, beside the SoC's own."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from amaranth import ClockDomain, ClockSignal, DomainRenamer, Module, ResetSignal, Signal, Value
from amaranth.lib.cdc import ResetSynchronizer

from coosca.errors import DesignError
from coosca.system.device import Device
from coosca.system.sources import place_of

MOST_CLOCKS = 8
FASTEST_HZ = 1_000_000_000
_TAKEN_NAMES = ("sync", "comb", "always_on", "soc")


def clocks_of(devices: Iterable[Device]) -> dict[str, int]:
    """Each clock's frequency in Hz, by its name."""
    clocks: dict[str, int] = {}
    for device in (device for device in devices if device.clocks):
        place = place_of(device, "clocks")
        who = f"{place.file}:{place.line}: {type(device).__name__}"
        if not isinstance(device.clocks, Mapping):
            raise DesignError(f'{who} needs a dict, as in `clocks = {{"pixel": 25_000_000}}`.')
        for name, hz in device.clocks.items():
            _check(who, name, hz)
            if clocks.setdefault(name, round(hz)) != round(hz):
                raise DesignError(
                    f"{who} wants the clock {name} at {hz:,} Hz, but another device has it at "
                    f"{clocks[name]:,} Hz. Give one of them another name."
                )
        if len(clocks) > MOST_CLOCKS:
            raise DesignError(f"{who} adds one clock too many. Devices may add {MOST_CLOCKS}.")
    return dict(sorted(clocks.items()))


def _check(who: str, name: object, hz: object) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", str(name)) or name in _TAKEN_NAMES:
        raise DesignError(
            f"{who} cannot call a clock {name!r}. Choose a name of lower-case letters, digits and "
            f"underscores, other than {', '.join(_TAKEN_NAMES)}."
        )
    if not isinstance(hz, int | float) or not 1000 <= hz <= FASTEST_HZ:
        raise DesignError(
            f"{who} gives the clock {name} a frequency of {hz!r}. Give it in Hz, from 1_000 to "
            f"{FASTEST_HZ:_}."
        )


def add_domains(
    m: Module, clocks: Mapping[str, Signal], joined_reset: Value | None = None
) -> Callable[[Any], Any]:
    """A domain on each clock. It is in reset with `sync`, and for two of its own edges after.

    Gives a function for the parts in `sync` that take `joined_reset` in place of its reset.
    """
    reset = ResetSignal() if joined_reset is None else joined_reset
    if joined_reset is not None:
        m.domains.debugged = debugged = ClockDomain("debugged", local=True)
        m.d.comb += [debugged.clk.eq(ClockSignal()), debugged.rst.eq(reset)]
    for name, clock in clocks.items():
        m.domains += (domain := ClockDomain(name))
        m.d.comb += domain.clk.eq(clock)
        m.submodules[f"{name}_reset_synchronizer"] = ResetSynchronizer(reset, domain=name)
    return (lambda part: part) if joined_reset is None else DomainRenamer("debugged")
