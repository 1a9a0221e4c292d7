"""Describes a design to the reference, which calls Python models for the parts it cannot know."""

import ctypes
from collections.abc import Callable
from functools import partial, reduce
from operator import or_
from typing import Any

from coosca.core import RegisterFile
from coosca.core.model import Memory, MemoryFault
from coosca.errors import CooscaError
from coosca.isa import floating, syntax
from coosca.simulate import native
from coosca.simulate.skipping.journal import Journal
from coosca.system import SoC
from coosca.system.user_errors import showing_user_lines

_INTEGER_SOURCES, _FLOAT_SOURCES = ("rs1", "rs2", "rs3"), ("frs1", "frs2", "frs3")
_BUILT_IN_DEVICES = {"finisher", "clint", "plic", "uart", "virtio_block"}


class PythonModels:
    """Holds the callbacks of one run. `config` is the C++ `reference::Config`."""

    def __init__(
        self, soc: SoC, *, alone: bool, check: bool, journal: Journal | None = None
    ) -> None:
        self._soc, self.journal = soc, journal
        self.unmodelled_csrs: dict[int, str] = {}
        self._callbacks: list[Any] = []
        self._error: BaseException | None = None
        self.devices = self._device_models() if alone else {}
        self.on_device_access: Callable[[], object] = lambda: None
        self.config = self._describe()
        if alone or check:
            with showing_user_lines():
                for brick in soc.core.bricks:
                    brick.reset_model()
            if soc.core.hart.custom_instructions:
                self._model_instructions()
            if soc.core.hart.custom_csrs:
                self._model_csrs(alone)
        if self.devices:
            self._model_devices()

    @property
    def active(self) -> bool:
        return bool(self._callbacks)

    def raise_error(self) -> None:
        """An exception cannot pass through C++, so a model's waits for this call."""
        error, self._error = self._error, None
        if error:
            with showing_user_lines():
                raise error

    def _describe(self) -> int:
        api, platform = native.harness(), self._soc.platform
        hart = platform.hart
        config = api.new_config(
            *(hart.xlen, hart.modes.encode(), hart.paging == "sv39", hart.asid_bits),
            *(hart.updates_accessed_dirty, hart.pmp_entries, hart.event_counters),
            *(platform.reset_address, platform.cycles_per_tick),
        )
        api.describe_memory(config, hart.pmp_grain, hart.coherent_fetch)
        for extension in sorted(hart.extensions):
            api.add_extension(config, extension.encode())
        if hart.allows_misaligned:
            api.allow_misaligned(config)
        api.add_triggers(config, hart.triggers, hart.has_debug_mode)
        for _, number in hart.custom_csrs:
            api.add_csr(config, number)
        for each in hart.custom_instructions:
            uses = [name in each.sources for name in _INTEGER_SOURCES]
            uses += [name in each.destinations for name in ("rd", "rs1")]
            # Without F, a bank that happens to be called `f` is a user's own.
            floats = sum(1 << n for n, name in enumerate(_FLOAT_SOURCES) if name in each.sources)
            written = [bool(hart.flen) and name in each.destinations for name in ("frd", "frs1")]
            api.add_instruction(
                config, each.mask, each.match, *uses, floats if hart.flen else 0, *written
            )
        for each in self._soc.core.instructions.keys() - hart.custom_instructions:
            api.add_lone_instruction(config, each.match)  # A core may have part of an extension.
        for device in self._soc.devices:
            region = device.region
            kind = region.memory, region.executable, region.writable
            source = device.interrupt_source or 0
            api.add_region(config, region.name.encode(), region.base, region.size, *kind, source)
        return config

    def _model_instructions(self) -> None:
        core = self._soc.core
        instructions = core.hart.custom_instructions
        # The reference has the standard registers. Other banks are kept here.
        banks = {each.bank.name: each.model_registers for each in core.all(RegisterFile)}
        del banks[syntax.INTEGER_BANK]
        if core.hart.flen:
            del banks[floating.BANK]

        def run(index: int, word: int, pointer: Any) -> None:
            instruction, call = instructions[index], pointer.contents
            operands = dict(zip(_INTEGER_SOURCES, call.operands, strict=True))
            operands.update(zip(_FLOAT_SOURCES, call.float_operands, strict=True))
            for name in instruction.sources:
                if bank := banks.get(syntax.bank_of(name)):
                    operands[name] = bank[syntax.number_in(word, name)]
            unit = core.instructions[instruction]
            memory = Memory(unit.label, core.xlen, partial(_access, call.hart))
            run_model = partial(self.journal.run_model, unit) if self.journal else unit.run_model
            try:
                written = run_model(instruction, word, operands, memory)
            except MemoryFault:
                return
            call.result, call.new_rs1 = written.get("rd", 0), written.get("rs1", 0)
            call.float_result, call.new_frs1 = written.get("frd", 0), written.get("frs1", 0)
            for name, value in reversed(written.items()):
                if bank := banks.get(syntax.bank_of(name)):
                    bank[syntax.number_in(word, name)] = value

        native.harness().set_instruction_model(self.config, self._wrap(native.RunInstruction, run))

    def _model_csrs(self, alone: bool) -> None:
        core = self._soc.core

        def owners(number: int) -> list[Any]:
            return [brick for brick in core.bricks if number in brick.model_csrs]

        def read(number: int) -> int:
            if self.journal and number in self.unmodelled_csrs:
                self.journal.note_unmodelled_csr(self.unmodelled_csrs[number])
            return reduce(or_, (brick.model_csrs[number] for brick in owners(number)), 0)

        def write(number: int, value: int) -> None:
            for brick in owners(number):
                if self.journal:
                    self.journal.note_csr_write(brick, number, value)
                brick.write_model_csr(number, value)

        self.unmodelled_csrs = {n: name for name, n in core.hart.custom_csrs if not owners(n)}
        # With no callback for reads, lock step takes each custom CSR's value from the core.
        modelled = alone or not self.unmodelled_csrs
        reader = self._wrap(native.ReadCsr, read) if modelled else native.ReadCsr()
        native.harness().set_csr_model(self.config, reader, self._wrap(native.WriteCsr, write))

    def _device_models(self) -> dict[int, Any]:
        models: dict[int, Any] = {}
        for index, device in enumerate(self._soc.devices):
            region = device.region
            if region.memory or region.executable or region.name in _BUILT_IN_DEVICES:
                continue
            with showing_user_lines():
                models[index] = device.model()
            if self.journal:
                models[index] = self.journal.watch(device, models[index])
            elif models[index] is None:
                raise CooscaError(
                    f"The reference cannot run the device {device.name} by itself. Give "
                    f"{type(device).__name__} a `model` method, or use --sim verilator."
                )
        return models

    def _model_devices(self) -> None:
        def read(index: int, offset: int, size: int) -> int:
            value = self.devices[index].read(offset, size) & (1 << 8 * size) - 1
            self.on_device_access()
            return value

        def write(index: int, offset: int, size: int, value: int) -> None:
            self.devices[index].write(offset, size, value)
            self.on_device_access()

        callbacks = self._wrap(native.ReadDevice, read), self._wrap(native.WriteDevice, write)
        native.harness().set_device_model(self.config, *callbacks)

    def _wrap(self, kind: Any, function: Callable[..., int | None]) -> Any:
        def guarded(*arguments: int) -> int | None:
            try:
                return 0 if self._error else function(*arguments)
            except BaseException as error:
                self._error = error
                return 0

        self._callbacks.append(kind(guarded))  # C++ holds only its address.
        return self._callbacks[-1]


def _access(hart: int, address: int, size: int, stored: int | None) -> int:
    value, log_size = ctypes.c_uint64(stored or 0), size.bit_length() - 1
    if not native.harness().access_for_model(hart, address, log_size, stored is not None, value):
        raise MemoryFault
    return value.value
