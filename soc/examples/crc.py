"""An instruction that takes ten cycles, with a CSR and state: `coosca run crc --design crc`."""

from amaranth import Module, Mux, Signal, Value
from five_stage import design as five_stage

from coosca.core import Commit, Unit
from coosca.isa import CUSTOM_1, IType
from coosca.system import SoC

CRC_SET = IType("crc.set", opcode=CUSTOM_1, funct3=0, syntax="rd, rs1")
CRC_BYTE = IType("crc.byte", opcode=CUSTOM_1, funct3=1, syntax="rd, rs1")
POLYNOMIAL = 0x800


class Crc(Unit):
    """Keeps a CRC's remainder. `crc.set` loads it, `crc.byte` adds a byte, and both return it."""

    instructions = [CRC_SET, CRC_BYTE]
    at = Commit  # Any earlier, an instruction might change the remainder and then be flushed.

    def declare(self) -> None:
        self.polynomial = self.csr(POLYNOMIAL, "polynomial", width=32, init=0xEDB8_8320)

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        remainder, working, steps_left = Signal(32), Signal(32), Signal(range(9))
        start = self.start(m)
        with m.If(start):
            m.d.sync += [working.eq(remainder ^ rs1[:8]), steps_left.eq(8)]
        with m.Elif(steps_left != 0):
            m.d.sync += working.eq(working[1:] ^ Mux(working[0], self.polynomial, 0))
            m.d.sync += steps_left.eq(steps_left - 1)
        self.wait_until(m, self.is_(CRC_SET) | (~start & (steps_left == 0)))

        result = Mux(self.is_(CRC_SET), rs1[:32], working)
        with m.If(self.finishing):
            m.d.sync += remainder.eq(result)
        return result

    def reset_model(self) -> None:
        super().reset_model()
        self.remainder = 0

    def model(self, rs1: int, rs2: int) -> int:
        if self.instruction == CRC_SET:
            self.remainder = rs1 & 0xFFFF_FFFF
            return self.remainder
        self.remainder ^= rs1 & 0xFF
        for _ in range(8):
            feedback = self.model_csrs[POLYNOMIAL] if self.remainder & 1 else 0
            self.remainder = self.remainder >> 1 ^ feedback
        return self.remainder


def design() -> SoC:
    return five_stage().with_bricks(Crc())
