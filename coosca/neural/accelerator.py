"""The accelerator as the core sees it: registers, a queue of commands, and an interrupt."""

from collections.abc import Mapping
from typing import Any, Self

from amaranth import Cat, Module, Signal, Value, signed
from amaranth.lib import data
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.memory import Memory

from coosca.core import CacheBlocks, Core, DataCache
from coosca.core.options import BLOCK_RAM
from coosca.errors import DesignError
from coosca.neural.hardware import commands
from coosca.neural.hardware.array import ROWS, WIDEST_WINDOW, MacArray
from coosca.neural.hardware.commands import COMMAND_WORDS, HEADER, Area, Engine, Error, Opcode
from coosca.neural.hardware.dma import Dma
from coosca.neural.hardware.engine import CommandEngine
from coosca.neural.hardware.finish import LANES, SCALE_BYTES, Finish
from coosca.neural.hardware.multiply import Multiply
from coosca.neural.hardware.scratchpad import WORD, Scratchpad
from coosca.system import Device, Register, SoC
from coosca.system.device import DeviceModel

_ARRAY_SIZES = (16, 32, 64, 128, 256)
_AREA_SIZES = tuple(1 << bits for bits in range(11, 17))
_QUEUE_DEPTH = 32
_SUM_ROWS = 512
_LEAST_OUTSTANDING = 32  # A board's memory may be slower than the design says.
_ENGINE_OF = {
    Opcode.LOAD: Engine.DMA,
    Opcode.STORE: Engine.DMA,
    Opcode.FILL: Engine.DMA,
    Opcode.MULTIPLY: Engine.MULTIPLY,
    Opcode.FINISH: Engine.FINISH,
}


