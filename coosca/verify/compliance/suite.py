"""Finding the architectural tests: a user's checkout, the packaged ones, or generated ones."""

import re
from dataclasses import dataclass
from pathlib import Path

from coosca.errors import CooscaError
from coosca.isa import Hart
from coosca.software import vendor_folder
from coosca.verify.compliance.generated import generated_folder
from coosca.verify.compliance.needs import Needs

_TOP = "riscv-test-suite"


@dataclass(frozen=True)
class Suite:
    tests: Path
    headers: Path
    """The folder with arch_test.h."""
    kind: str
    """`official`, or `generated`."""
    description: str

    def candidates(self, hart: Hart) -> dict[str, Path]:
        """The sources for this register width, by name."""
        paths = sorted(path for path in self.tests.rglob("*.S") if path.is_file())
        found = {}
        for path in (path for path in paths if Needs(path).is_for(hart)):
            name = path.relative_to(self.tests).with_suffix("").as_posix().replace("/src/", "/")
            name = re.sub(r"[^\w./+-]", "_", name)  # riscof puts names in its page unescaped.
            while name in found:
                name += "_"
            found[name] = path
        return found


def find_suite(folder: Path | str | None, hart: Hart) -> Suite:
    if folder is not None:
        return _users_suite(Path(folder).expanduser())
    packaged = vendor_folder() / "riscv-arch-tests" / _TOP
    if hart.xlen == 32:
        return Suite(packaged, packaged / "env", "official", "the packaged official tests")
    description = "a generated suite, not the official tests"
    return Suite(generated_folder(), packaged / "env", "generated", description)


def _users_suite(given: Path) -> Suite:
    if not given.is_dir():
        raise CooscaError(f"There is no folder {given}. Name a checkout of riscv-arch-test.")
    tests = given.resolve()
    if (tests / _TOP).is_dir():
        tests /= _TOP
    for above in (tests, *tests.parents):
        if (above / "env" / "arch_test.h").is_file():
            return Suite(tests, above / "env", "official", f"the tests in {given}")
    raise CooscaError(
        f"Found no {_TOP}/env/arch_test.h in or above {given}. Name a checkout of release 3.x of "
        "riscv-arch-test, or a folder inside it. Later releases build ELFs for `coosca run`."
    )
