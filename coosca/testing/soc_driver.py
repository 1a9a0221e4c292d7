"""Plays the RAM and the terminal towards a whole SoC (docs/simulation-ports.md)."""

import os
from collections import deque
from collections.abc import Callable
from typing import Any

import cocotb
from cocotb.triggers import Timer

from coosca.core.record import PAIRED_MEMBERS
from coosca.errors import CooscaError
from coosca.isa import disassemble
from coosca.simulate import Retirement
from coosca.simulate.record import REPORTED
from coosca.software import Program, build_program
from coosca.system import Platform
from coosca.testing.driver import Driver, half_period
from coosca.testing.memory import Memory

_DRAIN_CYCLES = 16


class SoCDriver(Driver):
    """Runs programs on a whole SoC, for which it plays the RAM and the terminal.

    A test that `bench.soc` runs gets one with `await SoCDriver.start(dut)`.
    """

    kind = "soc"

    def __init__(self, dut: Any, facts: dict[str, Any]) -> None:
        super().__init__(dut, facts)
        self.platform: Platform = facts["platform"]
        self.memory = Memory()
        """The RAM itself, without what a cache still holds."""
        self.output = bytearray()
        """All that the program has printed."""
        self.retired: list[Retirement] = []
        """Each instruction and trap so far."""
        self.exit_code: int | None = None
        self._input: deque[int] = deque()
        self._tohost: int | None = None
        self._in_reset = True
        cocotb.start_soon(self._serve())
        self._clock_levels = 0
        for bit, hz in enumerate(facts["clock_rates"]):
            cocotb.start_soon(self._run_clock(bit, hz))

    async def load(self, program: Program | str | os.PathLike) -> Program:
        """Resets the SoC to run an ELF, a C or assembly file, or an example."""
        if not isinstance(program, Program):
            program = build_program(os.fspath(program), self.platform)
        if program.entry != self.platform.entry:
            raise CooscaError(
                f"{program.name} starts at {program.entry:#x}, but the core will start it at "
                f"{self.platform.entry:#x}. Link its entry there."
            )
        await self.reset()
        self.memory = Memory()
        for segment in program.segments:
            self.memory.write(segment.address, segment.data)
        self._tohost = program.symbols.get("tohost")
        return program

    async def reset(self) -> None:
        self._in_reset = True
        await super().reset()
        await self.dut.clk.rising_edge  # The reset acts a cycle late.
        self.output.clear()
        self.retired.clear()
        self.exit_code, self._in_reset = None, False

    def send(self, text: str | bytes) -> None:
        """Types on the console."""
        self._input.extend(text.encode() if isinstance(text, str) else text)

    async def run(self, max_cycles: int = 200_000) -> int:
        """Waits for the program to exit, and gives its exit code."""
        await self._wait(lambda: self.exit_code is not None, max_cycles, "exit")
        await self.cycles(_DRAIN_CYCLES)
        assert self.exit_code is not None
        return self.exit_code

    async def expect(self, text: str, max_cycles: int = 200_000) -> None:
        """Waits until the program has printed `text`."""
        await self._wait(lambda: text.encode() in self.output, max_cycles, f"print {text!r}")

    async def next_retirement(self, max_cycles: int = 10_000) -> Retirement:
        """Waits for the next instruction or trap, and gives what it did."""
        known = len(self.retired)
        await self._wait(lambda: len(self.retired) > known, max_cycles, "retire an instruction")
        return self.retired[known]

    def disassemble(self, retired: Retirement) -> str:
        """The instruction as assembly text."""
        return disassemble(retired.instruction, self.platform.hart, retired.pc)

    async def _wait(self, happened: Callable[[], bool], max_cycles: int, what: str) -> None:
        exited = 0
        for _ in range(max_cycles):
            if happened():
                return
            if self.exit_code is not None:
                exited += 1
                assert exited < _DRAIN_CYCLES, f"The program exited, and did not {what}."
            await self.cycles()
        place = f"at {self.retired[-1].pc:#x}" if self.retired else "yet to start"
        raise AssertionError(
            f"The program did not {what} in {max_cycles:,} cycles. "
            f"It is {place}, and has printed {bytes(self.output)!r}."
        )

    async def _run_clock(self, bit: int, hz: int) -> None:
        """The devices' clocks are the bits of one port, which cocotb's Clock cannot drive."""
        while True:
            await Timer(half_period(hz), "ps")
            self._clock_levels ^= 1 << bit
            self.dut.clocks.value = self._clock_levels

    async def _serve(self) -> None:
        dut = self.dut
        while True:
            await dut.clk.falling_edge
            if not self._in_reset:
                self._serve_ram()
                self._serve_console()
                ports = ("paired", "retire") if dut.paired_ahead.value else ("retire", "paired")
                for port in ports:
                    if dut[f"{port}_valid"].value:
                        self._retire(port)
                if dut.exit_valid.value:
                    self.exit_code = int(dut.exit_code.value)

    def _serve_ram(self) -> None:
        dut = self.dut
        if dut.ram1_valid.value:
            dut.ram1_read_data.value = self.memory.read_word(int(dut.ram1_address.value))
        if dut.ram0_valid.value:
            address = int(dut.ram0_address.value)
            dut.ram0_read_data.value = self.memory.read_word(address)
            if dut.ram0_write.value:
                data, mask = int(dut.ram0_write_data.value), int(dut.ram0_mask.value)
                self.memory.write_lanes(address, data, mask)

    def _serve_console(self) -> None:
        dut = self.dut
        if dut.uart_tx_valid.value:
            self.output.append(int(dut.uart_tx_data.value))
        sending = bool(self._input and dut.uart_rx_ready.value)
        dut.uart_rx_valid.value = sending
        if sending:
            dut.uart_rx_data.value = self._input.popleft()

    def _retire(self, port: str) -> None:
        names = REPORTED if port == "retire" else PAIRED_MEMBERS
        retired = Retirement(**{name: int(self.dut[f"{port}_{name}"].value) for name in names})
        self.retired.append(retired)
        if retired.store and not retired.trap and retired.address == self._tohost:
            word = retired.store_value & (1 << (8 << retired.size)) - 1
            if word & 1 and not word >> 48:
                self.exit_code = word >> 1
