"""Grades 128 different submissions of the ALU lab: `python tests/teach/benchmark.py`."""

import ctypes
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

SOLUTION = Path(__file__).parent / "solutions" / "alu" / "alu.py"
MISTAKES = ["left & right", "left | right", "left ^ right", "left < right", "left - right"]
MISTAKES += ["total[:32].as_signed()", "left.as_signed() < right.as_signed()"]
SET_CHILD_SUBREAPER = 36


def main(folder):
    for number in range(128):
        text = SOLUTION.read_text()
        for bit, mistake in enumerate(MISTAKES):
            text = text.replace(mistake, "left") if number >> bit & 1 else text
        (folder / "in" / f"s{number}").mkdir(parents=True)
        (folder / "in" / f"s{number}" / "alu.py").write_text(text)

    # bubblewrap does not wait for its sandbox, whose CPU time would otherwise go uncounted.
    ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1)
    command = [sys.executable, "-m", "coosca", "grade", "alu", "in", "-o", "out", "--jobs", "2"]
    began, memory = time.monotonic(), []
    grader = psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    while grader.poll() is None:
        with suppress(psutil.Error):
            memory.append(sum(each.memory_info().rss for each in [grader, *grader.children()]))
        time.sleep(1)
    with suppress(ChildProcessError):
        while os.wait():
            pass
    scores = [float(score) for score in re.findall(r"([\d.]+)/100", grader.stdout.read())]
    assert grader.returncode == 0 and len(scores) == 128 and scores.count(100) == 1, scores
    quarters = [max(memory[n * len(memory) // 4 :][: len(memory) // 4]) >> 20 for n in range(4)]
    print(f"{time.monotonic() - began:.0f} s of wall time, {sum(os.times()[2:4]):.0f} s of CPU")
    print(f"The grader and its workers, at their peak in each quarter: {quarters} MiB")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        main(Path(name))
