"""Spike's host interface: a program asks for something by storing a word to `tohost`."""

import errno
import struct
from collections.abc import Callable, Mapping

from coosca.errors import CooscaError
from coosca.simulate.machine import Machine

_SYSTEM, _CONSOLE = 0, 1  # devices
_PUT_CHARACTER = 1
_WRITE, _EXIT = 64, 93  # system calls
_LONGEST_WRITE = 1 << 24


class ToHost:
    def __init__(
        self, machine: Machine, symbols: Mapping[str, int], write: Callable[[bytes], None]
    ) -> None:
        self._machine, self._write = machine, write
        self._tohost, self._fromhost = symbols["tohost"], symbols.get("fromhost")
        machine.call.watch_tohost(self._tohost)

    def serve(self) -> int | None:
        """Does what the program asked. Gives its exit code, if it asked to exit."""
        word = self._machine.call.take_tohost()
        if not word:
            return None
        device, command, payload = word >> 56, word >> 48 & 0xFF, word & (1 << 48) - 1
        if device == _SYSTEM and payload & 1:
            return payload >> 1
        self._store(self._tohost, 0)
        if device == _SYSTEM:
            return self._system_call(payload)
        if (device, command) == (_CONSOLE, _PUT_CHARACTER):
            self._write(bytes([payload & 0xFF]))
        return None

    def _system_call(self, block: int) -> int | None:
        words = self._machine.read_memory(block, 32)
        if words is None:
            raise CooscaError(
                f"The program stored {block:#x} to tohost, which is neither an exit "
                "(code << 1 | 1) nor the address of a system call's arguments."
            )
        number, first, buffer, length = struct.unpack("<4Q", words)
        if number == _EXIT:
            return first
        result = -errno.ENOSYS
        if number == _WRITE:
            data = self._machine.read_memory(buffer, min(length, _LONGEST_WRITE))
            self._write(data or b"")
            result = -errno.EFAULT if data is None else len(data)
        self._store(block, result)
        if self._fromhost is not None:
            self._store(self._fromhost, 1)
        return None

    def _store(self, address: int, value: int) -> None:
        self._machine.write_memory(address, value.to_bytes(8, "little", signed=True))
