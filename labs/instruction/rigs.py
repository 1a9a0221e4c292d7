from coosca.core import UnitBench
from coosca.teach.rigs import custom_unit, student


def unit() -> UnitBench:
    return custom_unit(student("unit", "MyUnit")())
