"""A lab in Verilog on the class server."""

import io
import zipfile

import pytest

from tests.teach.answers import SOLUTIONS


@pytest.mark.slow
def test_a_student_changes_to_verilog(teacher):
    teacher.add_lab(shipped="alu")
    (student,) = teacher.students("s1")
    assert "Change to Verilog" in student.get("/labs/alu/").words
    student.save("# mine", "alu.py", "alu")
    student.post("/labs/alu/files", action="verilog")
    assert set(student.files("alu")) == {"alu.v", "design.py", "answers.md"}
    assert "Before changing to Verilog" in student.get("/labs/alu/history").words

    latch = (SOLUTIONS / "alu/verilog/alu.v").read_text().replace("default: result = total;", "")
    student.save(latch, "alu.v", "alu")
    assert "alu.v:15: result is a latch" in student.check("alu").words
    assert "alu.v:15" in student.finished(student.hand_in(lab="alu").url).words
    packed = zipfile.ZipFile(io.BytesIO(student.get("/labs/alu/download").content)).namelist()
    assert "alu/alu.v" in packed and "alu/alu.py" not in packed

    student.post("/labs/alu/files", action="amaranth")
    assert set(student.files("alu")) == {"alu.py", "answers.md"}
