"""Chooses floating-point registers, and remembers which format each one probably holds.

A double that is read as a single is a NaN, so with no care nearly every result would be one.
"""

from collections import deque
from random import Random

from coosca.verify.random.float_values import DOUBLE, SINGLE, Format

SHORT_FLOATS = range(8, 16)
"""Those that every compressed load and store can name."""


class FloatRegisters:
    def __init__(self, seed: str, flen: int, dependence: float) -> None:
        self._random, self._dependence = Random(seed), dependence
        self.formats = [form for form in (SINGLE, DOUBLE) if form.width <= flen]
        self.holds = [self._random.choice(self.formats) for _ in range(32 if flen else 0)]
        # f0 is a real register, unlike x0.
        self._busy = [0, *self._random.sample(SHORT_FLOATS, 3), *self._random.sample(range(32), 4)]
        self._recent: deque[int] = deque(maxlen=4)

    def source(self, form: Format) -> int:
        """A register to read: most often one that has just been written."""
        chance = self._random.random
        for among, odds in ((self._recent, self._dependence), (self._busy, 0.6), (range(32), 0.9)):
            fitting = [register for register in among if self.holds[register] is form]
            if fitting and chance() < odds:
                return self._random.choice(fitting)
        return self._random.randrange(32)

    def target(self, form: Format, *besides: int, short: bool = False) -> int:
        among = SHORT_FLOATS if short else self._busy if self._random.random() < 0.8 else range(32)
        register = self._random.choice([each for each in among if each not in besides])
        self.holds[register] = form
        self._recent.append(register)
        return register
