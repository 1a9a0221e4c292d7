"""What students and teachers can do, and what they cannot, on one real server."""

import io
import json
import re
import zipfile
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection

import pytest

from tests.server.support import PASSWORD, RIGHT, Visitor, coosca, parity_zip, zip_of

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def people(teacher):
    teacher.add_lab(question_points=10)
    return teacher.students("s1", "s2")


@pytest.fixture(scope="module")
def marked(teacher, people):
    """The first student has a failed check with its wave, and a marked submission."""
    student = people[0]
    student.save("# private words\ndef parity(word):\n    return word[0]\n")
    results, receipt = student.check(), student.hand_in()
    return results, student.finished(receipt.url)


def hours_from_now(hours):
    return f"{datetime.now(UTC) + timedelta(hours=hours):%Y-%m-%dT%H:%M}"


def test_a_failed_check_has_its_wave(people, marked):
    assert "5 of 15 points" in marked[0].words and "Wrong parity." in marked[0].words
    assert "file:" not in marked[0].text and "/tmp" not in marked[0].text
    address = marked[0].find(r'href="(/jobs/[^"]*)#2"')
    assert "$var wire 8" in people[0].get(address.replace("/view/", "/files/")).text


def test_scores_for_canvas(teacher, marked):
    def upload(*ids):
        rows = "".join(f"Somebody,{each},,\n" for each in ids)
        roster = ("roster", "list.csv", f"Student,ID,SIS Login ID,Section\n{rows}".encode())
        return teacher.post("/class/labs/parity/upload.csv", roster)

    _, _, *lines = upload("s1", "s2").text.splitlines()
    assert lines == ["Somebody,s1,,,,5", "Somebody,s2,,,,0"]
    assert "lacks" in upload("s2").words


def test_nobody_else_sees_a_students_work(server, teacher, people, marked):
    owner, other = people
    wave = marked[0].find(r'href="(/jobs/[^"#]*)')
    version = owner.get("/labs/parity/history").find(r'href="(/labs/parity/history/\d+)"')
    own = [wave, wave.replace("/view/", "/files/"), marked[1].url, f"{marked[1].url}?part", version]
    code = marked[1].url.rpartition("/")[2]
    staff = ["", "settings", "gradebook.csv", "similar", f"students/{owner.number}"]
    staff = [f"/class/labs/parity/{path}" for path in staff]
    staff += ["/class/people", "/class/people/links.csv", "/class/boards", "/class/gradebook.csv"]
    staff.append(f"/class/submissions/{code}.zip")
    assert {owner.get(path).status for path in own} == {200}
    assert {teacher.get(path).status for path in staff} == {200}
    assert {other.get(path).status for path in own + staff} == {404}
    assert all("/sign-in" in Visitor(server).get(path).url for path in own + staff)
    actions = [version, "/class/labs/add", "/class/people/roster", f"/class/people/{owner.number}"]
    actions += [f"/class/labs/parity/{path}" for path in ("grade", "release", "settings")]
    actions.append("/class/labs/parity/upload.csv")
    assert {other.post(path, action="reset", released="yes").status for path in actions} == {404}
    assert "private words" in teacher.get(f"/class/labs/parity/students/{owner.number}").text


def test_hidden_checks_stay_hidden_and_marks_wait_for_their_release(teacher, people, marked):
    student, receipt = people[0], marked[1].url
    page = f"/class/labs/parity/students/{student.number}"
    seen = teacher.get(page).find(r'name="seen" value="(\w+)"')
    teacher.post(page, action="marking", question_score=7.5, comment=f"={MARKUP}", seen=seen)
    assert "SECRET message" in teacher.get(page).text
    assert "onerror" not in student.get(receipt).text + student.get("/").text

    late = teacher.post(page, action="marking", question_score=1, comment="", seen=seen)
    assert "Somebody has marked this meanwhile, with 7.5" in late.words

    teacher.post("/class/labs/parity/release", released="yes")
    released = student.get(receipt)
    assert "takes no more work" in student.hand_in(RIGHT).words
    teacher.post("/class/labs/parity/release", released="no")
    assert "12.5 of 30 points" in released.words and "Hidden checks 0 of 5" in released.words
    assert MARKUP in released.words and MARKUP not in released.text
    row = teacher.gradebook()["s1"]
    assert (row["score"], row["comment"], row["SECRET check"]) == ("12.5", f"'={MARKUP}", "0")

    pages = [student.get(f"/labs/parity/{part}") for part in ("", "checks", "pictures/0")]
    download = zipfile.ZipFile(io.BytesIO(student.get("/labs/parity/download").content))
    texts = [each.content for each in [*pages, released]]
    assert not any(b"SECRET" in text for text in [*texts, *map(download.read, download.namelist())])
    assert "parity/gate.svg" in download.namelist() and "<svg" in pages[2].text
    assert "<script>alert" not in pages[0].text
    for path in ("pictures/1", "hidden/answer.svg", "solution.py"):
        assert student.get(f"/labs/parity/{path}").status == 404


