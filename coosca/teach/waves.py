"""The wave of a failed check: a VCD file, and a page that shows it in a browser."""

import re
from contextlib import suppress
from html import escape
from pathlib import Path
from string import Template

from coosca.errors import CooscaError
from coosca.tools import is_stream, kinds, say, shipped, write_atomically

_PAGE = kinds.Kind(
    "a wave's page", rb'<!doctype html>\s+<meta name="generator" content="coosca wave'
)


def keep_wave(folder: Path, name: str, text: str) -> str:
    """Saves a wave, and gives its page's address, or "". The folder may be somebody else's."""
    vcd, page = _paths(folder, name)
    try:
        for path, content, kind in (vcd, text, kinds.WAVE), (page, _page(vcd.stem, text), _PAGE):
            _require_plain(path)
            write_atomically(path, content, kind)
    except (CooscaError, OSError) as error:
        say(f"No wave was written. {error}")
        return ""
    return page.absolute().as_uri()


def wave_page(folder: Path, name: str) -> str:
    """The address of the page of the check with this name, or "" if it has none."""
    page = _paths(folder, name)[1]
    return page.absolute().as_uri() if page.is_file() and not page.is_symlink() else ""


def remove_wave(folder: Path, name: str) -> None:
    """A wave of older code would only mislead. The student's other files in the folder stay."""
    for path, kind in zip(_paths(folder, name), (kinds.WAVE, _PAGE), strict=True):
        with suppress(CooscaError, OSError):
            _require_plain(path)
            if kind.describes(path):
                path.unlink()
                folder.rmdir()  # This fails unless that was its last file.


def _paths(folder: Path, name: str) -> tuple[Path, Path]:
    stem = re.sub(r"\W+", "_", name).strip("_").lower()
    return folder / f"{stem}.vcd", folder / f"{stem}.html"


def _require_plain(path: Path) -> None:
    if path.parent.is_symlink() or path.is_symlink() or is_stream(path):
        raise CooscaError(f"{path} is reached by a link, or is no plain file.")


def _page(name: str, vcd: str) -> str:
    def read(file: str) -> str:
        return shipped("sim", "wave", file).read_text(encoding="utf-8")

    # A page that is opened from a file cannot import modules, so the two become one.
    script = re.sub(r"^import .*|^export ", "", read("vcd.js") + read("wave.js"), flags=re.M)
    texts = {"title": escape(name.replace("_", " ")), "vcd": escape(vcd, quote=False)}
    return Template(read("page.html")).substitute(texts, style=read("wave.css"), script=script)
