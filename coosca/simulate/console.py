"""Joins a program's console to bytes in memory, or to this process's own streams."""

import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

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
        self._hide_marker, self._end = hide_marker, end
        self._stream = _standard_input() if input is None else None
        self._ready = (input or b"") + end if self._stream is None else b""

    @property
    def live(self) -> bool:
        """Whether more input may yet arrive from outside."""
        return self._stream is not None and not self._awaited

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
        if self._awaited:
            return b""
        data, self._ready = self._ready, b""
        if self._stream is not None and select.select([self._stream], [], [], wait_seconds)[0]:
            with suppress(OSError):
                data = os.read(self._stream, _CHUNK)
            if not data:
                self._stream, data = None, self._end
        return data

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
