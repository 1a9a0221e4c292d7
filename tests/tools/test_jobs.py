import os
import socket

import pytest

from coosca.errors import CooscaError
from coosca.tools import Parcel, jobs, run_jobs


@pytest.mark.parametrize("lanes", [1, 2])
def test_one_failure_leaves_the_other_results(lanes):
    done = {d.item: (d.value, d.error) for d in run_jobs(lambda n: 6 // n, range(4), jobs=lanes)}
    assert "ZeroDivisionError" in done.pop(0)[1]
    assert done == {1: (6, None), 2: (3, None), 3: (2, None)}


def test_a_process_that_dies_takes_only_its_own_job():
    done = {d.item: d for d in run_jobs(lambda n: n or os._exit(1), range(6), jobs=2)}
    assert "died" in done.pop(0).error
    assert {item: each.value for item, each in done.items()} == {n: n for n in range(1, 6)}


def test_jobs_run_in_other_processes():
    processes = {done.value for done in run_jobs(lambda _: os.getpid(), range(4), jobs=2)}
    assert len(processes - {os.getpid()}) == 2


def test_a_parcel_carries_files(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "b.py").write_text("text")
    parcel = Parcel.pack(tmp_path, [tmp_path / "a" / "b.py"])
    assert parcel.is_at(tmp_path)
    (tmp_path / "a" / "b.py").write_text("edited")
    assert not parcel.is_at(tmp_path)
    assert (parcel.unpack() / "a" / "b.py").read_text() == "text"


def test_an_absent_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr(jobs, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(CooscaError, match="No Dask scheduler answers"):
            list(run_jobs(abs, [1], scheduler=address))
