"""Your cache. See handout.md."""

from amaranth import Const, Module, Value
from standard import design as standard

from coosca.core import DataCache, Replacement
from coosca.core.memory.replacement import Use
from coosca.system import SoC

# TODO: choose the shape.
WAYS = 2
LINE = 16


class MyReplacement(Replacement):
    def victim(self, m: Module, use: Use) -> Value:
        return Const(0)  # TODO: learn from `use`, and choose better.


def design() -> SoC:
    """The standard core with your data cache: `coosca run qsort --design cache.py --profile`."""
    cache = DataCache(size=2048, ways=WAYS, line=LINE, replacement=MyReplacement())
    return standard().with_bricks(cache)
