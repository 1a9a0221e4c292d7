from amaranth import Cat, Mux, Signal
from amaranth.lib.memory import Memory

from coosca.core import Replacement

WAYS = 4
LINE = 32


class MyReplacement(Replacement):
    """Each line has an age of two bits. A new line starts old, and a hit makes it young."""

    def victim(self, m, use):
        m.submodules.ages = ages = Memory(shape=2 * WAYS, depth=1 << len(use.hit_set), init=[])
        read, write = ages.read_port(domain="comb"), ages.write_port()
        index = Mux(use.replacing, use.miss_set, use.hit_set)
        m.d.comb += [read.addr.eq(index), write.addr.eq(index), write.data.eq(read.data)]
        m.d.comb += write.en.eq(use.hit | use.replacing)
        old = [read.data.word_select(way, 2) for way in range(WAYS)]

        choice, oldest = Signal(range(WAYS)), Signal(2)
        for age in range(4):
            for way in reversed(range(WAYS)):
                with m.If(old[way] == age):
                    m.d.comb += [choice.eq(way), oldest.eq(age)]

        filling = Signal()
        with m.If(use.replacing):
            m.d.sync += filling.eq(1)
            m.d.comb += write.data.eq(Cat((age + ~oldest)[:2] for age in old))
        with m.Elif(use.hit):
            m.d.sync += filling.eq(0)
            m.d.comb += write.data.word_select(use.hit_way, 2).eq(Mux(filling, 2, 0))
        return choice
