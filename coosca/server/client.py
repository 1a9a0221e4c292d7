"""Calls to a class server from a command line, and `coosca lab submit`. It needs no extra."""

import json
import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit

from platformdirs import user_config_path

from coosca.errors import CooscaError
from coosca.teach import Lab, Wrong
from coosca.teach.lab import KEPT, lab_of_copy
from coosca.teach.submissions import read_submission
from coosca.tools import digest

ANSWERS = "answers.md"
NOTE = f"{KEPT}/server.json"
"""In a downloaded folder, it says where that came from."""


class Unreachable(CooscaError):
    """There was no answer, and there may be one later."""


class WrongKey(CooscaError):
    pass


@dataclass(frozen=True)
class Server:
    url: str
    key: str = field(repr=False)

    def call(self, path: str, question: object = None) -> bytes:
        if not (self.key.isascii() and self.key.isalnum()):
            raise WrongKey("That is not a key. A key has 40 letters and digits.")
        data = None if question is None else json.dumps(question).encode()
        request = urllib.request.Request(self.url + path, data)
        request.add_header("Content-Type", "application/json")
        request.add_unredirected_header("Authorization", f"Bearer {self.key}")
        try:
            with urllib.request.urlopen(request, timeout=60) as response:
                return bytes(response.read())
        except HTTPError as error:
            kind = Unreachable if error.code >= 500 else CooscaError
            reason = f"{self.url} answers {error.code} {error.reason}. Check the address."
            with suppress(ValueError, KeyError, TypeError):
                reason = str(json.load(error)["error"])
            raise (WrongKey if error.code == 401 else kind)(reason) from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise Unreachable(f"{self.url} does not answer: {cause}.") from None

    def ask(self, path: str, question: object) -> dict[str, Any]:
        try:
            return dict(json.loads(self.call(path, question)))
        except (ValueError, TypeError):
            raise CooscaError(f"{self.url} is not a coosca server. Check the address.") from None


def server_url(text: str) -> str:
    """Any page's address will do, as that is what people have at hand."""
    parts = urlsplit(text.strip())
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise CooscaError(f"{text} is not a server's address, such as https://labs.example.edu.")
    return f"{parts.scheme}://{parts.netloc.lower()}"


def remembered_key(url: str) -> str:
    file = _key_file(url)
    return file.read_text().strip() if file.exists() else ""


def remember_key(server: Server) -> None:
    """For that server alone, so that no folder's note can send it to another."""
    file = _key_file(server.url)
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    file.touch(0o600)
    file.write_text(server.key)


def origin_of(folder: Path) -> tuple[str | None, str | None]:
    """The server that a folder was downloaded from, and the lab's name there."""
    if not (folder / NOTE).exists():
        return None, None
    try:
        note = json.loads((folder / NOTE).read_bytes())
        return server_url(note["server"]), str(note["lab"])
    except (ValueError, KeyError, TypeError, AttributeError):
        raise CooscaError(f"{folder / NOTE} is damaged. Delete it, and give --server.") from None


def submit(folder: Path, server: Server, name: str | None = None) -> dict[str, Any]:
    """Hands in a copy of a lab, and gives the receipt. `name` is the lab's on the server."""
    lab = lab_of_copy(folder)
    files, notes = read_work(folder, lab, also=[ANSWERS])
    path = f"/api/labs/{quote(name or lab.name, safe='')}/submissions"
    return server.ask(path, {"files": files}) | {"notes": notes}


def read_work(path: Path, lab: Lab, *, also: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The sources in a folder or zip, with any of the files `also`, and notes on the choice."""
    found = read_submission(path, lab)
    files, notes = dict(found.files), list(found.notes)
    if others := tuple(name for name in also if name not in files and name not in lab.accepted):
        with suppress(Wrong):  # It has none of them.
            extra = read_submission(path, replace(lab, files=others))
            files |= {name: extra.files[name] for name in others if name in extra.files}
            notes += extra.notes
    return {name: content.decode() for name, content in files.items()}, [*dict.fromkeys(notes)]


def _key_file(url: str) -> Path:
    return user_config_path("coosca") / "keys" / digest(url)
