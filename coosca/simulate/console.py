"""Joins a program's console to bytes in memory, or to this process's own streams."""

import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from coosca.tools import say

_CHUNK = 4096
_REMEMBERED = 8192


class Console:
    """`input` of None is standard input. None of it is given until `marker` is printed, and
    `end` follows it."""

    def __init__(
        self,
        input: bytes | None = b"",
        *,
        echo: bool = False,
        marker: bytes = b"",
        hide_marker: bool = False,
        end: bytes = b"",
    ) -> None:
        self.captured = bytearray()
        self.line_is_open = False
        self.recent = b""
        """The end of what was printed, also when it is not captured."""
        self._echo, self._awaited = echo, marker
        self._hide_marker, self._end, self._doubled = hide_marker, end, b""
        self._stream = _standard_input() if input is None else None
        self._ready = bytearray(input or b"")
        self._offered: bytearray | None = bytearray()  # to a UART that may never be read
        self._is_taken_by_calls = False

    @property
    def echoes(self) -> bool:
        return self._echo

    def end_line(self) -> None:
        """Before coosca's own words, where the program's last line would run into them."""
        if self._echo and self.line_is_open and os.path.sameopenfile(1, 2):
            say("")

    @property
    def live(self) -> bool:
        """Whether more input may yet arrive from outside."""
        return self._stream is not None and not self._awaited

    @property
    def may_give_more(self) -> bool:
        return self.live or bool(self._ready)

    def end_with(self, end: bytes, *, doubling: bytes = b"") -> None:
        """On the UART, `end` follows the input, and each `doubling` in the input is sent twice."""
        self._end, self._doubled = end, doubling

    def write(self, data: bytes) -> None:
        if not data:
            return
        self.recent = self.recent[-_REMEMBERED:] + data
        if self._awaited and self._awaited in self.recent:
            data = data.replace(self._awaited, b"", 1) if self._hide_marker else data
            self._awaited = b""
        self.line_is_open = not data.endswith(b"\n") if data else self.line_is_open
        if self._echo:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        else:
            self.captured += data

    def read(self, wait_seconds: float = 0) -> bytes:
        """What is next for the UART."""
        if self._awaited or self._is_taken_by_calls:
            return b""
        self._receive(wait_seconds)
        data, self._ready = bytes(self._ready), bytearray()
        if data and self._offered is not None:
            # Only a program that reads the UART is offered more than its queue holds.
            self._offered = self._offered + data if len(self._offered) < _REMEMBERED else None
        data = data.replace(self._doubled, 2 * self._doubled)
        if self._stream is None:
            data, self._end = data + self._end, b""
        return data

    def has_input(self) -> bool:
        """For a program that reads by calls to the host. From now on, the UART gets nothing."""
        self._is_taken_by_calls = True
        self._ready[:0], self._offered = self._offered or b"", None
        if not self._ready:
            self._receive(0)
        return bool(self._ready)

    def take(self, size: int) -> bytes:
        """As the system call `read`: waits for some input, and gives nothing at its end."""
        while size and not self.has_input() and self._stream is not None:
            self._receive(None)
        data = bytes(self._ready[:size])
        del self._ready[:size]
        return data

    def _receive(self, wait_seconds: float | None) -> None:
        if self._stream is not None and select.select([self._stream], [], [], wait_seconds)[0]:
            data = b""
            with suppress(OSError):
                data = os.read(self._stream, _CHUNK)
            self._ready += data
            if not data:
                self._stream = None

    @contextmanager
    def attached(self, raw: bool) -> Iterator[None]:
        """With `raw`, a terminal passes on each key unechoed, apart from Ctrl-C."""
        stream = self._stream
        if not raw or stream is None or not os.isatty(stream):
            yield
            return
        import termios

        usual, changed = termios.tcgetattr(stream), termios.tcgetattr(stream)
        changed[3] &= ~(termios.ICANON | termios.ECHO | termios.IEXTEN)
        changed[6][termios.VMIN], changed[6][termios.VTIME] = 1, 0
        changed[6][termios.VSUSP] = changed[6][termios.VQUIT] = b"\0"
        try:
            termios.tcsetattr(stream, termios.TCSANOW, changed)
            yield
        finally:
            termios.tcsetattr(stream, termios.TCSANOW, usual)


def _standard_input() -> int | None:
    try:
        stream = sys.stdin.fileno()
    except (AttributeError, OSError, ValueError):
        return None
    with suppress(OSError):
        if os.tcgetpgrp(stream) != os.getpgrp():
            return None  # A job in the background is suspended if it touches the terminal.
    return stream
