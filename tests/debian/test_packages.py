import random
import subprocess
from itertools import pairwise

import pytest

from coosca.debian.deb import files_of, uncompressed
from coosca.debian.packages import compare_versions, field
from coosca.debian.resolving import find, in_rounds, resolve
from coosca.errors import CooscaError
from tests.debian.archive import catalogue, deb, package


def names(packages):
    return [each.name for each in packages]


def chosen(wanted, *others, installed=()):
    return names(resolve([wanted], catalogue(wanted, *others), installed))


def test_versions_sort_as_the_policy_says():
    rising = ["1~~", "1~~a", "1~", "1", "1-1", "1-1+b1", "1a", "1+a", "1.2", "1.10", "2", "1:0"]
    for older, newer in pairwise(rising):
        assert (compare_versions(older, newer), compare_versions(newer, older)) == (-1, 1)
    assert compare_versions("0:1.01-0", "1.1") == 0


@pytest.mark.slow
def test_versions_sort_as_in_dpkg():
    choose = random.Random(1).choices
    for _ in range(300):
        one, other = ("1" + "".join(choose(["0", "1", *"a~+.", "-1"], k=3)) for _ in "ab")
        operator = ["lt", "eq", "gt"][compare_versions(one, other) + 1]
        subprocess.run(["dpkg", "--compare-versions", one, operator, other], check=True)


def test_a_field_is_not_found_inside_another():
    text = "Pre-Depends: a\nDescription: one\n Depends: two\nDepends: b,\n c\n"
    assert (field(text, "Depends"), field(text, "Size")) == ("b,\n c", "")


def test_needs_come_first_and_suggestions_not_at_all():
    a = package("a", Depends="b:any (>= 1)", Recommends="d")
    assert chosen(a, package("b", Pre_Depends="c"), package("c"), package("d")) == ["c", "b", "a"]


def test_a_circle_is_installed_once():
    assert chosen(package("a", Depends="b"), package("b", Depends="a")) == ["b", "a"]


def test_a_choice_takes_what_is_needed_anyway():
    others = package("b"), package("c"), package("d", Depends="c")
    assert chosen(package("a", Depends="b | c, d"), *others) == ["c", "d", "a"]
    assert chosen(package("a", Depends="absent | b | c"), *others) == ["b", "a"]


def test_a_provided_name_meets_a_bound_only_with_a_version():
    others = package("b", Provides="x"), package("c", Provides="x (= 2)")
    assert chosen(package("a", Depends="x (>= 2)"), *others) == ["c", "a"]


def test_what_is_installed_is_upgraded_only_where_it_must_be():
    old = [package("lib"), package("tool", Depends="lib (= 1)"), package("other")]
    new = package("lib", "2"), package("tool", "2", Depends="lib (= 2)"), package("other", "2")
    assert chosen(package("a", Depends="lib, other"), *new, installed=old) == ["a"]
    assert chosen(package("a", Depends="lib (>> 1)"), *new, installed=old) == ["lib", "a", "tool"]


def test_a_need_that_cannot_be_met_is_named():
    with pytest.raises(CooscaError, match=r"a cannot be installed. It needs b \(>= 2\) or c,"):
        chosen(package("a", Depends="b (>= 2) | c"), package("b"))


def test_a_round_ends_before_a_package_that_needs_one_of_it_set_up():
    order = [package("a"), package("b", Depends="a"), package("c", Pre_Depends="b"), package("d")]
    assert [names(each) for each in in_rounds(order)] == [["a", "b"], ["c", "d"]]


def test_finding_what_the_user_means():
    archive = catalogue(
        package("gawk", Provides="awk, nawk"), package("mawk", Provides="awk"), package("python3")
    )
    assert find("nawk", archive).name == "gawk"
    with pytest.raises(CooscaError, match="provide awk: gawk, mawk"):
        find("awk", archive)
    with pytest.raises(CooscaError, match=r"no package Pyton3 .*Did you mean python3\?"):
        find("Pyton3", archive)


def test_a_package_without_compression_has_the_same_files(tmp_path):
    (packed := tmp_path / "a.deb").write_bytes(deb({"odd": b"abc", "usr/even": b"ab"}))
    (plain := tmp_path / "b.deb").write_bytes(uncompressed(packed))
    assert b"abc" in plain.read_bytes()
    for path in (packed, plain):
        files = {member.name: read() for member, read in files_of(path)}
        assert files == {"./odd": b"abc", "./usr/even": b"ab"}
