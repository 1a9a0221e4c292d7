"""The packets of GDB's remote serial protocol, over a socket on this computer alone."""

import select
import socket

from coosca.errors import CooscaError
from coosca.tools import say

LARGEST_PACKET = 0x4000
_CTRL_C = b"\x03"


class Link:
    def __init__(self, port: int) -> None:
        """Waits for GDB. Port 0 takes any free one."""
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise CooscaError(
                f"Cannot wait for GDB on port {port}: {error.strerror}. Choose another port."
            ) from error
        with listener:
            say(f"Waiting for GDB: target remote 127.0.0.1:{listener.getsockname()[1]}")
            self._socket = listener.accept()[0]
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._unread = b""
        self.is_open = True

    def close(self) -> None:
        self._socket.close()

    def receive(self) -> str | None:
        """The next packet, or None once GDB has gone."""
        while self.is_open:
            body, mark, rest = self._unread.partition(b"$")[2].partition(b"#")
            if not mark or len(rest) < 2:
                self._fill()
                continue
            self._unread = rest[2:]
            whole = rest[:2].lower() == _checksum(body)
            self._send(b"+" if whole else b"-")
            if whole:
                return body.decode("latin-1")
        return None

    def reply(self, text: str) -> None:
        body = text.encode("latin-1")
        self._send(b"$" + body + b"#" + _checksum(body))

    def interrupted(self) -> bool:
        """Whether GDB has sent Ctrl-C, or gone, while the program runs."""
        if select.select([self._socket], [], [], 0)[0]:
            self._fill()
        found = _CTRL_C in self._unread
        self._unread = self._unread.replace(_CTRL_C, b"")
        return found or not self.is_open

    def _fill(self) -> None:
        try:
            data = self._socket.recv(LARGEST_PACKET)
        except OSError:
            data = b""
        self._unread = (self._unread + data)[-4 * LARGEST_PACKET :]
        self.is_open = bool(data)

    def _send(self, data: bytes) -> None:
        try:
            self._socket.sendall(data)
        except OSError:
            self.is_open = False


def _checksum(body: bytes) -> bytes:
    return b"%02x" % (sum(body) % 256)
