from coosca.core import UnitBench
from coosca.teach.rigs import student


def alu() -> UnitBench:
    return UnitBench(student("alu", "MyAlu")())
