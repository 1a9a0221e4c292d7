"""Which packages an installation takes, and in which order."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches

from coosca.debian.packages import ARCHITECTURE, Catalogue, Choice, Package, Relation
from coosca.errors import CooscaError

_MOST_NAMED = 12


def find(name: str, archive: Catalogue) -> Package:
    """The package that a user means by `name`."""
    found = archive.meeting((Relation(name),))
    if found and (found[0].name == name or len(found) == 1):
        return found[0]
    if found:
        names = sorted(package.name for package in found)
        listed = ", ".join(names[:_MOST_NAMED]) + (" and more" if names[_MOST_NAMED:] else "")
        raise CooscaError(f"Several of Debian's packages provide {name}: {listed}. Name one.")
    nearest = get_close_matches(name.lower(), archive.packages, n=1, cutoff=0.8)
    raise CooscaError(
        f"Debian 13 has no package {name} for {ARCHITECTURE} in its main archive."
        + (f" Did you mean {nearest[0]}?" if nearest else "")
    )


def resolve(
    wanted: Sequence[Package], archive: Catalogue, installed: Iterable[Package] = ()
) -> list[Package]:
    """`wanted` with all that it needs and `installed` lacks, each after what it needs.

    A package that is installed is upgraded only where another's version demands it.
    """
    system, new = Catalogue(installed), Catalogue()

    def take(package: Package) -> None:
        system.add(package)
        new.add(package)

    def meet(package: Package, choice: Choice) -> None:
        newer = archive.packages.get(package.name)
        if newer and newer.version != package.version and package.name not in new.packages:
            take(newer)
        elif answers := [p for p in archive.meeting(choice) if p.name not in new.packages]:
            take(answers[0])
        else:
            raise CooscaError(
                f"The package {package.name} cannot be installed. It needs "
                f"{' or '.join(map(str, choice))}, which Debian 13 lacks on {ARCHITECTURE}."
            )

    for package in wanted:
        take(package)
    # Needs with one answer go first, as such an answer may settle a choice elsewhere.
    while unmet := list(_unmet_needs(system)):
        forced = [(package, choice) for package, choice in unmet if not archive.meeting(choice)[1:]]
        for package, choice in forced or unmet[:1]:
            if system.packages[package.name] is package and not system.meeting(choice):
                meet(package, choice)
    return _needs_first(new)


def in_rounds(packages: Sequence[Package]) -> list[list[Package]]:
    """Cuts an installation where a package needs an earlier one to be set up already."""
    rounds = [Catalogue()]
    for package in packages:
        if any(rounds[-1].meeting(choice) for choice in package.needs_first):
            rounds.append(Catalogue())
        rounds[-1].add(package)
    return [list(each.packages.values()) for each in rounds]


def _unmet_needs(system: Catalogue) -> Iterator[tuple[Package, Choice]]:
    for package in system.packages.values():
        yield from ((package, choice) for choice in package.needs if not system.meeting(choice))


def _needs_first(chosen: Catalogue) -> list[Package]:
    """Packages may need each other in a circle, which is cut where it is first met."""
    ordered: list[Package] = []
    seen: set[str] = set()

    def visit(package: Package) -> None:
        if package.name not in seen:
            seen.add(package.name)
            for choice in package.needs:
                for needed in chosen.meeting(choice)[:1]:
                    visit(needed)
            ordered.append(package)

    for package in chosen.packages.values():
        visit(package)
    return ordered
