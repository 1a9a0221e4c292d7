"""General-purpose pins, for a board's LEDs and buttons."""

from typing import Any

from amaranth import Module
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Member, Out

from coosca.errors import DesignError
from coosca.system.device import Device, DeviceModel
from coosca.system.register import Register


class Gpio(Device):
    """`output` drives `outputs` pins, and `input` reads `inputs` pins. A 1 is lit or pressed."""

    base = 0x1002_0000

    def __init__(
        self, outputs: int = 8, inputs: int = 8, *, name: str | None = None, base: int | None = None
    ) -> None:
        super().__init__(name=name, base=base)
        if not (1 <= outputs <= 32 and 1 <= inputs <= 32):
            raise DesignError(
                f"Gpio cannot have {outputs} outputs and {inputs} inputs. Give it 1 to 32 of each."
            )
        self.output = Register(0, bits=outputs)
        self.input = Register(4, bits=inputs, stored=False)

    def declare_pins(self) -> dict[str, Member]:
        return {"output": Out(self.output.bits), "input": In(self.input.bits)}

    def build(self, m: Module) -> None:
        m.d.comb += self.pins.output.eq(self.output.value)
        m.submodules.synchronizer = FFSynchronizer(self.pins.input, self.input.value)

    def model(self) -> DeviceModel:
        return _Model(self.output.bits)


class _Model:
    """No button is ever pressed."""

    interrupt = False

    def __init__(self, outputs: int) -> None:
        self._pins, self._output = (1 << outputs) - 1, 0

    def read(self, offset: int, size: int) -> int:
        return self._output >> 8 * offset

    def write(self, offset: int, size: int, value: int) -> None:
        lanes = (1 << 8 * size) - 1 << 8 * offset & self._pins
        self._output = self._output & ~lanes | value << 8 * offset & lanes

    def hand_over(self, hardware: Any) -> None:
        hardware.write(0, 4, self._output)
