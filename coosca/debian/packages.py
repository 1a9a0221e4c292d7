"""What Debian's lists say of a package (Debian Policy, chapters 5 and 7)."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

ARCHITECTURE = "riscv64"
_RELATION = re.compile(
    rf"\s*([^\s(]+?)(?::any|:native|:{ARCHITECTURE})?\s*(?:\(\s*([<=>]+)\s*([^\s)]+)\s*\))?\s*"
)
_ORDERS = {"<<": (-1,), "<=": (-1, 0), "=": (0,), ">=": (0, 1), ">>": (1,)}


def field(paragraph: str, name: str) -> str:
    """The value of a field, with the lines that continue it, or nothing."""
    start = f"\n{paragraph}".find(f"\n{name}:")
    if start < 0:
        return ""
    return re.split(r"\n(?![ \t])", paragraph[start + len(name) + 1 :], maxsplit=1)[0].strip()


def compare_versions(one: str, other: str) -> int:
    """-1, 0 or 1, as `one` is older than `other`, the same or newer (Policy, 5.6.12)."""
    for ours, theirs in zip(_parts(one), _parts(other), strict=True):
        for a, b in zip_longest(_runs(ours), _runs(theirs), fillvalue=([0], 0)):
            if a != b:
                return -1 if a < b else 1
    return 0


def _parts(version: str) -> tuple[str, str, str]:
    epoch, _, rest = version.partition(":") if ":" in version else ("0", "", version)
    upstream, _, revision = rest.rpartition("-") if "-" in rest else (rest, "", "0")
    return epoch, upstream, revision


def _runs(part: str) -> Iterator[tuple[list[int], int]]:
    """A tilde sorts before the end of the text, then come letters, and then the other signs."""
    for text, number in re.findall(r"(\D*)(\d*)", part):
        ranks = [-1 if c == "~" else ord(c) + (0 if c.isalpha() else 256) for c in text]
        yield [*ranks, 0], int(number or 0)


@dataclass(frozen=True)
class Relation:
    """A name, perhaps with a bound on its version, as in `libc6 (>= 2.38)`."""

    name: str
    operator: str | None = None
    version: str | None = None

    def allows(self, version: str | None) -> bool:
        if not (self.operator and self.version):
            return True
        return (
            version is not None
            and compare_versions(version, self.version) in _ORDERS[self.operator]
        )

    def __str__(self) -> str:
        return self.name + (f" ({self.operator} {self.version})" if self.operator else "")


Choice = tuple[Relation, ...]
"""Any one of these will do."""


class Package:
    """One paragraph of an archive's index, or of dpkg's list of what is installed."""

    def __init__(self, paragraph: str) -> None:
        self._paragraph = paragraph
        self.name, self.version = self["Package"], self["Version"]

    def __getitem__(self, name: str) -> str:
        return field(self._paragraph, name)

    @cached_property
    def provides(self) -> dict[str, str | None]:
        """The version under each name that it answers to."""
        others = {each.name: each.version for (each,) in self._relations("Provides")}
        return others | {self.name: self.version}

    @cached_property
    def needs_first(self) -> list[Choice]:
        """What must be set up before it is even unpacked."""
        return self._relations("Pre-Depends")

    @cached_property
    def needs(self) -> list[Choice]:
        return self.needs_first + self._relations("Depends")

    def _relations(self, name: str) -> list[Choice]:
        return [
            tuple(Relation(*m.groups()) for m in map(_RELATION.fullmatch, choice.split("|")) if m)
            for choice in self[name].split(",")
            if choice.strip()
        ]

    def __repr__(self) -> str:
        return f"{self.name} {self.version}"


class Catalogue:
    """Packages by name, in the newest version of each."""

    def __init__(self, packages: Iterable[Package] = ()) -> None:
        self.packages: dict[str, Package] = {}
        self._providers: dict[str, list[Package]] = defaultdict(list)
        for package in packages:
            old = self.packages.get(package.name)
            if not old or compare_versions(package.version, old.version) > 0:
                self.add(package)

    def add(self, package: Package) -> None:
        """It takes the place of any other version."""
        self.packages[package.name] = package
        for name in package.provides:
            self._providers[name].append(package)

    def meeting(self, choice: Choice) -> list[Package]:
        """Those that will do, in the order of the choice, and real names before provided ones."""
        return [
            package
            for relation in choice
            for package in sorted(
                self._providers[relation.name], key=lambda p: p.name != relation.name
            )
            if self.packages[package.name] is package
            and relation.allows(package.provides[relation.name])
        ]


def read_packages(text: str) -> list[Package]:
    return [Package(paragraph) for paragraph in text.split("\n\n") if paragraph.strip()]
