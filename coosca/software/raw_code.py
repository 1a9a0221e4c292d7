"""Raw machine code has no header to check, but the files that are mistaken for it do."""

import re
from pathlib import Path

from coosca.errors import CooscaError

_UNPACK = "Unpack it first."
_FOR_RISCV = "Build one for RISC-V."
_PLAIN_IMAGE = "Give the plain Image that it was made from."
_OTHER_FILES = (  # where the mark lies, the mark, what the file is, and the mend
    (0, b"\x1f\x8b\x08", "packed with gzip", _UNPACK),
    (0, b"\xfd7zXZ\0", "packed with xz", _UNPACK),
    (0, b"\x28\xb5\x2f\xfd", "packed with zstd", _UNPACK),
    (0, b"\x02\x21\x4c\x18", "packed with lz4", _UNPACK),
    (4, b"1AY&SY", "packed with bzip2", _UNPACK),
    (0, b"PK\x03\x04", "a zip archive", _UNPACK),
    (257, b"ustar", "a tar archive", _UNPACK),
    (0, b"07070", "a cpio archive", "Give it as --initramfs."),
    (0, b"\x27\x05\x19\x56", "a uImage, for U-Boot", _PLAIN_IMAGE),
    (0, b"\xd0\x0d\xfe\xed", "a device tree or a FIT image", _PLAIN_IMAGE),
    (0, b"MZ\0\0zimg", "a packed EFI program", _PLAIN_IMAGE),
    (0x202, b"HdrS", "an x86 kernel", _FOR_RISCV),
    (0x38, b"ARM\x64", "an Arm kernel", _FOR_RISCV),
)
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def check_is_code(content: bytes, path: Path) -> None:
    """Firmware would pass the traps of such a file back to it for ever."""
    for offset, mark, kind, mend in _OTHER_FILES:
        if content.startswith(mark, offset):
            raise CooscaError(f"{path} is {kind}, not RISC-V code. {mend}")
    if _is_text(content):
        raise CooscaError(f"{path} is text, not RISC-V code. Name the file that your build made.")


def _is_text(content: bytes) -> bool:
    if _NOT_TEXT.search(content):
        return False
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True
