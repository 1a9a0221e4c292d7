"""Small logic for telling bit patterns apart. A pattern is a (mask, match) pair."""

from collections.abc import Iterable

from amaranth import Value

from coosca.pipeline import any_of

Pattern = tuple[int, int]


def pattern_of(text: str) -> Pattern:
    """From bits as a `Case` takes them, such as "10- 01"."""
    bits = text.replace(" ", "")
    return int(bits.replace("0", "1").replace("-", "0"), 2), int(bits.replace("-", "0"), 2)


def without(pattern: Pattern, others: Iterable[Pattern]) -> list[Pattern]:
    """Patterns for the words that match `pattern`, and none of `others`."""
    left = [pattern]
    for other_mask, other in others:
        before, left = left, []
        for mask, match in before:
            if (match ^ other) & mask & other_mask:
                left.append((mask, match))
                continue
            # A word escapes by differing in any one bit that only the other pattern looks at.
            for bit in (1 << n for n in range(32) if (other_mask & ~mask) >> n & 1):
                left.append((mask | bit, match | ~other & bit))
                mask, match = mask | bit, match | other & bit
    return left


def separate(ones: Iterable[Pattern], zeros: Iterable[Pattern]) -> list[Pattern]:
    """A few short patterns that match all of `ones` and none of `zeros`."""
    zeros = list(zeros)
    cover: list[Pattern] = []
    for mask, match in sorted(ones):
        if any(mask & wide == wide and match & wide == bits for wide, bits in cover):
            continue
        # Stop looking at each bit in turn, so long as some other bit still tells every zero apart.
        differences = {(match ^ other) & mask & other_mask for other_mask, other in zeros}
        for bit in reversed(range(mask.bit_length())):
            shorter = mask & ~(1 << bit)
            if all(difference & shorter for difference in differences):
                mask = shorter
        cover.append((mask, match & mask))
    return cover


def merge(patterns: Iterable[Pattern]) -> list[Pattern]:
    """Fewer patterns that match exactly the same words."""
    merged = set(patterns)
    for bit in (1 << n for n in range(32)):
        for mask, match in sorted(merged):
            twins = {(mask, match), (mask, match ^ bit)}
            if mask & bit and twins <= merged:
                merged = merged - twins | {(mask & ~bit, match & ~bit)}
    return sorted(merged)


def matches(word: Value, patterns: Iterable[Pattern]) -> Value:
    return any_of(word & mask == match for mask, match in patterns)
