"""Privilege modes, trap causes and CSR numbers (privileged specification 1.12)."""

from enum import IntEnum


class Mode(IntEnum):
    """The privilege modes."""

    USER = 0
    SUPERVISOR = 1
    MACHINE = 3


class Cause(IntEnum):
    """The causes of exceptions, as `mcause` numbers them."""

    MISALIGNED_FETCH = 0
    FETCH_ACCESS_FAULT = 1
    ILLEGAL_INSTRUCTION = 2
    BREAKPOINT = 3
    MISALIGNED_LOAD = 4
    LOAD_ACCESS_FAULT = 5
    MISALIGNED_STORE = 6
    STORE_ACCESS_FAULT = 7
    USER_ECALL = 8
    SUPERVISOR_ECALL = 9
    MACHINE_ECALL = 11
    FETCH_PAGE_FAULT = 12
    LOAD_PAGE_FAULT = 13
    STORE_PAGE_FAULT = 15


class Interrupt(IntEnum):
    """In order of priority."""

    MACHINE_EXTERNAL = 11
    MACHINE_SOFTWARE = 3
    MACHINE_TIMER = 7
    SUPERVISOR_EXTERNAL = 9
    SUPERVISOR_SOFTWARE = 1
    SUPERVISOR_TIMER = 5


class CSR(IntEnum):
    """The numbers of the standard control and status registers."""

    FFLAGS = 0x001
    FRM = 0x002
    FCSR = 0x003
    SSTATUS = 0x100
    SIE = 0x104
    STVEC = 0x105
    SCOUNTEREN = 0x106
    SENVCFG = 0x10A
    SSCRATCH = 0x140
    SEPC = 0x141
    SCAUSE = 0x142
    STVAL = 0x143
    SIP = 0x144
    STIMECMP = 0x14D
    STIMECMPH = 0x15D
    SATP = 0x180
    MSTATUS = 0x300
    MISA = 0x301
    MEDELEG = 0x302
    MIDELEG = 0x303
    MIE = 0x304
    MTVEC = 0x305
    MCOUNTEREN = 0x306
    MENVCFG = 0x30A
    MSTATUSH = 0x310
    MENVCFGH = 0x31A
    MCOUNTINHIBIT = 0x320
    MHPMEVENT3 = 0x323
    MSCRATCH = 0x340
    MEPC = 0x341
    MCAUSE = 0x342
    MTVAL = 0x343
    MIP = 0x344
    PMPCFG0 = 0x3A0
    PMPADDR0 = 0x3B0
    TSELECT = 0x7A0
    TDATA1 = 0x7A1
    TDATA2 = 0x7A2
    TDATA3 = 0x7A3
    TINFO = 0x7A4
    DCSR = 0x7B0
    DPC = 0x7B1
    MCYCLE = 0xB00
    MINSTRET = 0xB02
    MHPMCOUNTER3 = 0xB03
    MCYCLEH = 0xB80
    MINSTRETH = 0xB82
    CYCLE = 0xC00
    TIME = 0xC01
    INSTRET = 0xC02
    HPMCOUNTER3 = 0xC03
    CYCLEH = 0xC80
    TIMEH = 0xC81
    INSTRETH = 0xC82
    MVENDORID = 0xF11
    MARCHID = 0xF12
    MIMPID = 0xF13
    MHARTID = 0xF14
    MCONFIGPTR = 0xF15


UPPER_HALF = 0x80
"""On RV32, the distance from a counter's CSR to that of its upper half."""

CSR_NAMES: dict[int, str] = {
    **{CSR.PMPCFG0 + n: f"pmpcfg{n}" for n in range(16)},
    **{CSR.PMPADDR0 + n: f"pmpaddr{n}" for n in range(64)},
    **{CSR.MCOUNTINHIBIT + n: f"mhpmevent{n}" for n in range(3, 32)},
    **{CSR.MCYCLE + n: f"mhpmcounter{n}" for n in range(3, 32)},
    **{CSR.MCYCLEH + n: f"mhpmcounter{n}h" for n in range(3, 32)},
    **{CSR.CYCLE + n: f"hpmcounter{n}" for n in range(3, 32)},
    **{CSR.CYCLEH + n: f"hpmcounter{n}h" for n in range(3, 32)},
    **{int(csr): csr.name.lower() for csr in CSR},
}
