"""Zicbom: software keeps the data cache and a device's DMA in agreement."""

from collections.abc import Mapping
from dataclasses import replace

from amaranth import Const, Module, Mux, Signal, Value

from coosca.core.fields import TRAPPED
from coosca.core.memory.access import MemoryBrick
from coosca.core.memory.data_cache import DataCache
from coosca.core.memory.load_store import LoadStore
from coosca.core.memory.port import DataPort
from coosca.core.privileged.machine import MachineMode
from coosca.core.privileged.supervisor import SupervisorMode
from coosca.core.privileged.user import UserMode
from coosca.isa import CSR, Hart, Instruction, Mode
from coosca.isa.extensions import CBO_CLEAN, CBO_FLUSH, CBO_INVAL

_RESERVED_CBIE = 0b10
_BLOCK_WITH_NO_CACHE = 64


class CacheBlocks(MemoryBrick):
    """CBO.CLEAN, CBO.FLUSH and CBO.INVAL. The last one flushes too, so it never loses a store."""

    instructions = [CBO_INVAL, CBO_CLEAN, CBO_FLUSH]
    needs = (LoadStore, MachineMode)

    def access(self, instruction: Instruction) -> Mapping[str, int]:
        return {"read": 1, "cache_block": 1}

    def declare(self) -> None:
        # Each mode's envcfg says what the modes below it may do.
        self._controls = {
            mode: (
                self.csr_view(number, Signal(2, name=f"{name}_cbie"), f"{name}_cbie", at=4),
                self.csr(number, f"{name}_cbcfe", at=6, width=1),
            )
            for mode, number, name, lower_mode in (
                (Mode.MACHINE, CSR.MENVCFG, "menvcfg", UserMode),
                (Mode.SUPERVISOR, CSR.SENVCFG, "senvcfg", SupervisorMode),
            )
            if self.core.find(lower_mode)
        }

    def describe(self, hart: Hart) -> Hart:
        cache = self.core.find(DataCache)
        return replace(hart, cache_block_bytes=cache.line if cache else _BLOCK_WITH_NO_CACHE)

    def build(self, m: Module) -> None:
        commit, data, decode = self.core.commit, self.core[DataPort], self.core.decoder.stage
        with m.If(self.holds(decode) & self._forbidden(m, self.holds(decode, CBO_INVAL))):
            self.refuse(m, decode)

        with m.If(self.holds(commit) & ~commit.outgoing(TRAPPED) & ~data.line_absent):
            m.d.comb += data.write_back_line.set()
            m.d.comb += data.drop_line.set(~self.holds(commit, CBO_CLEAN))
            with m.If(~data.written_back):
                m.d.comb += commit.stall("cache block")

    def _forbidden(self, m: Module, invalidates: Value) -> Value:
        forbidden = Const(0)
        for mode, (invalidate, clean_and_flush) in self._controls.items():
            with m.If(invalidate.written):
                legal = Mux(invalidate.data == _RESERVED_CBIE, 0, invalidate.data)
                m.d.sync += invalidate.value.eq(legal)
            enabled = Mux(invalidates, invalidate.value.any(), clean_and_flush)
            forbidden |= (self.core[MachineMode].mode < mode) & ~enabled
        return forbidden
