from standard import design as standard

from coosca.core import MemoryAccess, UnitBench
from coosca.system import SoC
from coosca.teach.lab_bricks import lab_brick


def alu() -> UnitBench:
    return UnitBench(lab_brick("alu")())


def core() -> SoC:
    # Paging and protection are far from this lab's bricks, and double the time to build the core.
    soc = standard(supervisor=False, sv39=False, pmp_entries=0)
    return soc.with_bricks(lab_brick("alu")(late=MemoryAccess))
