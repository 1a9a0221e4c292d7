"""RAM for a bench."""

from collections import defaultdict


class Memory:
    """Bytes by physical address. Those never written are zero."""

    def __init__(self) -> None:
        self._bytes: defaultdict[int, int] = defaultdict(int)

    def read(self, address: int, count: int) -> bytes:
        return bytes(self._bytes[address + n] for n in range(count))

    def write(self, address: int, data: bytes) -> None:
        self._bytes.update(enumerate(data, address))

    def read_word(self, address: int, count: int = 8) -> int:
        return int.from_bytes(self.read(address, count), "little")

    def write_lanes(self, address: int, word: int, mask: int) -> None:
        for lane in range(mask.bit_length()):
            if mask >> lane & 1:
                self._bytes[address + lane] = word >> 8 * lane & 0xFF
