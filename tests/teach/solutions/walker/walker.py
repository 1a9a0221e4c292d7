from amaranth import Signal

from coosca.core import Walker
from coosca.core.privileged.page_table import ENTRY


class MyWalker(Walker):
    def walk(self, m, start, page, bus):
        done, depth, where, pte = Signal(), Signal(2), Signal(56), Signal(ENTRY)
        out, bits = self.result, pte.flags
        m.d.comb += [bus.size.eq(3), bus.mask.eq(0xFF), bus.address.eq(where)]
        low = Signal(18)
        m.d.comb += low.eq(0x3FFFF >> 9 * depth)

        def end(*statements):
            m.d.comb += [done.eq(1), *statements]
            m.next = "idle"

        with m.FSM():
            with m.State("idle"), m.If(start):
                m.d.sync += [depth.eq(0), where.eq(self.root << 12 | page[18:] << 3)]
                m.next = "read"
            with m.State("read"):
                with m.If(where[32:].any() | ~self.readable(m, where[:33])):
                    end(out.access_fault.eq(1))
                with m.Else():
                    m.d.comb += bus.valid.eq(1)
                    with m.If(bus.ready):
                        m.next = "answer"
            with m.State("answer"), m.If(bus.done):
                m.d.sync += pte.eq(bus.read_data)
                m.next = "decide"
                with m.If(bus.error):
                    end(out.access_fault.eq(1))
            with m.State("decide"):
                with m.If(~bits.v | (bits.w & ~bits.r) | (pte.reserved != 0)):
                    end(out.page_fault.eq(1))
                with m.Elif(bits.r | bits.x):
                    end(out.page_fault.eq((pte.ppn & low) != 0), out.flags.eq(bits))
                    m.d.comb += out.frame.eq(pte.ppn[:20] | page & low | pte.ppn[20:].any() << 20)
                    m.d.comb += out.entry_address.eq(where)
                with m.Elif((depth == 2) | bits.a | bits.d | bits.u):
                    end(out.page_fault.eq(1))
                with m.Else():
                    index = page.word_select(~depth[0], 9)
                    m.d.sync += [depth.eq(depth + 1), where.eq(pte.ppn << 12 | index << 3)]
                    m.next = "read"
        return done
