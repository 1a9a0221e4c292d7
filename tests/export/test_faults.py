"""A wrong composition fails before Verilator starts, and names the parts."""

import re

import pytest

from coosca.errors import DesignError
from coosca.export import simulation_verilog
from coosca.system import Device, Register, load_design


class Looping(Device):
    base = 0x2000_0000
    register = Register(0)

    def build(self, m):
        m.d.comb += self.wait.eq(self.register.written)


class Meddling(Device):
    base = 0x2000_0000

    def build(self, m):
        m.d.comb += self.bus.address.eq(0)


class Mistyped(Device):
    base = 0x2000_0000

    def build(self, m):
        m.d.comb += self.interupt.eq(1)


def complaint(device):
    with pytest.raises(DesignError) as caught:
        simulation_verilog(load_design("tiny").with_devices(device))
    return str(caught.value)


def test_a_combinational_loop_names_the_part_and_the_line():
    text = complaint(Looping())
    assert text.startswith("A combinational loop runs through looping.")
    assert re.search(r"test_faults.py:\d+: looping drives wait", text)


def test_two_drivers_are_both_named():
    text = complaint(Meddling())
    assert "meddling" in text and "interconnect" in text and "only one driver" in text


def test_an_exception_shows_only_the_users_frames():
    text = complaint(Mistyped())
    assert "self.interupt.eq(1)" in text and "AttributeError" in text
    assert text.count("File ") == 1