class Accelerator(Device):
    """Multiplies int8 matrices and images. `with_accelerator` adds one to a SoC.

    It does `macs` multiply-adds a cycle, and holds `scratchpad` bytes of inputs and as many of
    weights. With `packed`, two products share a multiplier. `cache_line` is the length of the
    lines in the core's data cache, or 0 if it has none.
    """

    base = 0x1002_0000
    interrupt_source = 12
    uses_dma = True

    command_0 = Register(0x00, bits=64)
    command_1 = Register(0x08, bits=64)
    command_2 = Register(0x10, bits=64)
    command_3 = Register(0x18, bits=64)  # writing it puts the command in the queue
    room = Register(0x20, bits=8, stored=False)  # for how many more commands
    idle = Register(0x24, bits=1, stored=False)
    error = Register(0x28, bits=3)  # commands are thrown away until software writes 0
    interrupt_when_idle = Register(0x2C, bits=1)
    working_cycles = Register(0x30, bits=48)
    bytes_read = Register(0x38, bits=48)
    bytes_written = Register(0x40, bits=48)

    def __init__(
        self, *, macs: int = 64, scratchpad: int = 32 << 10, packed: bool = False, cache_line: int
    ) -> None:
        super().__init__()
        for option, value, allowed in (
            ("macs", macs, _ARRAY_SIZES),
            ("scratchpad", scratchpad, _AREA_SIZES),
        ):
            if value not in allowed:
                raise DesignError(
                    f"The accelerator cannot have {option}={value}. "
                    f"Give it a power of two from {allowed[0]} to {allowed[-1]}."
                )
        self.macs, self.packed, self.cache_line = macs, packed, cache_line
        self.columns, self.sum_rows = macs // ROWS, _SUM_ROWS
        self.widest_window, self.queue_depth = WIDEST_WINDOW, _QUEUE_DEPTH
        self.area_sizes = {
            Area.INPUTS: scratchpad,
            Area.WEIGHTS: scratchpad,
            Area.CHANNELS: scratchpad // 2,
            Area.OUTPUTS: scratchpad // 2,
        }

    def c_definitions(self) -> dict[str, int]:
        sizes = {f"{area.name}_bytes": size for area, size in self.area_sizes.items()}
        shape = {"macs": self.macs, "columns": self.columns, "sum_rows": _SUM_ROWS}
        shape["widest_window"] = self.widest_window
        return {**shape, **sizes, "cache_line": self.cache_line, **commands.c_constants()}

    def fitted_to(self, soc: SoC) -> Self:
        self._check_core(soc.core.of_bricks("The accelerator"))
        return super().fitted_to(soc)

    def model(self) -> DeviceModel:
        from coosca.neural.model import AcceleratorModel  # NumPy is slow to import

        return AcceleratorModel(self)

    def build(self, m: Module) -> None:
        widths = {
            Area.INPUTS: max(WORD, self.columns),
            Area.WEIGHTS: max(WORD, self.columns),
            Area.CHANNELS: LANES * SCALE_BYTES,
            Area.OUTPUTS: WORD,
        }
        areas = {area: Scratchpad(size, widths[area]) for area, size in self.area_sizes.items()}
        row = data.ArrayLayout(signed(32), self.columns)
        m.submodules.sums = sums = Memory(shape=row, depth=_SUM_ROWS, init=[], attrs=BLOCK_RAM)
        array = MacArray(self.columns, packed=self.packed)
        dma = Dma(self.dma, areas, max(_LEAST_OUTSTANDING, self.soc.ram.latency + 3))
        multiply = Multiply(array, areas[Area.INPUTS], areas[Area.WEIGHTS], sums)
        finish = Finish(sums, areas[Area.CHANNELS], areas[Area.OUTPUTS])
        engines = {Engine.DMA: dma, Engine.MULTIPLY: multiply, Engine.FINISH: finish}
        for parts in (areas, engines):
            for key, part in parts.items():
                m.submodules[key.name.lower()] = part

        self._dispatch(m, self._queue(m), engines)
        m.d.comb += self.busy.eq(~self.idle.value)
        m.d.sync += self.interrupt.eq(self.idle.value & self.interrupt_when_idle.value)
        for counter, amount in (
            (self.working_cycles, multiply.working),
            (self.bytes_read, dma.bytes_read),
            (self.bytes_written, dma.bytes_written),
        ):
            m.d.sync += counter.value.eq(counter.value + amount)

    def _check_core(self, core: Core) -> None:
        cache = core.find(DataCache)
        if core.xlen != 8 * WORD:
            raise DesignError("The accelerator needs a 64-bit bus. Give the core xlen=64.")
        if self.cache_line != (cache.line if cache else 0) or (
            cache and not core.find(CacheBlocks)
        ):
            raise DesignError(
                "The accelerator's library could not keep this core's data cache in step with "
                "DMA. Add the accelerator with with_accelerator(soc), after changing the cache."
            )

    def _queue(self, m: Module) -> Any:
        m.submodules.queue = queue = SyncFIFOBuffered(width=64 * COMMAND_WORDS, depth=_QUEUE_DEPTH)
        words = (self.command_0, self.command_1, self.command_2, self.command_3)
        m.d.sync += queue.w_en.eq(self.command_3.written)
        m.d.comb += queue.w_data.eq(Cat(word.value for word in words))
        m.d.comb += self.room.value.eq(_QUEUE_DEPTH - queue.level - queue.w_en)
        self._fail(m, queue.w_en & ~queue.w_rdy, Error.QUEUE_FULL)
        return queue

    def _dispatch(self, m: Module, queue: Any, engines: Mapping[Engine, CommandEngine]) -> None:
        """Starts commands in order, each once its engine is ready and those it names are idle."""
        header, failed = HEADER(queue.r_data[: HEADER.size]), self.error.value.any()
        busy = Cat(engines[engine].busy for engine in Engine)
        for engine in engines.values():
            m.d.comb += [engine.offered.eq(queue.r_data), engine.stop.eq(failed)]
            m.d.sync += engine.start.eq(0)
            self._fail(m, engine.error != Error.NONE, engine.error)

        # Choosing and starting take a cycle each, because a command is wide.
        m.d.sync += queue.r_en.eq(0)
        with m.If(queue.r_rdy & ~queue.r_en & ~(header.after & busy).any()):
            with m.Switch(header.opcode):
                for opcode, name in _ENGINE_OF.items():
                    with m.Case(opcode), m.If(engines[name].ready):
                        m.d.sync += [queue.r_en.eq(1), engines[name].start.eq(~failed)]
                with m.Default():
                    m.d.sync += queue.r_en.eq(1)
                    self._fail(m, 1, Error.COMMAND)

        has_work = Signal()
        m.d.sync += has_work.eq(
            self.command_3.written | queue.w_en | queue.level.any() | busy.any()
        )
        m.d.comb += self.idle.value.eq(~has_work)

    def _fail(self, m: Module, when: Value | int, error: Any) -> None:
        """Only the first error is kept."""
        with m.If(when & (self.error.value == 0)):
            m.d.sync += self.error.value.eq(error)


def with_accelerator(
    soc: SoC, *, macs: int = 64, scratchpad: int = 32 << 10, packed: bool = False
) -> SoC:
    """`soc` with an `Accelerator`, and with the cache-block instructions if it has a data cache."""
    cache = soc.core.find(DataCache)
    core = soc.core.with_bricks(CacheBlocks()) if cache else soc.core
    line = cache.line if cache else 0
    accelerator = Accelerator(macs=macs, scratchpad=scratchpad, packed=packed, cache_line=line)
    return soc.with_devices(accelerator, core=core)
