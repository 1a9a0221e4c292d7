"""The whole mutation benchmark: python -m tests.verify.mutation_campaign [DESIGN...]"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from coosca.verify.mutation import verify_mutation
from tests.programs.test_cases import FOLDER, build
from tests.software.support import design

# Designs share bricks, so each has a seed of its own, or they would share mutants too.
SEED_AND_MUTANTS = {"five_stage": (1, 120), "tiny": (2, 50), "standard": (3, 30)}


def cases():
    with TemporaryDirectory() as folder:
        return [replace(build(s, Path(folder)), name=s.stem) for s in sorted(FOLDER.glob("*.S"))]


def main(names):
    ok = True
    for name in names:
        seed, mutants = SEED_AND_MUTANTS[name]
        programs = cases() if name == "standard" else []
        report = verify_mutation(design(name), mutants=mutants, seed=seed, programs=programs)
        for test in report.tests:
            print(f"{name} [{test.details['outcome']}] {test.name}: {test.reason}")
        counts = {kind: dict(report.extra[kind]) for kind in ("faults", "mutants")}
        print(name, counts, flush=True)
        ok &= report.ok
    return 0 if ok else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or SEED_AND_MUTANTS))
