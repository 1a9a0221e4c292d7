"""A lab is a folder: lab.toml, handout.md, skeleton/, checks.py, and perhaps more."""

import builtins
import json
import os
import re
import runpy
import shutil
import tomllib
import traceback
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from types import ModuleType
from typing import Any

from coosca.errors import CooscaError, suggest
from coosca.sandbox import Limits
from coosca.teach.checks import Check, Wrong
from coosca.teach.languages import LANGUAGES, has_verilog, is_verilog, spellings
from coosca.tools import decode, shipped

FORMAT = 1
HIDDEN = "hidden"
"""The lab's subfolder that students never get."""
KEPT = ".coosca-lab"
"""The subfolder of a student's copy that says which lab it is."""
PUBLIC_FILES = ("lab.toml", "handout.md", "checks.py", "rigs.py")
SKELETONS = ("skeleton", "skeleton-verilog")
_KEYS: dict[str, type] = {
    "format": int,
    "name": str,
    "title": str,
    "number": int,
    "files": list,
    "verilog": list,
    "follows": str,
    "withhold": list,
    "withhold_members_of": list,
    "limits": dict,
}


@dataclass(frozen=True)
class Lab:
    folder: Path
    name: str
    title: str
    files: tuple[str, ...]
    """What a student hands in."""
    number: int = 0
    withhold: tuple[str, ...] = ()
    withhold_members_of: tuple[str, ...] = ()
    limits: Limits = Limits()  # noqa: RUF009
    verilog: tuple[str, ...] = ()
    """What a student may hand in instead of the .py file of the same name."""
    follows: str = ""
    """The name of a lab whose files the student goes on with, in place of the skeleton's."""

    @classmethod
    def read(cls, folder: Path) -> "Lab":
        settings = _read_settings(folder / "lab.toml")
        for part in ("handout.md", "checks.py", "skeleton"):
            if not (folder / part).exists():
                raise CooscaError(f"The lab {folder} has no {part}. See docs/writing-labs.md.")
        lists = {key: tuple(value) for key, value in settings.items() if isinstance(value, list)}
        limits = Limits(**settings.pop("limits", {}))
        settings.setdefault("name", folder.resolve().name)
        settings.update(lists, limits=limits)
        return cls(folder.resolve(), **settings)

    @property
    def accepted(self) -> tuple[str, ...]:
        """Every name under which a file may be handed in."""
        return tuple(each for name in self.files for each in self.forms_of(name))

    @property
    def twins(self) -> tuple[str, ...]:
        """The accepted names of the files that may be in either language."""
        stems = {Path(name).stem for name in self.verilog}
        either = (name for name in self.files if name.removesuffix(".py") in stems)
        return tuple(each for name in either for each in self.forms_of(name))

    def forms_of(self, name: str) -> list[str]:
        """One of `files`, and what may stand in for it."""
        others = [each for each in self.verilog if f"{Path(each).stem}.py" == name]
        return [each for form in (name, *others) for each in spellings(form)]

    def files_in(self, language: str | None) -> tuple[str, ...]:
        others = {f"{Path(name).stem}.py": name for name in self.verilog if language == "verilog"}
        return tuple(others.get(name, name) for name in self.files)

    def language_of(self, names: Collection[str]) -> str | None:
        """The one that a student with these files chose, if the lab has a choice."""
        if not self.verilog:
            return None
        return "verilog" if has_verilog(set(names) & set(self.twins)) else "amaranth"

    def skeleton(self, language: str | None = None) -> dict[str, Path]:
        """The files and folders that a student starts from, by name."""
        own = "verilog" if has_verilog(self.files) else "amaranth"
        if language not in (None, *(LANGUAGES if self.verilog else [own])):
            raise CooscaError(f"The lab {self.name} cannot be done in {language}.")
        is_other = language == "verilog" and bool(self.verilog)
        paths = [
            path for name in SKELETONS[: 1 + is_other] for path in self.folder.glob(f"{name}/*")
        ]
        unwanted = {"__pycache__", *self.files} - set(self.files_in(language))
        return {path.name: path for path in sorted(paths) if path.name not in unwanted}

    @property
    def skeleton_files(self) -> list[Path]:
        """Those of both languages."""
        paths = (path for name in SKELETONS for path in self.folder.glob(f"{name}/**/*"))
        return sorted(path for path in paths if path.is_file() and path.suffix != ".pyc")

    def checks(self, *, hidden: bool) -> list[tuple[Check, bool]]:
        """Each check, and whether it is a hidden one."""
        public = self._run(self.folder / "checks.py")
        shown = _checks_in(public)
        found = [(check, False) for check in shown]
        if hidden and (file := self.folder / HIDDEN / "checks.py").is_file():
            more = _checks_in(self._run(file, _importing_checks(public)), besides=shown)
            found += [(check, True) for check in more]
        names = [check.name for check, _ in found]
        if twice := [name for name in names if names.count(name) > 1]:
            raise CooscaError(f"The lab {self.name} has two checks called {twice[0]!r}.")
        return found

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Tells a teacher which line of the lab's own code raised an exception."""
        try:
            yield
        except Wrong:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if Path(frame.filename).is_relative_to(self.folder)]
            if isinstance(error, CooscaError) or not (own or isinstance(error, SyntaxError)):
                raise
            lines = [*traceback.format_list(own), *traceback.format_exception_only(error)]
            text = "".join(lines).rstrip()
            raise CooscaError(f"The checks of the lab {self.name} are faulty:\n{text}") from error

    def _run(self, file: Path, given: dict[str, Any] | None = None) -> dict[str, Any]:
        with self.locating_errors():
            return runpy.run_path(str(file), given, run_name="lab_checks")