def test_the_graders_fault_is_no_score_and_is_told_only_to_the_staff(teacher, people):
    student = people[1]
    receipt = student.finished(student.hand_in(f"{RIGHT}# trip the grader\n").url)
    assert "could not mark this yet" in receipt.words and "SECRET" not in receipt.text
    row = teacher.gradebook()["s2"]
    assert (row["status"], row["score"]) == ("not graded", "") and "SECRET fault" in row["notes"]


def test_a_closed_lab_does_not_exist_for_students(teacher, people):
    lab = teacher.add_lab(is_open="")
    for path in ("", "download", "checks", "pictures/0"):
        assert people[0].get(f"/labs/{lab}/{path}").status == 404
        assert teacher.get(f"/labs/{lab}/{path}").status == 200


def test_a_stale_tab_neither_saves_nor_hands_in_and_its_text_is_kept(teacher, people):
    student = people[1]
    before = {name: file["revision"] for name, file in student.files().items()}
    assert student.save("first tab").status == 200
    refused = student.save("second tab", base=before["parity.py"])
    assert (refused.status, refused.json()["text"]) == (409, "first tab")
    assert student.files()["parity.py"]["text"] == "first tab"
    handed_in = student.post("/labs/parity/hand-in", revisions=json.dumps(before))
    assert "nothing was handed in" in handed_in.words

    newest = student.get("/labs/parity/history").find(r'href="(/labs/parity/history/\d+)"')
    student.post(newest)
    assert student.files()["parity.py"]["text"] == "second tab"
    newest = student.get("/labs/parity/history").find(r'href="(/labs/parity/history/\d+)"')
    assert "first tab" in student.get(newest).text


