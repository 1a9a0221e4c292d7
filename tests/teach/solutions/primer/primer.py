from amaranth import Cat, Module, Mux
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out


class FullAdder(wiring.Component):
    a: In(1)
    b: In(1)
    carry_in: In(1)
    total: Out(1)
    carry_out: Out(1)

    def elaborate(self, platform):
        m = Module()
        m.d.comb += Cat(self.total, self.carry_out).eq(self.a + self.b + self.carry_in)
        return m


class Bytes(wiring.Component):
    word: In(16)
    swapped: Out(16)
    extended: Out(16)

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.swapped.eq(Cat(self.word[8:], self.word[:8]))
        m.d.comb += self.extended.eq(self.word[:8].as_signed())
        return m


class Clamp(wiring.Component):
    value: In(8)
    result: Out(8)

    def elaborate(self, platform):
        m = Module()
        value = self.value.as_signed()
        with m.If(value < -10):
            m.d.comb += self.result.eq(-10)
        with m.Elif(value > 100):
            m.d.comb += self.result.eq(100)
        with m.Else():
            m.d.comb += self.result.eq(value)
        return m


class Calculator(wiring.Component):
    operation: In(3)
    a: In(8)
    b: In(8)
    result: Out(8)

    def elaborate(self, platform):
        m = Module()
        a, b = self.a, self.b
        with m.Switch(self.operation):
            for number, value in enumerate(
                [a + b, a - b, a & b, a << b[:3], a.as_signed() >> b[:3]]
            ):
                with m.Case(number):
                    m.d.comb += self.result.eq(value)
            with m.Default():
                m.d.comb += self.result.eq(255)
        return m


class Counter(wiring.Component):
    enable: In(1)
    clear: In(1)
    count: Out(4)
    at_nine: Out(1)

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.at_nine.eq(self.count == 9)
        with m.If(self.clear):
            m.d.sync += self.count.eq(0)
        with m.Elif(self.enable):
            m.d.sync += self.count.eq(Mux(self.at_nine, 0, self.count + 1))
        return m


class Detector(wiring.Component):
    bit: In(1)
    found: Out(1)

    def elaborate(self, platform):
        m = Module()
        with m.FSM():
            with m.State("nothing"), m.If(self.bit):
                m.next = "1"
            with m.State("1"), m.If(~self.bit):
                m.next = "10"
            with m.State("10"):
                m.d.comb += self.found.eq(self.bit)
                m.next = "nothing"
                with m.If(self.bit):
                    m.next = "1"
        return m


class Registers(wiring.Component):
    read_index: In(3)
    read_data: Out(8)
    write: In(1)
    write_index: In(3)
    write_data: In(8)

    def elaborate(self, platform):
        m = Module()
        m.submodules.rows = rows = Memory(shape=8, depth=8, init=[])
        reader, writer = rows.read_port(domain="comb"), rows.write_port()
        m.d.comb += [reader.addr.eq(self.read_index), self.read_data.eq(reader.data)]
        m.d.comb += [writer.addr.eq(self.write_index), writer.data.eq(self.write_data)]
        m.d.comb += writer.en.eq(self.write & (self.write_index != 0))
        return m
