"""Says why a trap was taken, where its cause alone would not help."""

from coosca.isa import CSR, Cause, Interrupt, decode, disassemble
from coosca.isa.floating import Rounding, has_rounding_mode, uses_floats
from coosca.simulate.diagnosis.features import (
    ACCESSED_DIRTY,
    FLOAT_CSRS,
    csr_name,
    csr_of,
    how_to_get,
    missing_feature,
)
from coosca.simulate.machine import FIRST_CSR, Machine
from coosca.simulate.native import Trap
from coosca.simulate.paging import find_page
from coosca.software import Program

_ACCESS_FAULTS = (Cause.FETCH_ACCESS_FAULT, Cause.LOAD_ACCESS_FAULT, Cause.STORE_ACCESS_FAULT)
PAGE_FAULTS = (Cause.FETCH_PAGE_FAULT, Cause.LOAD_PAGE_FAULT, Cause.STORE_PAGE_FAULT)
ECALLS = (Cause.USER_ECALL, Cause.SUPERVISOR_ECALL, Cause.MACHINE_ECALL)
_MODES = {0: "user", 1: "supervisor", 3: "machine"}
_UNIMP = 0xC0001073
_COURSE_DATA = range(0x1000_0100, 0x1008_0000)  # where RARS, Ripes and Venus keep .data
_BELOW_ZERO = 1 << 28
_ACKNOWLEDGEMENTS: dict[int, str] = {
    Interrupt.MACHINE_TIMER: "set mtimecmp to a time that is still ahead when it returns",
    Interrupt.MACHINE_SOFTWARE: "write 0 to the CLINT's msip",
    Interrupt.SUPERVISOR_SOFTWARE: "clear SSIP in sip",
    Interrupt.SUPERVISOR_TIMER: "set the timer again, or have machine mode clear STIP",
}


def how_to_acknowledge(interrupt: int) -> str:
    external = "serve the device that asks, and claim and complete the interrupt in any PLIC"
    return _ACKNOWLEDGEMENTS.get(interrupt, external)


def explain_trap(trap: Trap, machine: Machine, program: Program | None) -> str:
    """Empty if there is nothing to add. It may halt the core, so call it when the run is over."""
    if trap.interrupt:
        return ""
    if trap.cause == Cause.ILLEGAL_INSTRUCTION:
        return _illegal(trap, machine, program)
    if trap.cause in PAGE_FAULTS:
        return _page_fault(trap, machine)
    return _access_fault(trap, machine) if trap.cause in _ACCESS_FAULTS else ""


def _illegal(trap: Trap, machine: Machine, program: Program | None) -> str:
    hart, word = machine.hart, trap.instruction
    if not word and program and not program.function_at(trap.pc):
        return "There is no code there. The program has run off its end, or jumped astray."
    if word == _UNIMP:
        return ""
    csr, text = csr_of(word), disassemble(word, hart, trap.pc)
    subject = f"`{text}`" if csr is None else f"The CSR {csr_name(csr)}"
    if feature := missing_feature(word, hart):
        return (
            f"{subject} needs {feature.name}, which this design ({hart.isa}) lacks. "
            f"{how_to_get(feature, machine.soc)}"
        )
    if reason := _float_reason(word, machine):
        return f"{subject} {reason}"
    if csr is None:
        return ""
    if machine.read_register(FIRST_CSR + csr) is None:
        return f"This design has no CSR {csr_name(csr)}."
    if trap.mode < csr >> 8 & 3:
        return f"{subject} cannot be reached from {_MODES[trap.mode]} mode."
    if csr >> 10 == 3 and (word >> 12 & 3 == 1 or word >> 15 & 31):
        return f"{subject} is read-only."
    if csr >> 8 == 0xC:
        return f"{subject} needs its bit in mcounteren, and for user mode in scounteren too."
    return ""


def _float_reason(word: int, machine: Machine) -> str:
    hart, instruction = machine.hart, decode(word, machine.hart)
    if not hart.flen or not (
        csr_of(word) in FLOAT_CSRS or (instruction and uses_floats(instruction))
    ):
        return ""
    if not (machine.read_register(FIRST_CSR + CSR.MSTATUS) or 0) >> 13 & 3:
        return (
            "is illegal while mstatus.FS is off, as it is after reset. Turn floating point on in "
            "your start-up code: `li t0, 1 << 13`, and then `csrs mstatus, t0`."
        )
    if instruction and has_rounding_mode(instruction):
        mode = word >> 12 & 7
        if mode == Rounding.DYN:
            mode = machine.read_register(FIRST_CSR + CSR.FRM) or 0
        if mode > Rounding.RMM:
            return f"would round by mode {mode}, which does not exist. The modes are 0 to 4."
    return ""


def _page_fault(trap: Trap, machine: Machine) -> str:
    """Teaching kernels such as xv6 expect hardware to set a page's A and D bits."""
    page = None if machine.hart.updates_accessed_dirty else find_page(machine, trap.tval)
    is_store = trap.cause == Cause.STORE_PAGE_FAULT
    if not page or (page.accessed and (page.dirty or not is_store or not page.writable)):
        return ""
    return (
        f"The page at {trap.tval:#x} has its {'D' if page.accessed else 'A'} bit clear, and this "
        "design leaves the A and D bits to software. Set both in the page table, or add the "
        f"AccessedDirtyUpdate brick. {how_to_get(ACCESSED_DIRTY, machine.soc)}"
    )


def _access_fault(trap: Trap, machine: Machine) -> str:
    regions, address = machine.soc.platform.regions, trap.tval

    def is_there(address: int) -> bool:
        return any(region.base <= address < region.end for region in regions)

    if address >> 32 == 0xFFFF_FFFF and is_there(address % (1 << 32)):
        return (
            f"That is the address {address % (1 << 32):#x} with its sign extended, as `lw` and "
            "`lui` leave it on RV64. Keep addresses with `sd`, `ld` and `la`, or run the program "
            "as RV32, with --design five_stage --set xlen=32."
        )
    if is_there(address):
        no_entry = machine.hart.pmp_entries and not machine.read_register(FIRST_CSR + CSR.PMPCFG0)
        if trap.mode != 3 and no_entry:
            return "Below machine mode, PMP denies all that no entry allows. Set up pmpcfg0."
    elif address in _COURSE_DATA:
        return "A teaching simulator keeps .data at that address, but RAM is elsewhere. Use `la`."
    elif trap.cause != Cause.FETCH_ACCESS_FAULT and address + _BELOW_ZERO >> machine.hart.xlen:
        return "That is below address 0. Has the program set up its stack pointer?"
    return ""
