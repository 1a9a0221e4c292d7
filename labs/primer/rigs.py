from amaranth.lib.wiring import Component

from coosca.teach.rigs import student


def full_adder() -> Component:
    return student("primer", "FullAdder")()


def two_bytes() -> Component:
    return student("primer", "Bytes")()


def clamp() -> Component:
    return student("primer", "Clamp")()


def calculator() -> Component:
    return student("primer", "Calculator")()


def counter() -> Component:
    return student("primer", "Counter")()


def detector() -> Component:
    return student("primer", "Detector")()


def registers() -> Component:
    return student("primer", "Registers")()
