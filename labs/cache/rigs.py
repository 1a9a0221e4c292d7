"""The replacement policy of a 2 KiB cache. The driver in checks.py keeps the tags."""

from amaranth.lib.wiring import In, Out

from coosca.core import DataCache
from coosca.core.memory.replacement import Use
from coosca.errors import DesignError
from coosca.teach.rigs import Rig, student


def policy() -> Rig:
    ways, line = student("cache", "WAYS"), student("cache", "LINE")
    if ways not in (2, 4, 8) or line not in (16, 32, 64, 128):
        raise DesignError("WAYS must be 2, 4 or 8, and LINE 16, 32, 64 or 128.")
    a_way, a_set = range(ways), range(DataCache(size=2048, ways=ways, line=line).sets)
    pins = {"hit": 1, "hit_set": a_set, "hit_way": a_way, "replacing": 1, "miss_set": a_set}
    rig = Rig(**{name: In(shape) for name, shape in pins.items()}, victim=Out(a_way))
    use = Use(**{name: getattr(rig, name) for name in pins})
    rig.m.d.comb += rig.victim.eq(student("cache", "MyReplacement")().victim(rig.m, use))
    return rig
