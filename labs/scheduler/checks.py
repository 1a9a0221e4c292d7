from coosca.teach import Work, Wrong, check


def scene(work: Work, letter: str, number: int, printed: list[object], *, traps: int) -> None:
    program, given = work.compile("main.c", "kernel.c"), f"{letter} {number}"
    ran = program.expect(given, " ".join(map(str, printed)), max_cycles=1_000_000)
    if ran.traps < traps:
        raise Wrong(
            "The answer is right, but the tasks did not take turns through traps.",
            given=given,
            expected=f"{traps} traps or more",
            actual=ran.traps,
            look=program.viewer(given),
        )


def laps(number: int, tasks: list[int]) -> list[int]:
    return [task for lap in range(number + 2) for task in tasks if lap < number + task]


def hashed(number: int, task: int) -> int:
    total, lanes = task, [number + task + n for n in range(20)]
    for _ in range(300):
        for n in range(20):
            lanes[n] = (5 * lanes[n] + lanes[(n + 1) % 20]) % 2**64
        total += lanes[0]
    return total % 2**64 % 1000003


@check("a system call", points=15)
def system_call(work: Work) -> None:
    scene(work, "a", 35, [42, 77], traps=2)


@check("yield and exit", points=25)
def yields(work: Work) -> None:
    scene(work, "y", 3, [*laps(3, [0, 1, 2]), "done"], traps=15)


@check("a task that returns", points=10)
def returns(work: Work) -> None:
    scene(work, "r", 10, [10, 11, 12, "done"], traps=3)


@check("a task that faults", points=10)
def faults(work: Work) -> None:
    scene(work, "f", 2, [0, 1, *laps(2, [0, 2])[1:], "done"], traps=8)


@check("the timer takes turns away", points=25)
def preemption(work: Work) -> None:
    scene(work, "g", 12, [*[0, 1, 2] * 4, "done"], traps=12)


@check("registers survive an interrupt", points=15)
def registers(work: Work) -> None:
    scene(work, "h", 9, [*(hashed(9, task) for task in range(3)), "done"], traps=12)
