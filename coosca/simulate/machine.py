"""A running SoC, on either simulator: the Python side of sim/harness/machine.h."""

import ctypes
import signal
import weakref
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

from coosca.errors import CooscaError
from coosca.foreign.meter import MeterModel
from coosca.simulate import native
from coosca.simulate.foreign import new_foreign, refuse_halting
from coosca.simulate.model import Model
from coosca.simulate.native import Status, Stop, Watchpoint
from coosca.simulate.python_models import PythonModels
from coosca.simulate.skipping.journal import Journal
from coosca.system import SoC

PC, FIRST_FLOAT, FIRST_CSR = 32, 33, 65
"""Registers are numbered as GDB does: x0 to x31, and then these."""


class Machine:
    """The hardware if there is a `model`, or else the reference alone.

    `machine.call.NAME(...)` is `coosca_NAME(machine, ...)` in sim/harness/api.cpp. With `skips`,
    it is the reference until `start_hardware`.
    """

    def __init__(self, soc: SoC, model: Model | None, *, check: bool, skips: bool = False) -> None:
        self.soc, self.hart, self.check = soc, soc.platform.hart, check
        self.model: Model | None = None if skips else model
        self._later_model: Model | None = model if skips else None
        journal = Journal(lambda: self.status.instructions) if skips else None
        self.models = PythonModels(soc, alone=self.model is None, check=check, journal=journal)
        weakref.finalize(self.models, native.harness().delete_config, self.models.config)
        self._start(check)
        self.models.on_device_access = self._pass_on_interrupts
        for index, device_model in self.models.devices.items():
            if soc.devices[index].uses_dma:
                device_model.dma = DmaPort(self)
            if isinstance(meter := getattr(device_model, "model", device_model), MeterModel):
                meter.status = lambda: self.status

    @property
    def is_skipping(self) -> bool:
        return self._later_model is not None

    def start_hardware(self) -> "Machine":
        """Becomes the hardware, in its reset state. The caller must close the reference."""
        reference = copy(self)
        self.model, self._later_model = self._later_model, None
        self._start(check=False)  # It is later given the reference that has run so far.
        return reference

    def _start(self, check: bool) -> None:
        api, config, platform = native.harness(), self.models.config, self.soc.platform
        if model := self.model:
            made = new_model(model.library)
            if self.hart.choices:
                handle = new_foreign(self.soc, config, made, check)
            else:
                handle = api.new_hardware(config, made, len(model.events), check)
        else:
            handle = api.new_reference(config)
        if not handle:
            megabytes = sum(ram.size for ram in platform.rams) >> 20
            raise CooscaError(f"There is no room for {megabytes} MiB of RAM. Use a smaller one.")
        self.handle = handle
        self.call: Any = type(api)(**{name: partial(f, handle) for name, f in vars(api).items()})
        if model and self.hart.choices:
            refuse_halting(self.soc, self.call)
        elif self.hart.choices:
            for number, value in self.hart.choices.registers_by_number().items():
                self.write_register(number, value)
        self.call.load(platform.rom_base, *_sized(platform.boot_rom))

    def close(self) -> None:
        self.call.delete_machine()
        del self.call

    def load(self, address: int, data: bytes) -> None:
        ram = self.soc.platform.ram_at(address)
        if not ram.base <= address <= ram.end - len(data):
            raise CooscaError(
                f"{len(data):,} bytes at {address:#x} do not fit in RAM, which runs from "
                f"{ram.base:#x} to {ram.end:#x}."
            )
        self.call.load(address, *_sized(data))

    def run(self, work: int, deadline: int = native.NEVER) -> Stop:
        """Simulates up to `work` cycles. Those skipped in WFI count only towards `deadline`."""
        return self._with_models(partial(self.call.run, work, deadline))

    def run_watched(
        self, points: Sequence[Watchpoint], work: int, deadline: int
    ) -> tuple[Stop, Watchpoint | None]:
        """As `run`, but much slower. It stops just after an access to one of `points`."""
        array, hit = (Watchpoint * len(points))(*points), ctypes.c_int()
        run = partial(self.call.run_watched, array, len(points), work, deadline, hit)
        return self._with_models(run), points[hit.value] if hit.value >= 0 else None

    def step(self) -> Stop:
        return self._with_models(self.call.step)

    @property
    def status(self) -> Status:
        return self.call.status()

    def read_register(self, number: int) -> int | None:
        value = ctypes.c_uint64()
        return value.value if self.call.read_register(number, value) else None

    def write_register(self, number: int, value: int) -> bool:
        return self.call.write_register(number, value % (1 << self.register_bits(number)))

    def register_bits(self, number: int) -> int:
        is_float = self.hart.flen and FIRST_FLOAT <= number < FIRST_CSR
        return self.hart.flen if is_float else self.hart.xlen

    def read_memory(self, address: int, count: int, *, physical: bool = True) -> bytes | None:
        """Memory as the program sees it, with what is still in a cache. None after a fault."""
        buffer = ctypes.create_string_buffer(count)
        return buffer.raw if self.call.read_memory(address, buffer, count, physical) else None

    def write_memory(self, address: int, data: bytes, *, physical: bool = True) -> bool:
        return self.call.write_memory(address, *_sized(data), physical)

    def wait_for_devices(self, most_cycles: int) -> bool:
        """Lets cycles pass with the core halted. False if a device is busy at the end."""
        return self.call.wait_for_devices(most_cycles)

    def _with_models(self, simulate: Callable[[], int]) -> Stop:
        if not self.models.active:
            return Stop(simulate())
        # Ctrl-C would be lost if it came as C++ calls a model.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            stop = Stop(simulate())
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        self.models.raise_error()
        return stop

    def _pass_on_interrupts(self) -> None:
        for index, model in self.models.devices.items():
            if source := self.soc.devices[index].interrupt_source:
                self.call.set_interrupt(source, bool(getattr(model, "interrupt", False)))


def new_model(library: Path) -> int:
    """The address of a `Model` of sim/harness/model.h, for a machine to own."""
    make = ctypes.CDLL(str(library)).coosca_new_model
    make.restype = ctypes.c_void_p
    return make()


class DmaPort:
    """The `dma` of a device's model. As in the hardware, it reaches RAM and nothing else."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._rams = machine.soc.platform.rams

    def read(self, address: int, count: int) -> bytes | None:
        """None if any byte lies outside RAM."""
        return self._machine.read_memory(address, count) if self._reaches(address, count) else None

    def write(self, address: int, data: bytes) -> bool:
        return self._reaches(address, len(data)) and self._machine.write_memory(address, data)

    def _reaches(self, address: int, count: int) -> bool:
        return any(ram.base <= address <= ram.end - count for ram in self._rams)


def _sized(data: bytes) -> tuple[bytes, int]:
    return bytes(data), len(data)
