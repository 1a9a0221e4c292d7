"""Your first circuits. See handout.md."""

from amaranth import Cat, Module, Mux, Print, Signal  # noqa: F401
from amaranth.lib import wiring
from amaranth.lib.memory import Memory  # noqa: F401
from amaranth.lib.wiring import In, Out


class FullAdder(wiring.Component):
    a: In(1)
    b: In(1)
    carry_in: In(1)
    total: Out(1)
    carry_out: Out(1)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        # TODO: task 1.
        return m


class Bytes(wiring.Component):
    word: In(16)
    swapped: Out(16)
    extended: Out(16)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        # TODO: task 2.
        return m


class Clamp(wiring.Component):
    value: In(8)
    result: Out(8)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        # TODO: task 3.
        return m


class Calculator(wiring.Component):
    operation: In(3)
    a: In(8)
    b: In(8)
    result: Out(8)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        # TODO: task 4.
        return m


class Counter(wiring.Component):
    enable: In(1)
    clear: In(1)
    count: Out(4)
    at_nine: Out(1)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        # TODO: task 5.
        return m


class Detector(wiring.Component):
    bit: In(1)
    found: Out(1)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        # TODO: task 6.
        return m


class Registers(wiring.Component):
    read_index: In(3)
    read_data: Out(8)
    write: In(1)
    write_index: In(3)
    write_data: In(8)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        # TODO: task 7.
        return m