@pytest.mark.parametrize(
    "name, text, complaint",
    [
        ("../parity.py", "", "will not do as a file's name"),
        ("job.pickle", "", "will not do as a file's name"),
        ("PARITY.py", "", "differ only in case"),
        ("parity.py", "\0", "is not text"),
        ("parity.py", "\ud800", "is not text"),
        ("parity.py", "x" * (1 << 20), "over 1 MiB"),
        ("parity.py", 7, "must be JSON"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_file_is_refused_by_name(people, name, text, complaint):
    before = people[1].files()
    refused = people[1].save(text, name)
    assert refused.status == 400 and complaint in refused.json()["error"]
    assert people[1].files() == before


def test_an_upload_replaces_files_and_a_bad_one_changes_nothing(people):
    def upload(name, content):
        return student.post("/labs/parity/files", ("files", name, content), action="upload")

    student, text = people[1], "# 奇偶校验：数一数这个字里有多少个一\nx = 1\n"  # noqa: RUF001
    windows = text.replace("\n", "\r\n").encode("gb18030")
    upload("work.zip", zip_of({"lab/Parity.py": windows, "lab/answers.md": "Three deep."}))
    files = student.files()
    assert (files["parity.py"]["text"], files["answers.md"]["text"]) == (text, "Three deep.")
    assert "damaged" in upload("work.zip", b"PK nonsense").words
    assert "leads out of its folder" in upload("work.zip", zip_of({"../parity.py": ""})).words
    assert "neither a zip nor a source" in upload("work.docx", b"").words
    assert student.files() == files


def test_a_request_over_the_limit_is_refused_before_it_is_read(server):
    connection = HTTPConnection("127.0.0.1", server.port)
    connection.request("POST", "/labs/parity/files", headers={"Content-Length": str(33 << 20)})
    assert connection.getresponse().status == 413
    connection.close()


def test_deadlines_penalties_and_extensions(teacher, people):
    student = people[0]
    dates = {"deadline": hours_from_now(-25), "penalty": 10}
    lab = teacher.add_lab(**dates, closes=hours_from_now(-1))
    assert "This lab closed on" in student.hand_in(RIGHT, lab).words

    teacher.set(lab, **dates)
    receipt = student.hand_in(RIGHT, lab)
    assert "2 days late, with a penalty of 20%" in receipt.words
    assert student.hand_in(lab=lab).url == receipt.url
    assert teacher.all_graded(lab)["s1"]["score"] == "16"

    page = f"/class/labs/{lab}/students/{student.number}"
    assert "no later than" in teacher.post(page, action="extension", extension="2020-01-01").words
    teacher.post(page, action="extension", extension=hours_from_now(1))
    book = teacher.gradebook(lab)
    assert (book["s1"]["score"], book["s2"]["score"], book["s2"]["status"]) == (
        "20",
        "0",
        "missing",
    )

    shanghai = teacher.set(lab, time_zone="Asia/Shanghai", deadline="2031-03-09T02:30")
    assert "Due Sun 9 Mar 2031, 02:30 (Asia/Shanghai)" in shanghai.words
    skipped = teacher.set(lab, time_zone="America/New_York", deadline="2031-03-09T02:30")
    assert "may be ambiguous or it may not exist" in skipped.words


def test_lab_submit_hands_in_a_downloaded_folder(server, teacher, people, tmp_path):
    student, home = people[0], {"XDG_CONFIG_HOME": str(tmp_path / "config")}
    zipfile.ZipFile(io.BytesIO(student.get("/labs/parity/download").content)).extractall(tmp_path)
    (tmp_path / "parity" / "parity.py").write_text(f"{RIGHT}# from home\n")
    key = student.post("/account", new_key="").find(r'id="key"[^>]*value="(\w+)"')

    wrong = coosca("lab", "submit", tmp_path / "parity", env=home, input="0" * 40)
    assert wrong.returncode == 125 and "does not know that key" in wrong.stderr
    first = coosca("lab", "submit", tmp_path / "parity", env=home, input=key)
    receipt = student.get(re.search(r"receipt: +(\S+)", first.stdout)[1])
    assert "from home" in receipt.text and "answers.md" in receipt.text
    assert "from home" not in student.files()["parity.py"]["text"]
    again = coosca("lab", "submit", tmp_path / "parity", env=home)
    assert "had handed in these very files" in again.stdout and receipt.url in again.stdout


def test_a_link_works_once_and_a_reset_ends_all_that_came_before(server, teacher):
    (link,) = teacher.enrol("S3")
    assert Visitor(server).get(link[:-1]).status == 410
    student = teacher.signed_in(link)
    assert Visitor(server).get(link).status == 410

    guesser = Visitor(server)
    statuses = [guesser.sign_in(name, "guess").status for name in ("s3", "S3", " s3", "S3", "s3")]
    assert statuses == [200, 200, 200, 200, 429] and guesser.sign_in("s3").status == 429

    page = teacher.post(f"/class/people/{student.number}", action="reset")
    assert "/sign-in" in student.get("/").url
    student = teacher.signed_in(page.find(r'id="link"[^>]*value="([^"]+)"'))
    assert "Your labs" in guesser.sign_in("S3", PASSWORD).words
    teacher.post(f"/class/people/{student.number}", action="remove")
    assert "/sign-in" in student.get("/").url


def test_an_assistant_marks_but_does_not_rule(teacher, people):
    page = teacher.post("/class/people", roster_id="a1", name=MARKUP, role="assistant")
    assert MARKUP not in page.text + teacher.get("/class/people").text
    assistant = teacher.signed_in(page.find(r'id="link"[^>]*value="([^"]+)"'))
    student = f"/class/labs/parity/students/{people[0].number}"
    assert assistant.get(student).status == 200
    for path in ("people", "people/1", "labs/add", "labs/parity/release", "labs/parity/settings"):
        assert assistant.post(f"/class/{path}", action="reset").status == 404
    assert assistant.post(student, action="extension", extension="2099-01-01").status == 404
    assert "a1" not in teacher.gradebook()


def test_other_sites_and_other_host_names_get_nothing(server, people):
    assert people[0].get("/labs/parity/checks", b"").status == 403
    assert people[0].get("/", headers={"Host": "other.example"}).status == 400
    page = people[0].get("/")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert page.headers["Cache-Control"] == "no-store"
    assert all(cookie.has_nonstandard_attr("HttpOnly") for cookie in people[0].cookies)
    assert server.host == "127.0.0.1" and server.folder.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "content, complaint",
    [
        (b"words", "is not a zip"),
        (zip_of({"a.txt": ""}), "has 0 files called lab.toml"),
        (parity_zip(**{"lab.toml": "format = 9"}), "parity/lab.toml must have `format = 1`"),
    ],
    ids=["not a zip", "no lab", "bad settings"],
)
def test_a_bad_lab_is_refused(teacher, content, complaint):
    assert complaint in teacher.post("/class/labs/add", ("archive", "lab.zip", content)).words


def test_a_bad_roster_adds_nobody(teacher):
    roster = ("roster", "roster.csv", b"id,name\nn1,One\nteacher,Two\n")
    assert "teacher is on the staff" in teacher.post("/class/people/roster", roster).words
    assert "n1" not in teacher.get("/class/people/links.csv").rows()
