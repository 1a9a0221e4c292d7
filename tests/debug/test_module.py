"""The debug module and debug mode, through the JTAG pins and with lock step on."""

import socket

import pytest

from coosca.isa import CSR
from tests.debug import probe as p
from tests.debug.designs import ALL, program_for, with_jtag
from tests.debug.probe import A0, A1, DCSR, DPC, CommandError, debugging

STEP, STEPIE, EBREAKM = 1 << 2, 1 << 11, 1 << 15
MTIMECMP = 0x200_4000


@pytest.fixture(params=ALL)
def soc(request):
    return with_jtag(request.param)


def trigger(probe, number, address, kinds):
    probe[CSR.TSELECT], probe[CSR.TDATA2] = number, address
    probe[CSR.TDATA1] = 1 << probe.xlen - 5 | 1 << 12 | 1 << 6 | kinds


def refusal(action, *arguments):
    with pytest.raises(CommandError) as caught:
        action(*arguments)
    return caught.value.args[0]


def test_the_port_has_its_registers(soc):
    with debugging(soc, program_for(soc, "li a0, 0")) as probe:
        assert probe.idcode == 0x1C05C001
        assert probe.select(0x10) == 0b00001
        assert probe.scan(0, 32) == 0x71
        probe.select(0x1F)
        assert probe.scan(0b1011, 5) == 0b10110  # the bypass bit delays by one
        probe.select(0x11)
        assert probe.read(p.DMSTATUS) & 0xF == 2
        assert probe.finish().exit_code == 0


def test_it_halts_a_loop_and_changes_registers_csrs_and_memory(soc):
    text = """
        li a0, 0
    loop: addi a1, a1, 1; addi a2, a2, 1; beqz a0, loop
    after: csrr t0, mscratch; lw t1, data; add a0, a0, t0; add a0, a0, t1"""
    program = program_for(soc, text)
    at = program.symbols
    with debugging(soc, program) as probe:
        assert probe.stopped() == ("request", soc.reset_address)
        probe.resume()
        assert refusal(probe.__getitem__, A0) == 4
        for _ in range(5):
            probe.halt()
            probe.resume()
        cause, pc = probe.halt()
        assert cause == "request" and at["loop"] <= pc < at["after"]
        counts = probe[CSR.MCYCLE], probe[CSR.MINSTRET]
        probe[A0], probe[CSR.MSCRATCH] = 1, 20
        probe.store(at["data"], 100)
        assert probe.load(at["data"]) == 100
        assert (probe[CSR.MCYCLE], probe[CSR.MINSTRET]) == counts
        assert probe.finish().exit_code == 121


def test_a_step_is_one_instruction_or_one_trap(soc):
    text = """
        la t0, handler; csrw mtvec, t0
    first: ebreak; li a0, 1; li a1, 2; wfi; ecall
    .balign 4
    handler: li a0, 7"""
    program = program_for(soc, text)
    first, handler = program.symbols["first"], program.symbols["handler"]
    with debugging(soc, program) as probe:
        probe[DCSR] |= EBREAKM
        assert probe.go() == probe.go() == ("ebreak", first)
        probe[DPC], probe[A1] = first + 4, 0
        probe[DCSR] |= STEP
        assert (probe.go(), probe[A0], probe[A1]) == (("step", first + 8), 1, 0)
        assert [probe.go()[1] for _ in range(3)] == [first + 12, first + 16, handler]
        assert probe[CSR.MCAUSE] == 11
        assert probe.finish().exit_code == 7


def test_a_step_takes_an_interrupt_only_with_stepie(soc):
    text = """
        la t0, handler; csrw mtvec, t0; li t0, 0x80; csrw mie, t0
        li t0, 0x2004000; li t1, -1; sw t1, 4(t0); csrsi mstatus, 8
        wfi
    woken: nop; nop; nop
    handler: li a0, 0"""
    program = program_for(soc, text)
    at = program.symbols
    with debugging(soc, program) as probe:
        probe.resume()
        assert any(probe.halt()[1] == at["woken"] or probe.resume() for _ in range(50))
        probe.store(MTIMECMP, 0)
        probe.store(MTIMECMP + 4, 0)
        probe[DCSR] |= STEP
        assert probe.go() == ("step", at["woken"] + 4)
        probe[DCSR] |= STEPIE
        assert probe.go() == ("step", at["handler"])
        assert probe.finish().exit_code == 0


def test_what_fails_leaves_no_trace(soc):
    with debugging(soc, program_for(soc, "csrr a0, mcause")) as probe:
        assert refusal(probe.load, 0x7000_0000) == 3
        assert refusal(probe.__getitem__, 0x8F0) == 3
        assert refusal(probe.__setitem__, CSR.MHARTID, 1) == 3
        assert refusal(probe.__getitem__, 0x1020) == 2
        assert refusal(probe.command, 2 << 24) == 2
        for word in (0, 0x0000006F, 0x00000517, 0x00000073, 0x30200073):  # j, auipc, ecall, mret
            assert refusal(probe.execute, word) == 3
        probe.execute(0x10500073)  # wfi
        assert probe[DPC] == soc.reset_address
        assert probe.finish().exit_code == 0