def _checks_in(names: dict[str, Any], besides: Sequence[Check] = ()) -> list[Check]:
    if checks := [
        item for item in names.values() if isinstance(item, Check) and item not in besides
    ]:
        return checks
    file = names["__file__"]
    raise CooscaError(f'{file} has no checks. Mark a function @check("name", points=10).')


def _importing_checks(public: dict[str, Any]) -> dict[str, Any]:
    """Names that make `import checks` give this lab's, in one file only. `sys.modules` would not
    do, since a server marks several labs at once."""
    module = ModuleType(public["__name__"])
    vars(module).update(public)

    def load(name: str, *more: Any, **named: Any) -> ModuleType:
        return module if name == "checks" else __import__(name, *more, **named)

    return {"__builtins__": vars(builtins) | {"__import__": load}}


def shipped_labs() -> list[Lab]:
    """The labs that come with coosca, in the order of the course."""
    labs = [Lab.read(file.parent) for file in shipped("labs").glob("*/lab.toml")]
    return sorted(labs, key=lambda lab: lab.number)


def find_lab(name_or_folder: str | os.PathLike) -> Lab:
    """A shipped lab by its name or number, or a teacher's own folder."""
    text = os.fspath(name_or_folder)
    if Path(text, "lab.toml").is_file():
        return Lab.read(Path(text))
    labs = shipped_labs()
    for lab in labs:
        if re.sub(r"^0+\B", "", text.lower().replace("-", "_")) in (lab.name, str(lab.number)):
            return lab
    if Path(text).is_dir():
        raise CooscaError(f"{text} is not a lab, as it has no lab.toml. See `coosca lab list`.")
    raise CooscaError(f"There is no lab {text}. {suggest(text, [lab.name for lab in labs])}")


def start_lab(lab: Lab, folder: Path, language: str | None = None) -> dict[str, Path | None]:
    """Makes a student's copy. Files to hand in that the skeleton lacks, and those of the lab that
    it follows, come from the copies beside this one. Gives where each was found. `language` is
    "amaranth" or "verilog", for a lab that takes either."""
    from coosca.teach.earlier import from_any_lab, from_lab_before

    if folder.exists() and not folder.is_dir():
        raise CooscaError(f"{folder} is a file. Name a folder for the lab.")
    earlier: dict[str, Path | None] = dict(from_lab_before(lab, folder, language))
    language = language or lab.language_of(earlier)
    sources = {"handout.md": lab.folder / "handout.md", **lab.skeleton(language)}
    for name, wanted in zip(lab.files, lab.files_in(language), strict=True):
        if earlier.keys() & lab.forms_of(name):
            sources.pop(wanted, None)
        elif wanted not in sources:
            found = from_any_lab(folder, lab.forms_of(name))
            earlier |= found or dict.fromkeys([wanted])
    sources = {name: path for name, path in earlier.items() if path} | sources
    if taken := [name for name in [*sources, KEPT] if os.path.lexists(folder / name)]:
        raise CooscaError(
            f"{folder} already has {', '.join(sorted(taken))}, and nothing was changed. "
            "Name a new folder for a fresh copy."
        )
    (folder / KEPT).mkdir(parents=True)
    for name, source in sources.items():
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, folder / name)
    is_shipped = lab.folder.parent == shipped("labs").resolve()
    if not is_shipped:
        _copy_public_part(lab, folder / KEPT / lab.name)
    note = {"format": FORMAT, "lab": lab.name, "shipped": is_shipped}
    (folder / KEPT / "copy.json").write_text(json.dumps(note) + "\n", encoding="utf-8")
    return earlier


