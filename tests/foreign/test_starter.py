"""`coosca new cpu` guesses a wrapper from a file's ports."""

import shutil
from pathlib import Path

import pytest

from coosca.errors import CooscaError
from coosca.export import simulation_verilog
from coosca.foreign import packaged
from coosca.foreign.starter import start_wrapper
from coosca.system import load_design

HERE = Path(__file__).parent


def started(verilog, **options):
    result = start_wrapper(verilog, **options)
    assert result.unknown == 0
    simulation_verilog(load_design(result.files[0]))
    return result.files[0].read_text()


def test_a_new_file_has_the_ports_of_a_first_core(tmp_path):
    assert 'read="dmem_read"' in started(tmp_path / "my cpu.v")
    with pytest.raises(CooscaError, match="exists already"):
        start_wrapper(tmp_path / "my cpu.v")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_textbook_core_is_guessed_as_it_was_wrapped_by_hand(tmp_path, encoding):
    text = (HERE / "single_cycle.v").read_text().replace("\n", "\r\n")
    (tmp_path / "core.v").write_bytes(text.encode(encoding))
    started(tmp_path / "core.v")
    guessed, written = (
        load_design(f).core for f in (tmp_path / "core.py", HERE / "single_cycle.py")
    )
    assert (guessed.fetch, guessed.data, guessed.rvfi) == (
        written.fetch,
        written.data,
        written.rvfi,
    )


@pytest.mark.parametrize(
    ("top", "port"),
    [(None, "Simple("), ("picorv32_axi", 'Axi4("mem_axi")'), ("picorv32_wb", 'Wishbone("wbm")')],
)
def test_each_bus_of_picorv32_is_found(tmp_path, top, port):
    assert f"memory={port}" in started(
        shutil.copy(packaged("picorv32") / "picorv32.v", tmp_path), top=top
    )


def test_the_files_of_inner_modules_are_found(tmp_path):
    folder = shutil.copytree(packaged("serv") / "rtl", tmp_path / "rtl")
    text = started(folder / "serv_rf_top.v")
    assert "serv_alu.v" in text and "serv_synth_wrapper.v" not in text
    assert 'fetch=Wishbone("ibus")' in text


def test_what_cannot_be_guessed_is_left_open(tmp_path):
    (tmp_path / "odd.v").write_text("module odd(input clk, input rst, output [31:0] x); endmodule")
    assert start_wrapper(tmp_path / "odd.v").unknown
    with pytest.raises(CooscaError, match=r'odd.py:\d+: .* is still "\?"'):
        simulation_verilog(load_design(tmp_path / "odd.py"))


def test_two_top_modules_need_a_choice(tmp_path):
    (tmp_path / "two.v").write_text("module a; endmodule\nmodule b; endmodule")
    with pytest.raises(CooscaError, match=r"modules a, b. Choose with --top"):
        start_wrapper(tmp_path / "two.v")
    assert not (tmp_path / "two.py").exists()
