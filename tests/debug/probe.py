"""A debugger of the tests' own, which needs no OpenOCD. Its numbers are the specification's."""

import queue
import re
import socket
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from unittest import mock

from coosca.simulate import run

DATA0, DMCONTROL, DMSTATUS, ABSTRACTCS, COMMAND, ABSTRACTAUTO, PROGBUF0 = 4, 16, 17, 22, 23, 24, 32
ACTIVE, NDMRESET, ACKHAVERESET, RESUMEREQ, HALTREQ = 1, 2, 1 << 28, 1 << 30, 1 << 31
SETRESETHALTREQ = 8
HALTED, RUNNING, RESUMEACK, HAVERESET = 3 << 8, 3 << 10, 3 << 16, 3 << 18
WRITE, TRANSFER, POSTEXEC = 1 << 16, 1 << 17, 1 << 18
S0, S1, A0, A1 = range(0x1008, 0x100C)
DCSR, DPC = 0x7B0, 0x7B1
EBREAK = 0x00100073
_PATIENCE = 2000


class CommandError(Exception):
    """Its argument is cmderr."""


class Probe:
    def __init__(self, port, xlen):
        self.port, self.xlen = port, xlen
        self.connect()

    def connect(self):
        self.socket = socket.create_connection(("127.0.0.1", self.port), timeout=300)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._answers = self.socket.makefile("rb")
        self._clock([(1, 0)] * 5 + [(0, 0)])
        self.idcode = self.scan(0, 32)
        self.select(0x11)

    def close(self):
        self._answers.close()
        self.socket.close()

    def _clock(self, levels):
        """Gives TDO as it is before each rising edge."""
        pins = [2 * tms + tdi for tms, tdi in levels]
        self.socket.sendall("".join(f"{low}R{low + 4}" for low in pins).encode())
        return self._answers.read(len(pins)).decode()

    def scan(self, value, bits, *, path=(1, 0, 0)):
        shifting = [(n == bits - 1, value >> n & 1) for n in range(bits)]
        seen = self._clock([*((tms, 0) for tms in path), *shifting, (1, 0), (0, 0)])
        return int(seen[len(path) :][:bits][::-1], 2)

    def select(self, instruction):
        return self.scan(instruction, 5, path=(1, 1, 0, 0))

    def write(self, address, value):
        self.scan(address << 34 | value << 2 | 2, 41)

    def read(self, address):
        self.scan(address << 34 | 1, 41)
        return self.scan(0, 41) >> 2 & 0xFFFF_FFFF

    def wait(self, address, mask, value):
        assert any(self.read(address) & mask == value for _ in range(_PATIENCE)), hex(mask)

    def check(self):
        self.wait(ABSTRACTCS, 1 << 12, 0)
        if error := self.read(ABSTRACTCS) >> 8 & 7:
            self.write(ABSTRACTCS, 7 << 8)
            raise CommandError(error)

    def command(self, word):
        self.write(COMMAND, word | (self.xlen.bit_length() - 4) << 20)
        self.check()

    def __getitem__(self, register):
        self.command(TRANSFER | register)
        return sum(self.read(DATA0 + n) << 32 * n for n in range(self.xlen // 32))

    def __setitem__(self, register, value):
        for n in range(self.xlen // 32):
            self.write(DATA0 + n, value >> 32 * n & 0xFFFF_FFFF)
        self.command(TRANSFER | WRITE | register)

    def execute(self, *words):
        for n, word in enumerate([*words, EBREAK][:4]):
            self.write(PROGBUF0 + n, word)
        self.command(POSTEXEC)

    def load(self, address):
        self[S0] = address
        self.execute(0x00042483)  # lw s1, 0(s0)
        return self[S1] & 0xFFFF_FFFF

    def store(self, address, value):
        self[S0], self[S1] = address, value
        self.execute(0x00942023, 0x0000100F)  # sw s1, 0(s0); fence.i

    def resume(self):
        self.write(DMCONTROL, ACTIVE | RESUMEREQ)
        self.wait(DMSTATUS, RESUMEACK, RESUMEACK)

    def stopped(self):
        """Waits for a halt, and gives its cause and its address."""
        self.wait(DMSTATUS, HALTED, HALTED)
        causes = [None, "ebreak", "trigger", "request", "step"]
        return causes[self[DCSR] >> 6 & 7], self[DPC]

    def go(self):
        self.resume()
        return self.stopped()

    def halt(self):
        self.write(DMCONTROL, ACTIVE | HALTREQ)
        stop = self.stopped()
        self.write(DMCONTROL, ACTIVE)
        return stop

    def finish(self):
        """Lets the program run to its end, and gives the result."""
        self[DCSR] &= ~0xF004
        self.write(DMCONTROL, ACTIVE | RESUMEREQ)
        self.close()
        return self.result.result(timeout=300)


@contextmanager
def debugging(soc, program, **options):
    """Runs `program` in another thread, and gives a `Probe` that holds it at its reset address."""
    said, result = queue.Queue(), Future()

    def simulate():
        try:
            result.set_result(run(soc, program, jtag=0, max_cycles=20_000_000, **options))
        except Exception as error:
            result.set_exception(error)
        said.put(None)

    with mock.patch("coosca.simulate.jtag.say", said.put):
        threading.Thread(target=simulate, daemon=True).start()
        probe = Probe(int(re.search(r":(\d+):", said.get() or result.result())[1]), soc.core.xlen)
        probe.result, probe.said = result, said
        try:
            probe.write(DMCONTROL, ACTIVE)
            yield probe
        except Exception as error:
            if result.done():
                error.add_note(result.result().message or result.result().outcome)
            raise
        finally:
            probe.close()
