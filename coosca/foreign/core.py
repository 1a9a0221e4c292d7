"""A core that was written elsewhere, in Verilog, SystemVerilog or Amaranth."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from coosca.bus import Region
from coosca.core.base import BaseCore
from coosca.core.place import Place
from coosca.errors import DesignError, suggest
from coosca.foreign.circuit import INTERRUPTS, ForeignCircuit
from coosca.foreign.direct import Direct
from coosca.foreign.hardware import AmaranthModule, VerilogModule
from coosca.foreign.isa_string import instructions_of, read_isa
from coosca.foreign.macros import Defines
from coosca.foreign.meter import JUMP_OFFSET, Meter
from coosca.foreign.port import MemoryPort
from coosca.foreign.sources import read_files
from coosca.foreign.wires import Wire
from coosca.isa import Hart
from coosca.isa.choices import Choices
from coosca.system import BootRom, Ram

Files = Sequence[str | os.PathLike]


class ForeignCore(BaseCore):
    """Stands in for `Core` in a `SoC`. docs/own-core.md describes each argument.

    `module` is the name of a Verilog module in `sources`, or a function or class that makes an
    Amaranth component. It reaches memory through `fetch` and `data`, or through `memory` alone.
    """

    starts_at: int

    def __init__(
        self,
        module: str | Callable[[], Any],
        *,
        isa: str,
        reset_address: int,
        sources: Files = (),
        includes: Files = (),
        defines: Defines = (),
        parameters: Mapping[str, Any] | None = None,
        clock: str = "clk",
        reset: str | None = "rst",
        memory: MemoryPort | None = None,
        fetch: MemoryPort | None = None,
        data: MemoryPort | None = None,
        rvfi: Mapping[str, Wire] | None = None,
        interrupts: Mapping[str, str] | None = None,
        tie: Mapping[str, int] | None = None,
        modes: str = "m",
        choices: Choices | None = None,
        custom_csrs: Mapping[str, int] | None = None,
    ) -> None:
        caller = sys._getframe(1)
        self._place = Place(caller.f_code.co_filename, caller.f_lineno)
        self.name = module if isinstance(module, str) else getattr(module, "__name__", "the core")
        self.starts_at, self.choices = reset_address, choices or Choices()
        self.rvfi, self.interrupts = dict(rvfi or {}), dict(interrupts or {})
        self.tie = dict(tie or {})
        with self._at_its_line():
            self.xlen, extensions = read_isa(isa)
            beside = Path(self._place.file).parent
            self.sources = read_files(beside, sources, includes, defines, self.xlen)
            self.hardware = self._hardware(module, dict(parameters or {}), clock, reset)
            self.fetch, self.data = _ports(memory, fetch, data)
            self._check(extensions, modes)
        self.instructions = dict.fromkeys(instructions_of(self.xlen, extensions))
        csrs = tuple((custom_csrs or {}).items())
        self.hart = Hart(self.xlen, extensions, modes, custom_csrs=csrs, choices=self.choices)

    def __str__(self) -> str:
        return f"the ForeignCore at {self._place}"

    def circuit(
        self, *, regions: Sequence[Region], reset_address: int, simulation: bool = False
    ) -> ForeignCircuit:
        """The same for a chip and a simulator, as synthesis drops what only reports."""
        detour = None
        if reset_address != self.starts_at:  # A board's loader must run first.
            detour = next(each.base for each in regions if each.name == Meter.name) + JUMP_OFFSET
        with self._at_its_line():
            return ForeignCircuit(self, reset_address=reset_address, detour=detour)

    def devices_to_add(self, listed: Sequence[Any]) -> list[Any]:
        """The meter, and a boot ROM where the core starts, unless that is in RAM."""
        added: list[Any] = [] if any(isinstance(each, Meter) for each in listed) else [Meter()]
        rams = [each.region for each in listed if isinstance(each, Ram)]
        in_ram = any(ram.base <= self.starts_at < ram.end for ram in rams)
        if not in_ram and not any(isinstance(each, BootRom) for each in listed):
            added.append(BootRom(base=self.starts_at))
        return added

    def _hardware(
        self, module: Any, parameters: dict[str, Any], clock: str, reset: str | None
    ) -> VerilogModule | AmaranthModule:
        if isinstance(module, str):
            return VerilogModule(module, self.sources, parameters, clock, reset)
        if not callable(module):
            raise DesignError(
                "ForeignCore needs a Verilog module's name, or something that makes an Amaranth "
                f"component each time. Write {type(module).__name__} with no (), or a lambda."
            )
        if parameters or (clock, reset) != ("clk", "rst"):
            raise DesignError(
                "`parameters`, `clock` and `reset` are for Verilog. An Amaranth core takes its "
                "arguments in a lambda, and runs in the domain `sync`."
            )
        return AmaranthModule(self.name, module, self.sources)

    def _check(self, extensions: frozenset[str], modes: str) -> None:
        if not isinstance(self.starts_at, int) or self.starts_at % 8:
            raise DesignError(f"The reset address {self.starts_at!r} is no multiple of 8.")
        if modes not in ("m", "mu"):
            raise DesignError(
                f'The modes can be "m" or "mu", and not {modes!r}. If the core has supervisor '
                'mode too, write "mu", and no program will use it.'
            )
        for kind in self.interrupts.keys() - INTERRUPTS.keys():
            raise DesignError(f"There is no interrupt called {kind}. {suggest(kind, INTERRUPTS)}")
        if "zicsr" not in extensions and (self.interrupts or modes != "m"):
            raise DesignError("Interrupts and user mode need traps. Add _zicsr to the ISA.")

    @contextmanager
    def _at_its_line(self) -> Iterator[None]:
        try:
            yield
        except DesignError as error:
            raise DesignError(f"{self._place}: {error}") from None


def _ports(memory: Any, fetch: Any, data: Any) -> tuple[MemoryPort | None, MemoryPort]:
    """The port that only fetches, if there is one, and the other."""
    given = [port for port in (memory, fetch, data) if port is not None]
    if len(given) != (1 if memory else 2):
        raise DesignError("Give either `memory`, for a core with one port, or `fetch` and `data`.")
    if not all(isinstance(port, MemoryPort) for port in given):
        raise DesignError("A memory port is one of Direct(), Simple(), Wishbone() and Axi4().")
    if len({isinstance(port, Direct) for port in given}) > 1:
        raise DesignError(
            "A Direct port stops the core's clock, which would break the other port's handshake. "
            "Make both ports Direct, or neither."
        )
    return fetch, memory or data
