"""A netlist at its pins, as a lab's driver has it in the second sandbox."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from coosca.teach.checks import Wrong
from coosca.teach.netlist import Netlist, compile_steps
from coosca.teach.netlist.cells import Bits

Driver = Callable[..., Any]


class Pins:
    """The hardware starts in its reset state, with every input at 0."""

    def __init__(self, netlist: Netlist, also_watched: Sequence[Bits] = ()) -> None:
        self.netlist = netlist
        self.cycles = 0
        """How many have passed, which is also the number of the next."""
        self._levels = dict.fromkeys(netlist.inputs, 0)
        self._masks = {pin: (1 << netlist.width(pin)) - 1 for pin in netlist.inputs}
        self._steps = compile_steps(netlist, [*netlist.outputs.values(), *also_watched])
        if netlist.needs_reset:
            self._steps.send((*(int(pin == "rst") for pin in netlist.inputs), True))

    def cycle(self, **inputs: int) -> Any:
        """Sets these inputs, which then stay so, and clocks the hardware once. Gives the outputs
        as attributes, as they were just before the edge."""
        outputs = self._step(inputs, rises=True)
        self.cycles += 1
        return outputs

    def peek(self, **inputs: int) -> Any:
        """The same with no edge, for a driver that answers an output within the cycle."""
        return self._step(inputs, rises=False)

    def _step(self, inputs: dict[str, int], *, rises: bool) -> Any:
        for pin, level in inputs.items():
            if pin not in self._masks:
                raise Wrong(f"The hardware has no input called {pin}.")
            self._levels[pin] = level & self._masks[pin]
        self._values = self._steps.send((*self._levels.values(), rises))
        return SimpleNamespace(**dict(zip(self.netlist.outputs, self._values, strict=False)))


def drive(netlist: Netlist, driver: Driver, arguments: tuple) -> Any:
    return driver(Pins(netlist), *arguments)
