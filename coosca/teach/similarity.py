"""Which of a class's submissions are alike, whatever their names, comments and layout.

A file becomes a row of tokens, and each run of a few tokens is a fingerprint. Those that the
skeleton has, or that many students have, say nothing about copying and are left out. So each
fingerprint joins only a few submissions, and no pair without one in common is ever compared.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from coosca.sandbox import Limits, Sandbox
from coosca.teach.lab import Lab
from coosca.teach.submissions import clean_source

Files = Mapping[str, str]
_Prints = dict[int, list[tuple[str, int, int]]]
"""Where each fingerprint is: the file, and the first and last line."""

MOST_PAIRS, LEAST_PERCENT = 200, 50
_RUN, _FEWEST_SHARED = 12, 20
_FEWEST_COMMON, _MOST_COMMON = 6, 50
_LEXERS = {"py": "python", "c": "c", "h": "c", "s": "gas", "inc": "gas"}
_LEXERS |= dict.fromkeys(("v", "sv", "vh", "svh"), "systemverilog")


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    percent: int
    """Of the fingerprints of the one that has fewer."""
    first_lines: dict[str, list[int]]
    second_lines: dict[str, list[int]]


def similar_pairs(lab: Lab, work: Mapping[str, Files], sandbox: Sandbox) -> list[Pair]:
    """`work` has each submission's files, by any name for it. The most alike come first."""
    skeleton = {str(path): clean_source(path.read_bytes()).decode() for path in lab.skeleton_files}
    # Nothing of the students' runs, but an odd file can keep a lexer busy.
    sandbox = replace(sandbox, limits=Limits(seconds=600, memory_mib=4096))
    found = sandbox.call(partial(_plain_pairs, work, skeleton), doing="Comparing the submissions")
    return [Pair(**pair) for pair in found]


def compare(work: Mapping[str, Files], skeleton: Files) -> list[Pair]:
    given = _fingerprints(skeleton).keys()
    prints = {name: _fingerprints(files) for name, files in work.items()}
    holders = defaultdict(list)
    for name, own in prints.items():
        for each in own.keys() - given:
            holders[each].append(name)
    most = min(max(len(work) // 5, _FEWEST_COMMON), _MOST_COMMON)
    telling = {each for each, names in holders.items() if len(names) <= most}
    rare = {name: own.keys() & telling for name, own in prints.items()}

    def scores() -> Iterator[tuple[int, int, str, str]]:
        for name, own in rare.items():
            for other, count in Counter(n for each in own for n in holders[each]).items():
                percent = 100 * count // min(len(own), len(rare[other]))
                if name < other and count >= _FEWEST_SHARED and percent >= LEAST_PERCENT:
                    yield percent, count, name, other

    pairs = []
    for percent, _, first, second in heapq.nlargest(MOST_PAIRS, scores()):
        shared = rare[first] & rare[second]
        lines = _lines(prints[first], shared), _lines(prints[second], shared)
        pairs.append(Pair(first, second, percent, *lines))
    return pairs


def _plain_pairs(work: Mapping[str, Files], skeleton: Files) -> list[dict[str, Any]]:
    return [asdict(pair) for pair in compare(work, skeleton)]


def _lines(prints: _Prints, shared: set[int]) -> dict[str, list[int]]:
    lines = defaultdict[str, set[int]](set)
    for each in shared:
        for file, first, last in prints[each]:
            lines[file].update(range(first, last + 1))
    return {file: sorted(numbers) for file, numbers in lines.items()}


def _fingerprints(files: Files) -> _Prints:
    prints: _Prints = {}
    for name, text in files.items():
        tokens = list(_tokens(name, text))
        words = [word for word, _ in tokens]
        for at in range(len(tokens) - _RUN + 1):
            place = name, tokens[at][1], tokens[at + _RUN - 1][1]
            prints.setdefault(hash(tuple(words[at : at + _RUN])), []).append(place)
    return prints


def _tokens(name: str, text: str) -> Iterator[tuple[str, int]]:
    """Each with its line. A name counts only after a dot, where the student did not choose it."""
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, Name, String

    if not (language := _LEXERS.get(name.rpartition(".")[2].lower())):
        return
    line, before = 1, ""
    for kind, word in get_lexer_by_name(language, stripnl=False).get_tokens(text):
        if word.strip() and kind not in Comment and kind not in String:
            is_mnemonic = language == "gas" and kind in Name.Function
            yield ("name" if kind in Name and before != "." and not is_mnemonic else word), line
            before = word
        line += word.count("\n")
