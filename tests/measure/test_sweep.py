import csv
import json
import shutil
from importlib import import_module

import pytest

from coosca.errors import CooscaError
from coosca.measure import Cost, Point, Score, sweep, write_results
from coosca.measure.point import mark_pareto
from coosca.measure.results import check_folder
from coosca.measure.table import as_csv
from coosca.simulate import load_design
from coosca.verify import Recipe, verify_isa
from tests.software.support import coosca, write

sweeping = import_module("coosca.measure.sweep")

# Its hardware is that of the shipped designs, so their models serve.
DESIGN = """
from helper import load

def design(base: str = "five_stage"):
    return load(base)
"""
HELPER = """
import five_stage, tiny

def load(name):
    return {"five_stage": five_stage, "tiny": tiny}[name].design()
"""
GRID = {"base": ["five_stage", "tiny"]}


@pytest.fixture
def own_design(tmp_path):
    write(tmp_path, "设计/helper.py", HELPER)
    return write(tmp_path, "设计/mine.py", DESIGN)


def point(cycles, luts=None, fmax=None, **settings):
    scores = {f"p{n}": Score(f"p{n}", each, 1) for n, each in enumerate(cycles)}
    return Point(settings, scores, Cost(luts, 0, 0, 0, fmax) if luts else None)


def front(*points):
    mark_pareto(points)
    return [each.pareto for each in points]


def test_the_pareto_front():
    assert front(point([9], 1), point([5], 2), point([6], 3), point([5], 2)) == [1, 1, 0, 1]
    assert front(point([100], 1, fmax=50), point([90], 2, fmax=40)) == [True, False]
    assert front(point([1, 9]), point([9, 1]), point([9, 2]), Point({}, errors=["x"])) == [
        1,
        1,
        0,
        0,
    ]


def test_a_failed_point_does_not_lose_the_others(own_design, tmp_path):
    words = ["sweep", "hello", "--design", own_design, "--set", "base=five_stage,=absent, tiny"]
    status, output, _ = coosca(*words, "--json", "points.json", cwd=tmp_path)
    with (tmp_path / "sweep" / "results.csv").open() as file:
        fast, failed, slow = csv.DictReader(file)
    assert status == 1 and "FAILED base==absent" in output
    assert 0 < int(fast["hello cycles"]) < int(slow["hello cycles"])
    assert (fast["Pareto"], slow["Pareto"], failed["base"]) == ("yes", "no", "'=absent")
    assert "KeyError" in failed["error"]
    assert len(json.loads((tmp_path / "points.json").read_text())["points"]) == 3
    assert "base=tiny" in (tmp_path / "sweep" / "pareto.svg").read_text()


def test_it_resumes_but_never_from_stale_results(own_design, tmp_path, monkeypatch):
    source = write(tmp_path, "a.c", "int main(void) { return 0; }")
    measured, measure = [], sweeping.measure

    def interrupted_once(soc, *rest, **more):
        measured.append(soc.core.xlen)
        if len(measured) == 2:
            raise KeyboardInterrupt
        return measure(soc, *rest, **more)

    def again():
        return sweep(own_design, GRID, [source], folder=tmp_path / "out", jobs=1)

    monkeypatch.setattr(sweeping, "measure", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        again()
    assert again() == again() and measured == [64, 32, 32]
    source.write_text("int main(void) { volatile int n = 0; return n; }")
    again()
    own_design.with_name("helper.py").write_text(HELPER + "# edited")
    again()
    assert len(measured) == 7


@pytest.mark.parametrize(
    ("grid", "programs", "message"),
    [
        ({"forwardin": ["true"]}, ["hello"], "Did you mean forwarding"),
        ({"forwarding": ["true", "maybe"]}, ["hello"], "cannot be 'maybe'"),
        ({"forwarding": []}, ["hello"], "a list of values"),
        ({"forwarding": ["true"]}, ["helo"], "Did you mean hello"),
        ({"xlen": range(3000)}, ["hello"], "the limit is 2,000"),
    ],
)
def test_slips_are_refused_before_any_work(grid, programs, message):
    with pytest.raises(CooscaError, match=message):
        sweep("five_stage", grid, programs)


def test_a_users_files_are_not_overwritten(tmp_path):
    write(tmp_path, "results.csv", "mine")
    with pytest.raises(CooscaError, match="not from a sweep"):
        check_folder(tmp_path)
    write(tmp_path, "journal.json", '{"diary": 1}')
    with pytest.raises(CooscaError, match="not a sweep's journal"):
        sweep("five_stage", {"xlen": [64]}, ["hello"], folder=tmp_path)


def test_text_stays_text_in_the_csv_and_the_plot(tmp_path):
    assert as_csv(["@a"], [["-1"], ["-1+2"], [-3]]).split() == ["'@a", "-1", "'-1+2", "-3"]
    points = [point([9], 1, name="$\\bad{<b>$"), point([5], 2, name="中文")]
    mark_pareto(points)
    write_results(points, tmp_path, "title")
    assert "name=$\\bad{&lt;b&gt;$" in (tmp_path / "pareto.svg").read_text()


def test_a_design_travels_with_the_files_that_it_imports(own_design):
    recipe = Recipe.of(load_design(own_design, {"base": "tiny"}))
    shutil.rmtree(own_design.parent)
    assert Recipe(recipe.design, recipe.settings, recipe.files).load().core.xlen == 32


@pytest.mark.slow
def test_a_cluster_needs_none_of_our_files(own_design, scheduler, tmp_path, monkeypatch):
    source = write(own_design.parent, "a.c", "int main(void) { return 0; }")
    expected = sweep(own_design, GRID, [source], jobs=1)
    soc, run_jobs = load_design(own_design), sweeping.run_jobs
    assert verify_isa(soc, only=["um-p"], scheduler=scheduler).passed == 13

    def without_the_files(*arguments, **more):
        shutil.rmtree(own_design.parent)
        return run_jobs(*arguments, **more)

    monkeypatch.setattr(sweeping, "run_jobs", without_the_files)
    assert sweep(own_design, GRID, [source], scheduler=scheduler) == expected


@pytest.mark.slow
def test_area(tmp_path):
    with_counters, without = sweep("tiny", {"counters": [True, False]}, ["hello"], area=True)
    assert with_counters.cost.flip_flops > without.cost.flip_flops + 64
    assert without.cost.luts > 500 and without.pareto
