"""Serves a design's JTAG port to OpenOCD's remote_bitbang adapter, on this computer alone."""

import ctypes
import re
import select
import socket
import time
from contextlib import closing
from dataclasses import replace
from enum import IntEnum

from coosca.core import RegisterFile
from coosca.core.debug.transport import DebugTransport
from coosca.errors import CooscaError
from coosca.export.openocd import openocd_config
from coosca.simulate.native import Stop
from coosca.simulate.session import Session
from coosca.system import SoC
from coosca.tools import cached, say

_NOT_A_REQUEST = re.compile(rb"[^0-7RQBbrstu]")
_LARGEST_BATCH = 1 << 16
_NAP_SECONDS = 0.02
_FAREWELL_SECONDS = 2.0
# A debugger's request waits for the slice that is running. They come in runs, so the slices are
# short after each, and then grow.
_SHORTEST_SLICE, _LONGEST_SLICE = 200, 1 << 40


class _Activity(IntEnum):
    """As in sim/harness/jtag_link.h."""

    RUNNING = 0
    ASLEEP = 1
    HALTED = 2
    WORKING = 3


def check_jtag(soc: SoC, *, simulator: str, gdb: int | None) -> None:
    """Refuses, before anything is built, a run whose JTAG port could not be served."""
    if gdb is not None:
        raise CooscaError("--gdb and --jtag are two ways to debug. Give only one of them.")
    if simulator == "reference":
        raise CooscaError("The reference has no JTAG port. Use --sim verilator, or --gdb.")
    if not (transport := _transport(soc)):
        has_option = soc.origin and "jtag" in soc.origin.options
        mend = "--set jtag=true" if has_option else "`.with_bricks(*jtag_debugging())` to its SoC"
        raise CooscaError(f"The design has no JTAG port for --jtag. Add {mend}.")
    if transport.name != "jtag":
        raise CooscaError(f"--jtag cannot drive the pins of {transport.label}. Use Jtag() here.")


def serve_jtag(session: Session, port: int) -> None:
    """Halts the core before its first instruction, and returns when the run is over."""
    with closing(_Cable(port)) as cable:
        server = _Server(session, cable)
        config = openocd_config(session.machine.soc, port=cable.port).encode()
        folder = cached("openocd", config, lambda new: (new / "coosca.cfg").write_bytes(config))
        say(f"Waiting for OpenOCD on 127.0.0.1:{cable.port}: openocd -f {folder / 'coosca.cfg'}")
        server.serve()


def _transport(soc: SoC) -> DebugTransport | None:
    return next((brick for brick in soc.core.bricks if isinstance(brick, DebugTransport)), None)


class _Server:
    def __init__(self, session: Session, cable: "_Cable") -> None:
        self._session, self._cable, self._call = session, cable, session.machine.call
        self._answers = ctypes.create_string_buffer(_LARGEST_BATCH)
        self._on_reset = ctypes.CFUNCTYPE(None)(self._reset_models)
        session.is_debugged = True
        transport = _transport(session.machine.soc)
        assert transport
        self._call.attach_jtag(transport.cycles_high, transport.cycles_low, self._on_reset)
        if not self._call.halt_for_jtag():
            session.stop("The core does not halt for the debugger.")

    def serve(self) -> None:
        session, cycles = self._session, _SHORTEST_SLICE
        while not session.ending:
            activity, was_plugged_in = self._call.jtag_activity(), self._cable.is_plugged_in
            resting = activity in (_Activity.HALTED, _Activity.ASLEEP)
            if self._answer(_NAP_SECONDS if resting else 0):
                activity, cycles = self._call.jtag_activity(), _SHORTEST_SLICE
            elif activity == _Activity.HALTED:
                if was_plugged_in and not self._cable.is_plugged_in:
                    say("coosca: OpenOCD left the core halted. Start it again, or press Ctrl-C.")
                continue  # A halted core's clock runs only while the debugger talks to it.
            cycles = min(2 * cycles, _LONGEST_SLICE) if activity == _Activity.RUNNING else cycles
            self._advance(0 if activity == _Activity.HALTED else cycles)
        self._see_off()

    def _answer(self, wait_seconds: float) -> bool:
        if requests := self._cable.receive(wait_seconds):
            count = self._call.play_jtag(requests, len(requests), self._answers)
            self._cable.send(ctypes.string_at(self._answers, count))
        return bool(requests)

    def _see_off(self) -> None:
        """OpenOCD does not tell GDB that a cable has gone, so GDB must first see the core halt."""
        if self._cable.is_plugged_in and self._call.halt_for_jtag():
            end = time.monotonic() + _FAREWELL_SECONDS
            while self._cable.is_plugged_in and time.monotonic() < end:
                self._answer(_NAP_SECONDS)

    def _advance(self, cycles: int) -> None:
        session = self._session
        stop = session.advance(until=session.machine.status.cycles + cycles)
        if stop is Stop.BREAKPOINT and not session.serving(session.host.serve_ebreak):
            # It is no call to the host, so it is the debugger's or the program's own.
            self._call.catch_ebreak(False)
            session.advance(one_instruction=True)
            self._call.catch_ebreak(True)
        if complaint := self._call.jtag_complaint().decode():
            session.stop(complaint)
            assert session.ending
            session.ending = replace(session.ending, outcome="mismatch", message=complaint)

    def _reset_models(self) -> None:
        for brick in self._session.machine.soc.core.bricks:
            if not isinstance(brick, RegisterFile):
                brick.reset_model()


class _Cable:
    """Serves one OpenOCD at a time. The next finds the core as the last one left it."""

    def __init__(self, port: int) -> None:
        try:
            self._listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise CooscaError(
                f"Cannot wait for OpenOCD on port {port}: {error.strerror}. Choose another port."
            ) from error
        self.port: int = self._listener.getsockname()[1]
        self._peer: socket.socket | None = None

    @property
    def is_plugged_in(self) -> bool:
        return self._peer is not None

    def close(self) -> None:
        self._hang_up()
        self._listener.close()

    def receive(self, wait_seconds: float) -> bytes:
        if not select.select([self._peer or self._listener], [], [], wait_seconds)[0]:
            return b""
        if not self._peer:
            self._peer = self._listener.accept()[0]
            self._peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return b""
        try:
            requests = self._peer.recv(_LARGEST_BATCH)
        except OSError:
            requests = b""
        if _NOT_A_REQUEST.search(requests):
            say(f"coosca: port {self.port} is for OpenOCD's remote_bitbang. GDB talks to OpenOCD.")
            requests = b""
        if not requests:
            self._hang_up()
        return requests

    def send(self, answers: bytes) -> None:
        try:
            if self._peer and answers:
                self._peer.sendall(answers)
        except OSError:
            self._hang_up()

    def _hang_up(self) -> None:
        if self._peer:
            self._peer.close()
        self._peer = None
