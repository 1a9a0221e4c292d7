"""Each lab's solution, and plausible wrong answers made by editing it."""

from pathlib import Path

from coosca.teach import find_lab

SOLUTIONS = Path(__file__).parent / "solutions"
BRICK_LABS = ("alu", "muldiv", "hazards", "prediction", "cache", "walker")
CPU_LABS = ("cpu", "pipeline", "traps", "coremark")

# The file, the right text, the wrong text, and what the feedback must then say.
MISTAKES = {
    "primer": [
        ("primer.py", "self.value.as_signed()", "self.value", "value = 0x80"),
        ("primer.py", "m.d.comb += self.at_nine", "m.d.sync += self.at_nine", "`at_nine` is wrong"),
    ],
    "assembly": [
        ("arrays.S", "lw t1", "lwu t1", "s 2 -1 -2"),
        ("arrays.S", "ld s2, 24(sp)", "", "changed one of s0 to s11"),
    ],
    "alu": [
        ("alu.py", "left.as_signed() < right.as_signed()", "left < right", "slt with rs1"),
        ("alu.py", "total[:32].as_signed()", "total[:32]", "subw gives a wrong result"),
    ],
    "muldiv": [
        ("multiplier.py", "product[64:] - excess", "product[64:]", "mulh gives a wrong result"),
        ("divider.py", " & (divisor != 0)", "", "rs2 = 0x0"),
    ],
    "hazards": [
        ("hazards.py", "~ready", "1", "stalled for"),
        ("hazards.py", "reversed(self.", "(self.", "read a wrong operand"),
    ],
    "prediction": [
        ("predictor.py", " ^ history << 2", "", "The worst branch"),
        ("predictor.py", " & (old.data < 3)", "", "The worst branch"),
    ],
    "cache": [
        ("cache.py", "LINE = 32", "LINE = 16", "first use of a line"),
        ("cache.py", "Mux(filling, 2, 0)", "0", "was the victim"),
    ],
    "scheduler": [
        ("kernel.c", "MTIME + SLICE", "MTIME + 5 * SLICE", "the turns took"),
        ("kernel.c", "(uintptr_t)finish", "(uintptr_t)task", "r 10"),
    ],
    "walker": [
        ("walker.py", "(pte.ppn & low) != 0", "0", "a page fault"),
        ("walker.py", "with m.If(bus.ready):", "with m.If(1):", "no end in"),
    ],
    "instruction": [
        ("distance.c", "i = count & ~7ul", "i = count", "3 pixels"),
        ("unit.py", "for a, b in pairs)", "for a, b in pairs)[:9]", "The distance is wrong"),
    ],
    "device": [
        ("postbox.py", "count >= threshold", "count == threshold", "`interrupt` is wrong"),
        ("test_postbox.py", "assert postbox.interrupt ==", "_ =", "a fault in the interrupt"),
    ],
    "linux": [
        ("walker.py", "page[18:] << 3", "page[18:26] << 3", "rv64ui-v-add"),
        ("walker.py", " | page & low", "", "rv64ui-v-add"),
    ],
}


def files_in(*folders):
    return {f.name: f.read_bytes() for folder in folders for f in folder.iterdir() if f.is_file()}


def skeleton(name):
    earlier = BRICK_LABS if name == "linux" else ()
    files = files_in(*(find_lab(each).folder / "skeleton" for each in (name, *earlier)))
    return {file: files[file] for file in find_lab(name).files}


def solution(name):
    labs = BRICK_LABS if name == "linux" else [name]
    return skeleton(name) | files_in(*(SOLUTIONS / each for each in labs))


def whole_cpu(name, language, *edits):
    """A solution of the second course. Each edit is a right text and a wrong one."""
    part = "verilog" if language == "verilog" else ""
    files = files_in(SOLUTIONS / "cpu" / part)
    files = {file: text for file, text in files.items() if file.startswith("parts.")}
    files |= files_in(SOLUTIONS / name.replace("coremark", "traps") / part)
    before = "localparam " if part else "\n"
    fast = [(f"{before}FAST = 0", f"{before}FAST = 1")] if name == "coremark" else []
    for right, wrong in [*fast, *edits]:
        (file,) = (file for file, text in files.items() if right.encode() in text)
        files[file] = files[file].replace(right.encode(), wrong.encode())
    return files


def edited(name, file, right, wrong):
    files = solution(name)
    assert right.encode() in files[file]
    return files | {file: files[file].replace(right.encode(), wrong.encode())}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
