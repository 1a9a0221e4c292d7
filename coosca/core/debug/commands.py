"""Abstract commands and the program buffer (debug specification 0.13.2, 3.6 and 3.7)."""

import enum
from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca.core.debug.dmi import Dmi, Register, layout, written
from coosca.core.debug.mode import HartPort
from coosca.isa import base

BUFFER_WORDS = 4
"""With the EBREAK that is implied after them, this is enough for all of OpenOCD's programs."""
_FIRST_GPR = 0x1000
_COMPRESSED_EBREAK = 0x9002

_COMMAND = layout(
    regno=(0, 16),
    write=(16, 1),
    transfer=(17, 1),
    postexec=(18, 1),
    aarpostincrement=(19, 1),
    aarsize=(20, 3),
    cmdtype=(24, 8),
)
_ABSTRACTCS = layout(datacount=(0, 4), cmderr=(8, 3), busy=(12, 1), progbufsize=(24, 5))


class Error(enum.Enum):
    NONE = 0
    BUSY = 1
    NOT_SUPPORTED = 2
    EXCEPTION = 3
    NOT_HALTED = 4


class Commands(wiring.Component):
    """Turns "access register" commands into single instructions for a halted core.

    It reaches the integer registers and the CSRs. For all else, memory and the f registers
    among it, the debugger puts instructions of its own in the program buffer.
    """

    def __init__(self, xlen: int) -> None:
        self.xlen = xlen
        super().__init__({"dmi": In(Dmi), "hart": Out(HartPort(xlen)), "busy": Out(1)})
        self._data = [Signal(32, name=f"data{n}") for n in range(xlen // 32)]
        self._buffer = [Signal(32, name=f"progbuf{n}") for n in range(BUFFER_WORDS)]
        self._command, self._error = Signal(_COMMAND, name="command"), Signal(Error, name="cmderr")
        self._starts = Signal(name="starts")

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self._serve_registers(m)
        self._run_command(m)
        return m

    def _serve_registers(self, m: Module) -> None:
        dmi, error = self.dmi, self._error
        automatic, repeats, touched = Signal(32, name="abstractauto"), Signal(), Signal()
        # Each word has an address, and a bit in abstractauto.
        words = [(Register.DATA0 + n, n, word) for n, word in enumerate(self._data)]
        words += [(Register.PROGBUF0 + n, 16 + n, word) for n, word in enumerate(self._buffer)]
        status = Signal(
            _ABSTRACTCS, init={"datacount": len(self._data), "progbufsize": BUFFER_WORDS}
        )
        m.d.comb += [status.cmderr.eq(error), status.busy.eq(self.busy)]

        with m.Switch(dmi.address):
            for address, bit, word in words:
                with m.Case(address):
                    m.d.comb += [dmi.read_data.eq(word), touched.eq(1), repeats.eq(automatic[bit])]
                    with m.If(dmi.valid & dmi.write & ~self.busy):
                        m.d.sync += word.eq(dmi.write_data)
            with m.Case(Register.ABSTRACTCS):
                m.d.comb += [dmi.read_data.eq(status), touched.eq(dmi.write)]
            with m.Case(Register.ABSTRACTAUTO):
                m.d.comb += [dmi.read_data.eq(automatic), touched.eq(dmi.write)]
            with m.Case(Register.COMMAND):
                m.d.comb += [touched.eq(dmi.write), repeats.eq(dmi.write)]

        with m.If(self.busy):
            with m.If(dmi.valid & touched):
                self._fail(m, Error.BUSY)
        with m.Elif(written(dmi, Register.ABSTRACTCS)):
            m.d.sync += Value.cast(error).eq(status.cmderr & ~_ABSTRACTCS(dmi.write_data).cmderr)
        with m.Elif(written(dmi, Register.ABSTRACTAUTO)):
            m.d.sync += automatic.eq(dmi.write_data & sum(1 << bit for _, bit, _ in words))
        with m.Elif(error == Error.NONE):
            m.d.comb += self._starts.eq(dmi.valid & repeats)
            with m.If(written(dmi, Register.COMMAND)):
                m.d.sync += self._command.eq(dmi.write_data)

    def _run_command(self, m: Module) -> None:
        hart, command = self.hart, self._command
        place, word = Signal(range(BUFFER_WORDS + 1)), Signal(32)
        m.d.comb += [
            word.eq(Array([*self._buffer, Const(base.EBREAK.match, 32)])[place]),
            hart.operand.eq(Cat(self._data)),
        ]
        with m.FSM(name="command") as fsm:
            with m.State("idle"), m.If(self._starts):
                m.d.sync += place.eq(0)
                m.next = "check"
            with m.State("check"):
                with m.If(~self._is_supported()):
                    self._fail(m, Error.NOT_SUPPORTED)
                    m.next = "idle"
                with m.Elif(command.transfer):
                    m.next = "transfer"
                with m.Else():
                    m.next = "buffer"
            with m.State("transfer"):
                m.d.comb += [hart.execute.eq(1), hart.use_operand.eq(command.write)]
                m.d.comb += hart.instruction.eq(self._transfer_instruction())
                with m.If(hart.done):
                    with m.If(~command.write & ~hart.failed):
                        m.d.sync += Cat(self._data).eq(hart.result)
                    m.next = "buffer"
                self._stop_on_fault(m)
            with m.State("buffer"):
                ends = (word == base.EBREAK.match) | (word[:16] == _COMPRESSED_EBREAK)
                with m.If(ends | ~command.postexec):
                    m.next = "idle"
                with m.Else():
                    m.d.comb += [hart.execute.eq(1), hart.instruction.eq(word)]
                with m.If(hart.done):
                    m.d.sync += place.eq(place + 1)
                self._stop_on_fault(m)
        m.d.comb += self.busy.eq(~fsm.ongoing("idle"))

    def _is_supported(self) -> Value:
        command = self._command
        exists = command.regno.matches("0000 ---- ---- ----", "0001 0000 000- ----")
        fits = command.aarsize.matches(*range(2, self.xlen.bit_length() - 3))
        plain = (command.cmdtype == 0) & ~command.aarpostincrement
        return plain & (~command.transfer | exists & fits)

    def _transfer_instruction(self) -> Value:
        write, number = self._command.write, self._command.regno
        move = base.ADD.match | Mux(write, number[:5] << 7, number[:5] << 15)
        access = Mux(write, base.CSRRW.match, base.CSRRS.match) | number[:12] << 20
        return Mux(number & _FIRST_GPR, move, access)

    def _stop_on_fault(self, m: Module) -> None:
        with m.If(~self.hart.halted):
            self._fail(m, Error.NOT_HALTED)
            m.next = "idle"
        with m.Elif(self.hart.done & self.hart.failed):
            self._fail(m, Error.EXCEPTION)
            m.next = "idle"

    def _fail(self, m: Module, error: Error) -> None:
        """The first error stays until the debugger clears it."""
        with m.If(self._error == Error.NONE):
            m.d.sync += self._error.eq(error)
