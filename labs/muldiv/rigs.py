from coosca.core import UnitBench
from coosca.teach.rigs import student


def multiplier() -> UnitBench:
    return UnitBench(student("multiplier", "MyMultiplier")())


def divider() -> UnitBench:
    return UnitBench(student("divider", "MyDivider")())
