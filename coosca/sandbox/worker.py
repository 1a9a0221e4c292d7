"""The steps of a check that run in a sandbox: `python -m coosca.sandbox.worker`.

The job is a function, pickled by the grader. Its answer is JSON, as the grader must never
unpickle what comes out of a sandbox.
"""

import gc
import json
import pickle
import sys
import traceback
from pathlib import Path
from typing import NoReturn

from coosca.errors import CooscaError
from coosca.sandbox.errors import MachineFault
from coosca.sandbox.launcher import ANSWER, JOB_FILE, MACHINE_FAULT


def main() -> None:
    gc.set_threshold(200_000)  # Elaboration makes many objects, and hardly any garbage.
    answer = Path(ANSWER).resolve()
    try:
        job = pickle.loads(Path(JOB_FILE).read_bytes())
    except Exception as error:  # None of the student's code has run yet.
        _give_up(error)
    sys.path.append(str(Path.cwd()))
    try:
        answer.write_text(json.dumps(job()))
    except MachineFault as error:
        _give_up(error)
    except Exception as error:
        sys.exit(_describe(error))
    if "pyslang" not in sys.modules:  # which would complain of leaks
        gc.freeze()  # It spares a last collection as Python ends.


def _give_up(error: Exception) -> NoReturn:
    print(_describe(error), file=sys.stderr)
    sys.exit(MACHINE_FAULT)


def _describe(error: Exception) -> str:
    """The student's own lines of the traceback, and the complaint."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).parent == Path.cwd()]
    own = [frame for frame in own if Path(frame.filename).name != "rigs.py"]
    if isinstance(error, CooscaError):
        return "".join([*traceback.format_list(own[-1:]), str(error)])
    from coosca.system.advice import advice_on_error  # Most jobs need no hardware, which is slow.

    lines = [*traceback.format_list(own[-5:]), *traceback.format_exception_only(error)]
    return "".join([*lines, advice_on_error(error)]).rstrip()


if __name__ == "__main__":
    main()
