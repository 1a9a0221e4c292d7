import sys

import pytest

from coosca.errors import CooscaError
from coosca.tools import ToolError, conda, find_tool, require_tool, run_tool, working


@pytest.fixture
def path_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("COOSCA_TOOLS", str(tmp_path / "tools"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "bin"


def fake(folder, name, says=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\necho '{says}'\n")
    (folder / name).chmod(0o755)


@pytest.mark.parametrize(
    ("version", "companions", "taken"),
    [("5.040", ["make", "c++"], True), ("5.006", ["make", "c++"], False), ("5.040", [], False)],
)
def test_a_verilator_on_path_must_be_new_and_able_to_compile(
    path_folder, version, companions, taken
):
    for name in ["verilator", *companions]:
        fake(path_folder, name, f"Verilator {version} 2025-01-01")
    tool = find_tool("verilator")
    assert (tool and tool.version) == (version if taken else None)


def test_an_interrupted_install_is_made_again(path_folder, monkeypatch):
    installs = []

    def install(name, packages, prefix):
        fake(prefix / "bin", "dtc", "Version: DTC 1.7.0")
        installs.append(name)
        if len(installs) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(conda, "install_packages", install)
    with pytest.raises(KeyboardInterrupt):
        require_tool("dtc")
    assert find_tool("dtc") is None
    assert require_tool("dtc").version == require_tool("dtc").version == "1.7.0"
    assert len(installs) == 2


def test_a_failed_download_names_the_mend(path_folder, monkeypatch):
    async def offline(*_, **__):
        raise RuntimeError("no route")

    monkeypatch.setattr(conda, "solve", offline)
    with pytest.raises(CooscaError, match=r"no route\. Check the network .* your own dtc on PATH"):
        require_tool("dtc")


def test_a_space_in_the_tools_path_is_refused_before_the_download(path_folder, monkeypatch):
    monkeypatch.setenv("COOSCA_TOOLS", str(path_folder / "my tools"))
    with pytest.raises(CooscaError, match="with a space"):
        require_tool("verilator")


@pytest.mark.slow
def test_a_program_really_installs(path_folder):
    assert "DTC" in require_tool("dtc").run("--version")


def test_a_failing_program_shows_its_last_lines():
    script = "[print(n) for n in range(100)]; exit(3)"
    with pytest.raises(ToolError, match=r"status 3:\n60\n[\d\n]*99$") as caught:
        run_tool([sys.executable, "-c", script])
    assert caught.value.output.startswith("0\n1\n")


def test_progress_is_one_plain_line_off_a_terminal(capsys):
    with working("Building [x]"):
        pass
    assert capsys.readouterr() == ("", "Building [x]...\n")