def test_a_command_repeats_on_each_access_to_its_data(soc):
    with debugging(soc, program_for(soc, "li a0, 0")) as probe:
        probe[p.S0] = 5
        probe.execute(0x00140413)  # addi s0, s0, 1
        probe.command(p.TRANSFER | p.POSTEXEC | p.S0)
        probe.write(p.ABSTRACTAUTO, 1)
        assert [probe.read(p.DATA0) for _ in range(3)] == [6, 7, 8]
        probe.write(p.DMCONTROL, 0)
        probe.write(p.DMCONTROL, p.ACTIVE)
        assert probe.read(p.ABSTRACTAUTO) == 0
        assert probe.finish().exit_code == 0


def test_triggers_halt_before_the_instruction(soc):
    """On two lanes, the additions would be the second of a pair."""
    text = """
        la a2, data; li a0, 3
    loop: addi a3, a3, 1
    fetched: addi a4, a4, 1; addi a5, a5, 1
    stored: sw a0, 0(a2); addi a3, a3, 1
    loaded: lb a1, 6(a2); addi a0, a0, -1; bnez a0, loop
        csrw tdata1, zero; csrr a0, tdata1; andi a0, a0, 7"""
    program = program_for(soc, text)
    at = program.symbols
    with debugging(soc, program) as probe:
        trigger(probe, 1, at["data"] + 3, 0b010)
        assert probe.go() == ("trigger", at["stored"])
        assert probe.load(at["data"]) == 0
        trigger(probe, 1, at["data"] + 6, 0b001)
        assert probe.go() == ("trigger", at["loaded"])
        assert probe.load(at["data"]) == 3
        trigger(probe, 1, at["fetched"], 0b100)
        assert probe.go() == probe.go() == ("trigger", at["fetched"])
        trigger(probe, 1, at["fetched"] + 4, 0b100)
        assert probe.go() == ("trigger", at["fetched"] + 4)
        trigger(probe, 1, 0, 0b001)
        assert probe.finish().exit_code == 0b001  # The program could not clear it.


@pytest.mark.parametrize("request_bit", [p.HALTREQ, p.SETRESETHALTREQ])
def test_a_reset_keeps_memory_and_resets_the_core_and_the_devices(soc, request_bit):
    text = """
        la a2, data; lw a0, 0(a2); bnez a0, exit
        li t0, 9; sw t0, 0(a2); csrw mscratch, t0; li t1, 0x2004000; sw t0, 0(t1)
    spin: sw t0, 4(a2); j spin"""
    program = program_for(soc, text)
    with debugging(soc, program) as probe:
        at_reset = probe.load(MTIMECMP)
        probe.resume()
        assert any(probe.halt()[1] >= program.symbols["spin"] or probe.resume() for _ in range(50))
        assert (probe.load(MTIMECMP), probe[CSR.MSCRATCH]) == (9, 9)
        probe.resume()
        probe.write(p.DMCONTROL, p.ACTIVE | p.ACKHAVERESET)
        assert not probe.read(p.DMSTATUS) & p.HAVERESET
        probe.write(p.DMCONTROL, p.ACTIVE | p.NDMRESET | request_bit)
        probe.write(p.DMCONTROL, p.ACTIVE | request_bit)
        assert probe.stopped() == ("request", soc.reset_address)
        assert probe.read(p.DMSTATUS) & p.HAVERESET
        assert (probe.load(MTIMECMP), probe[CSR.MSCRATCH]) == (at_reset, 0)
        assert probe.finish().exit_code == 9


def test_the_host_serves_its_calls_and_the_debugger_gets_other_ebreaks(soc):
    text = """
        li a0, 3; la a1, data; li t0, 'x'; sb t0, 0(a1)
        .balign 16
        slli x0, x0, 31; ebreak; srai x0, x0, 7
    own: ebreak; li a0, 0"""
    program = program_for(soc, text)
    with debugging(soc, program) as probe:
        probe[DCSR] |= EBREAKM
        assert probe.go() == ("ebreak", program.symbols["own"])
        probe[DPC] += 4
        result = probe.finish()
        assert (result.exit_code, result.output) == (0, b"x")


def test_it_takes_over_where_a_skip_ends(soc):
    program = program_for(soc, "li a0, 4\nlater: addi a0, a0, 1")
    with debugging(soc, program, skip="later") as probe:
        assert (probe.stopped()[1], probe[A0]) == (program.symbols["later"], 4)
        assert probe.finish().exit_code == 5


def test_lock_step_is_on():
    """Code that the program rewrites with no FENCE.I has been fetched already."""
    soc = with_jtag("tiny")
    program = program_for(soc, "la t0, next; lw t1, new; sw t1, 0(t0)\nnext: nop\nnew: li a0, 1")
    with debugging(soc, program) as probe:
        assert probe.finish().outcome == "mismatch"


def test_the_next_debugger_finds_the_core_as_it_was_left():
    soc = with_jtag("tiny")
    with debugging(soc, program_for(soc, "mv a0, s2")) as probe:
        probe[0x1012] = 6
        probe.close()
        assert "left the core halted" in probe.said.get(timeout=60)
        with socket.create_connection(("127.0.0.1", probe.port)) as stray:
            stray.sendall(b"+$qSupported#37")
            assert "GDB talks to OpenOCD" in probe.said.get(timeout=60)
        probe.connect()
        result = probe.finish()
        assert result.exit_code == 6
        assert result.cycles < 200  # Those in debug mode do not count.
