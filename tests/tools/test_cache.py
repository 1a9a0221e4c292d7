import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from coosca.errors import CooscaError
from coosca.tools import cached, digest, empty_cache, scratch_folder
from coosca.tools.cache import trim_cache


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COOSCA_CACHE", str(tmp_path / "缓存 folder"))


def writing(content):
    return lambda folder: (folder / "out").write_bytes(content)


def content(key, built):
    return (cached("kind", key, writing(built)) / "out").read_bytes()


def test_an_entry_is_built_once_for_each_key():
    assert [content(1, b"a"), content(1, b"b"), content(2, b"c")] == [b"a", b"a", b"c"]


def test_a_path_stands_for_its_content(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text("same")
    assert digest(tmp_path / "a") == digest(tmp_path / "b")
    (tmp_path / "b" / "file").write_text("Same")
    assert digest(tmp_path / "a") != digest(tmp_path / "b")


def test_digests_tell_apart_what_differs():
    keys = [("ab", "c"), ("a", "bc"), ("1",), (1,), ({"a": 1},), ({"a": 2},), (["a"], "b")]
    assert len({digest(*key) for key in keys}) == len(keys)
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})


def test_a_failed_build_leaves_nothing():
    def interrupted(folder):
        (folder / "out").write_bytes(b"half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("kind", 1, interrupted)
    assert content(1, b"whole") == b"whole"


def test_a_killed_build_is_cleared_away(tmp_path):
    script = (
        "import os; from coosca.tools import cached;"
        "cached('kind', 1, lambda f: ((f / 'out').write_text('half'), os.kill(os.getpid(), 9)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert content(1, b"whole") == b"whole"
    assert [file.read_bytes() for file in tmp_path.rglob("out")] == [b"whole"]


def test_runs_at_once_share_one_build(tmp_path):
    script = (
        "import time; from coosca.tools import cached;"
        "print(cached('kind', 1, lambda folder: (print('built'), time.sleep(0.5))))"
    )
    command = [sys.executable, "-c", script]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    lines = [line for each in runs for line in each.communicate()[0].splitlines()]
    assert lines.count("built") == 1
    assert len(lines) == 4 and len(set(lines)) == 2


def test_the_least_recently_used_go_first_but_none_in_use(monkeypatch):
    entries = [cached("kind", n, writing(bytes(400 << 10))) for n in range(4)]
    for age, entry in zip((300, 100, 200), entries, strict=False):
        os.utime(entry, (age, age))
    monkeypatch.setenv("COOSCA_CACHE_MIB", "1")
    trim_cache()
    assert [entry.exists() for entry in entries] == [True, False, False, True]
    monkeypatch.setenv("COOSCA_CACHE_MIB", "0")
    trim_cache()
    assert [entry.exists() for entry in entries] == [False, False, False, True]


def test_emptying_spares_the_users_files_and_builds_under_way(tmp_path, monkeypatch):
    monkeypatch.setenv("COOSCA_CACHE", str(tmp_path))
    (tmp_path / "thesis.tex").write_text("mine")
    old, scratch = cached("kind", 1, writing(bytes(5000))), scratch_folder("other")
    started, emptied = Event(), Event()

    def slow(folder):
        (folder / "out").write_text("kept")
        started.set()
        emptied.wait()

    with ThreadPoolExecutor() as pool:
        building = pool.submit(cached, "kind", 2, slow)
        started.wait()
        freed = empty_cache()
        emptied.set()
        assert (building.result() / "out").read_text() == "kept"
    assert freed >= 5000 and not old.exists() and not scratch.exists()
    assert (tmp_path / "thesis.tex").read_text() == "mine"


def test_a_cache_that_cannot_be_made_names_the_variable(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("COOSCA_CACHE", str(tmp_path / "file"))
    with pytest.raises(CooscaError, match="Set COOSCA_CACHE"):
        content(1, b"")
