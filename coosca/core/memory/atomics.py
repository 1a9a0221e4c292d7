"""The A extension."""

from collections.abc import Mapping
from itertools import chain

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.utils import exact_log2

from coosca.bus import ADDRESS_BITS, exchange
from coosca.core.fields import ACCESS, PHYSICAL_ADDRESS, RS2, STORE_VALUE, TRAPPED
from coosca.core.memory.access import MemoryBrick, access_fault, request
from coosca.core.memory.load_store import LoadStore
from coosca.core.memory.port import DataPort
from coosca.core.privileged.machine import MachineMode
from coosca.isa import Instruction, atomic
from coosca.pipeline import any_of


class Atomics(MemoryBrick):
    """The A extension. It reads, modifies and writes in the commit stage, where nothing can come
    between.
    """

    instructions = atomic.ATOMICS
    needs = (LoadStore,)

    def access(self, instruction: Instruction) -> Mapping[str, int]:
        return {
            "read": instruction not in atomic.SC,
            "write": instruction not in atomic.LR,
            "size": instruction.match >> 12 & 3,
            "atomic": 1,
        }

    def build(self, m: Module) -> None:
        commit, bus = self.core.commit, self.core[DataPort].bus()
        access, address = commit[ACCESS], commit.outgoing(PHYSICAL_ADDRESS)
        loaded, stored = Signal(self.xlen), Signal(self.xlen)
        writing, failed = Signal(), Signal()
        reserved = self._reservation(m, address)
        m.d.comb += request(bus, address, Cat(access.size[0], 1), writing, stored)

        modified = self._modify(m, loaded)

        with m.FSM() as fsm:
            with m.State("idle"):
                m.d.sync += [writing.eq(0), failed.eq(0), loaded.eq(~reserved)]
                with m.If(self.holds(commit)):
                    with m.If(commit.outgoing(TRAPPED)):
                        m.next = "done"
                    with m.Elif(access.read):
                        m.next = "ask"
                    with m.Elif(reserved):
                        m.next = "modify"
                    with m.Else():
                        m.next = "done"
            with m.State("ask"), exchange(m, bus):
                m.d.sync += failed.eq(bus.error)
                m.next = "done"
                with m.If(~writing):
                    upper_word = address[2] & (access.size == 2) if self.xlen == 64 else 0
                    word = Mux(upper_word, bus.read_data[32:], bus.read_data)
                    m.d.sync += loaded.eq(self._sized(word))
                    with m.If(access.write & ~bus.error):
                        m.next = "compare"
            with m.State("compare"):
                m.next = "modify"
            with m.State("modify"):
                m.d.sync += [writing.eq(1), stored.eq(modified)]
                m.next = "ask"
            with m.State("done"):
                with m.If(failed):
                    access_fault(self, m, commit)
                with m.If(commit.ready):
                    m.next = "idle"

        with m.If(self.holds(commit)):
            self.give_result(m, commit, loaded)
            m.d.comb += commit.amend(STORE_VALUE, stored)
            # An SC that failed wrote nothing.
            m.d.comb += commit.amend(ACCESS, Cat(access.read, writing, access.as_value()[2:]))
            with m.If(~fsm.ongoing("done")):
                m.d.comb += commit.stall("atomic")

    def _is(self, *groups: list[Instruction]) -> Value:
        flag = self.core.decoder.flag(chain(*groups), among=self.instructions_here)
        return self.core.commit[flag]

    def _sized(self, value: Value) -> Value:
        """A word is sign-extended, which keeps both its signed and its unsigned order."""
        is_word = self.core.commit[ACCESS].size == 2
        return Mux(is_word, value[:32].as_signed(), value.as_signed()).as_unsigned()

    def _modify(self, m: Module, loaded: Value) -> Value:
        """The value to store. One adder also compares, which takes a cycle more."""
        operand, result, keeps_old = Signal(self.xlen), Signal(self.xlen), Signal()
        m.d.comb += operand.eq(self._sized(self.core.commit[RS2]))
        compares = self._is(atomic.AMOMIN, atomic.AMOMAX, atomic.AMOMINU, atomic.AMOMAXU)
        total = loaded + Mux(compares, ~operand, operand)
        signs_differ = self._is(atomic.AMOMIN, atomic.AMOMAX) & (loaded[-1] ^ operand[-1])
        greater = total[self.xlen] ^ signs_differ
        with m.If(self.holds(self.core.commit)):
            m.d.sync += keeps_old.eq(
                compares & (greater == self._is(atomic.AMOMAX, atomic.AMOMAXU))
            )

        # The others differ only in what becomes of a bit that is high in one value, or in both.
        kinds = [
            (loaded & ~operand, keeps_old | self._is(atomic.AMOOR, atomic.AMOXOR)),
            (operand & ~loaded, ~keeps_old & ~self._is(atomic.AMOAND)),
            (operand & loaded, ~self._is(atomic.AMOXOR)),
        ]
        m.d.comb += result.eq(any_of(Mux(stays_high, bits, 0) for bits, stays_high in kinds))
        return Mux(self._is(atomic.AMOADD), total[: self.xlen], result)

    def _reservation(self, m: Module, address: Value) -> Value:
        """Whether the word at `address` is reserved."""
        word = address[exact_log2(self.xlen // 8) : ADDRESS_BITS]
        held, held_word = Signal(name="reservation"), Signal(len(word), name="reserved_word")
        with m.If(self.commits(*atomic.LR)):
            m.d.sync += [held.eq(1), held_word.eq(word)]
        with m.If(self.commits(*atomic.SC) | self.core[MachineMode].switching):
            m.d.sync += held.eq(0)
        for bus in self.core[DataPort].outside_buses:
            writes = bus.valid & bus.ready & bus.write
            with m.If(writes & (bus.address[-len(word) :] == held_word)):
                m.d.sync += held.eq(0)
        return held & (held_word == word)
