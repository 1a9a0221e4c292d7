from amaranth import Array, Mux, Signal

from coosca.system import Device, Register


class Postbox(Device):
    base = 0x1002_0000
    interrupt_source = 12

    data = Register(0x0, stored=False)
    count = Register(0x4, bits=3, stored=False)
    threshold = Register(0x8, bits=3)
    overflow = Register(0xC, bits=1, stored=False)

    def build(self, m):
        words, head = Array(Signal(32) for _ in range(4)), Signal(2)
        count, threshold = self.count.value, self.threshold.value
        m.d.comb += self.data.value.eq(Mux(count == 0, 0, words[head]))
        with m.If(self.data.read & (count != 0)):
            m.d.sync += [head.eq(head + 1), count.eq(count - 1)]
        with m.If(self.data.written & (count == 4)):
            m.d.sync += self.overflow.value.eq(1)
        with m.Elif(self.data.written):
            m.d.sync += [words[(head + count)[:2]].eq(self.data.write_data), count.eq(count + 1)]
        with m.If(self.overflow.written & self.overflow.write_data):
            m.d.sync += self.overflow.value.eq(0)
        m.d.comb += self.interrupt.eq((threshold != 0) & (count >= threshold))