def lab_of_copy(folder: Path) -> Lab:
    """The lab that `start_lab` put in `folder`."""
    try:
        note = json.loads(decode((folder / KEPT / "copy.json").read_bytes()))
        version, name, is_shipped = note["format"], note["lab"], note["shipped"]
    except (OSError, ValueError, KeyError, TypeError):
        raise CooscaError(
            f"{folder} is not a copy of a lab. Make one with `coosca lab start NAME DIR`, "
            "or say which lab it is with --lab NAME."
        ) from None
    if version != FORMAT:
        raise CooscaError(f"{folder} is in format {version}, but this coosca reads {FORMAT}.")
    # Whoever made the folder must not be able to name checks that lie anywhere else.
    parent = shipped("labs").resolve() if is_shipped else folder.resolve() / KEPT
    if not isinstance(name, str) or (parent / name).resolve().parent != parent:
        raise CooscaError(f"{folder / KEPT} is damaged. Say which lab it is with --lab NAME.")
    return Lab.read(parent / name)


def _copy_public_part(lab: Lab, target: Path) -> None:
    """By name, so that a solution or notes lying in the teacher's folder stay there."""
    no_caches = shutil.ignore_patterns("__pycache__")
    for name in SKELETONS:
        if (lab.folder / name).is_dir():
            shutil.copytree(lab.folder / name, target / name, ignore=no_caches)
    for name in PUBLIC_FILES:
        if (lab.folder / name).is_file():
            shutil.copyfile(lab.folder / name, target / name)


def _read_settings(file: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(decode(file.read_bytes()))
    except OSError as error:
        raise CooscaError(f"Cannot read {file}: {error.strerror}.") from None
    except ValueError as error:
        raise CooscaError(f"{file} is not TOML: {error}") from None
    if settings.pop("format", None) != FORMAT:
        raise CooscaError(f"{file} must have `format = {FORMAT}`, which this coosca reads.")
    for key, value in settings.items():
        if key not in _KEYS:
            raise CooscaError(f"{file} has the unknown key {key}. {suggest(key, _KEYS)}")
        texts = not isinstance(value, list) or all(isinstance(item, str) for item in value)
        if not isinstance(value, _KEYS[key]) or not texts:
            kind = {int: "a number", str: "text", list: "a list of names", dict: "a table"}
            raise CooscaError(f"In {file}, {key} must be {kind[_KEYS[key]]}.")
    if not settings.get("title") or not settings.get("files"):
        raise CooscaError(f"{file} needs a title, and the files that students hand in.")
    for name in settings.get("verilog", ()):
        if not is_verilog(name) or f"{Path(name).stem}.py" not in settings["files"]:
            raise CooscaError(
                f"In {file}, verilog has {name!r}. Each must be a .v or .sv file that stands in "
                "for a .py file of the same name in `files`."
            )
    for name in [*settings["files"], *settings.get("verilog", ()), settings.get("name", "lab")]:
        if Path(name).name != name or name in ("", ".."):
            raise CooscaError(f"In {file}, {name!r} must be a plain name, with no folder.")
    known = [field.name for field in fields(Limits)]
    for key, value in settings.get("limits", {}).items():
        if key not in known:
            raise CooscaError(f"{file} has the unknown limit {key}. {suggest(key, known)}")
        if not isinstance(value, int) or value < 1:
            raise CooscaError(f"In {file}, the limit {key} must be a whole number above 0.")
    return settings
