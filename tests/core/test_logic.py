import random

from coosca.core.decode import logic


def matching(patterns, bits=8):
    return {w for w in range(1 << bits) for mask, match in patterns if w & mask == match}


def test_separate_covers_every_one_and_no_zero():
    rng = random.Random(1)
    for _ in range(50):
        words = rng.sample(range(256), 60)
        ones, zeros = words[:20], words[20:]
        cover = logic.separate([(0xFF, w) for w in ones], [(0xFF, w) for w in zeros])
        assert matching(cover) >= set(ones)
        assert not matching(cover) & set(zeros)


def test_separate_needs_only_the_bit_that_differs():
    assert logic.separate([(0xFF, 0x13), (0xFF, 0x17)], [(0xFF, 0x33)]) == [(0x20, 0)]


def test_merge_matches_exactly_the_same_words():
    rng = random.Random(2)
    for _ in range(50):
        words = set(rng.sample(range(256), rng.randrange(1, 256)))
        assert matching(logic.merge((0xFF, w) for w in words)) == words
    assert logic.merge((0xFF, w) for w in range(0x40, 0x60)) == [(0xE0, 0x40)]


def test_without_leaves_exactly_the_other_words():
    rng = random.Random(3)
    for _ in range(200):
        masks = [rng.getrandbits(8) & rng.getrandbits(8) for _ in range(5)]
        pattern, *others = [(mask, rng.getrandbits(8) & mask) for mask in masks]
        assert matching(logic.without(pattern, others)) == matching([pattern]) - matching(others)
    assert logic.pattern_of("10- 01") == (0b11011, 0b10001)
