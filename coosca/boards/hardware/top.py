"""A board's top level: the SoC with its clocks, reset, memory, serial line, LEDs and buttons."""

from collections.abc import Iterable
from typing import Any

from amaranth import ClockDomain, Const, DomainRenamer, Elaboratable, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer

from coosca.boards.board import Board
from coosca.boards.hardware.clocks import Clocks
from coosca.boards.hardware.jtag import connect_jtag
from coosca.boards.hardware.memories import MemoryState
from coosca.boards.hardware.pins import Inputs, connect_pins, expose_pins
from coosca.boards.hardware.reset import BoardReset, distributed
from coosca.boards.loader.exit_message import ExitSender
from coosca.netlist.ports import PortList
from coosca.system import SoC
from coosca.tops.clocks import expose_clocks
from coosca.tops.serial import Serialiser

_BOARDS_OWN = ("uart", "gpio", "finisher", "debug_module")


class BoardTop(Elaboratable):
    """`soc` comes from `board.fit`.

    Elaborated with no platform, it leaves out the PLLs and the pins' buffers. The clocks and pins
    are then in `ports`, with one more that shows each instruction retire.
    """

    def __init__(self, board: Board, soc: SoC) -> None:
        self.board, self.soc = board, soc
        self.clocks = Clocks(board.platform(), {"sync": soc.clock_hz, **soc.clocks})
        self.ports = PortList()
        self.open_pins: list[str] = []
        """The bricks and devices whose pins the board has no `connect` for."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.soc = circuit = self.soc.circuit(simulation=platform is None)
        devices = {device.name: device for device in circuit.devices}
        uart, gpio = devices["uart"].pins, devices["gpio"].pins
        serialiser = self._serial_line(m, devices["uart"], devices["finisher"].pins)

        m.domains.sync = sync = ClockDomain()
        own_pins = {name: pins for name, pins in circuit.pins.items() if name not in _BOARDS_OWN}
        if platform is None:
            steady = self._expose_clocks(sync, circuit.clocks, own_pins.values())
            inputs = expose_pins(m, self.board, self.ports, serialiser.tx, gpio.output)
            retire, paired = circuit.core.retire, circuit.core.paired
            self.ports.output(m, "retired", (retire.valid & ~retire.trap) + paired.valid)
        else:
            steady = self.clocks.build(m, platform, {"sync": sync.clk, **circuit.clocks})
            served = connect_jtag(m, platform, circuit)
            if self.board.connect:
                self.board.connect(m, platform, circuit)
            else:
                self.open_pins = [name for name in own_pins if name != served]
            inputs = connect_pins(m, self.board, platform, serialiser.tx, gpio.output)
        m.d.comb += [serialiser.rx.eq(inputs.uart_rx), gpio.input.eq(inputs.buttons)]

        memory = self.board.memory.build(m, circuit, platform, self.ports)
        reset = self._reset(m, sync, steady, memory, inputs)
        m.d.comb += [
            sync.rst.eq(distributed(m, reset.wanted & reset.taking_effect, platform)),
            uart.ring.eq(reset.after_break),
        ]
        return m

    def _serial_line(self, m: Module, uart: Any, finisher: Any) -> Serialiser:
        m.submodules.serialiser = serialiser = Serialiser()
        m.submodules.exit_sender = sender = ExitSender()
        wiring.connect(m, uart.pins.tx, sender.console)
        serialiser.attach(m, uart.pins, to_send=sender.line)
        m.d.comb += [sender.finished.eq(finisher.valid & ~uart.busy), sender.code.eq(finisher.code)]
        return serialiser

    def _expose_clocks(
        self, sync: ClockDomain, clocks: dict[str, Signal], open_pins: Iterable[Any]
    ) -> Value:
        self.ports.add_input("clk", sync.clk)
        expose_clocks(self.ports, clocks)
        for pins in open_pins:  # A pin may be a clock too, which here stands still.
            self.ports.resting += [Value.cast(pin) for *_, pin in pins.signature.flatten(pins)]
        return Const(1)

    def _reset(
        self, m: Module, sync: ClockDomain, steady: Value, memory: MemoryState, inputs: Inputs
    ) -> BoardReset:
        """Only power-up resets the domain `board`, as an SDRAM needs its refresh throughout."""
        m.domains.board = always_on = ClockDomain("board")
        m.d.comb += always_on.clk.eq(sync.clk)
        starting = ~(steady & memory.ready)
        m.submodules.power_up = FFSynchronizer(starting, always_on.rst, o_domain="board", init=1)

        reset = BoardReset(self.soc.clock_hz)
        m.submodules.reset = DomainRenamer("board")(reset)
        m.d.comb += [
            reset.line.eq(inputs.uart_rx),
            reset.button.eq(inputs.reset_button),
            reset.taking_effect.eq(memory.idle | always_on.rst),
        ]
        return reset
