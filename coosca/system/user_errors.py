"""Shows users the lines of their own files that an exception passed through."""

import sysconfig
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import amaranth
from amaranth.hdl import UnusedElaboratable

from coosca.errors import CooscaError, DesignError
from coosca.system.advice import advice_on_error

_PACKAGE = Path(__file__).resolve().parent.parent
_NOT_THE_USERS = (
    _PACKAGE,
    Path(amaranth.__file__).resolve().parent,
    Path(sysconfig.get_path("stdlib")).resolve(),
)


def is_users_file(name: str) -> bool:
    path = Path(name).resolve()
    shipped = path.is_relative_to(_PACKAGE.parent / "soc")
    library = shipped or any(path.is_relative_to(folder) for folder in _NOT_THE_USERS)
    return not name.startswith("<") and not library


@contextmanager
def showing_user_lines() -> Iterator[None]:
    """Turn an exception from a user's code into a DesignError that shows the user's frames."""
    try:
        yield
    except Exception as error:
        # Otherwise Amaranth buries the message under a warning for each unfinished module.
        warnings.filterwarnings("ignore", category=UnusedElaboratable)
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if is_users_file(frame.filename)]
        if isinstance(error, CooscaError):
            if not own or own[-1].filename in str(error):
                raise
            raise DesignError(f"{own[-1].filename}:{own[-1].lineno}: {error}") from error
        if not own and not isinstance(error, SyntaxError):
            raise
        lines = [*traceback.format_list(own), *traceback.format_exception_only(error)]
        lines += [advice_on_error(error)]
        raise DesignError("The design raised an exception:\n" + "".join(lines).rstrip()) from error
