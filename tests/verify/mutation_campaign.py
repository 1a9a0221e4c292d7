"""The whole mutation benchmark: python -m tests.verify.mutation_campaign [DESIGN...]"""

import sys

from coosca.verify.mutation import verify_mutation
from tests.software.support import design
from tests.verify.mutation_faults import FAULTS
from tests.verify.mutation_harmless import HARMLESS

# Designs share bricks, so each has a seed of its own, or they would share mutants too.
SEED_AND_MUTANTS = {"five_stage": (1, 120), "tiny": (2, 50), "standard": (3, 30), "dual": (4, 0)}
# At the usual 20 cycles, a line comes before the stores to it have filled the store buffer.
OPTIONS = {"dual": {"memory_latency": 60}}


def main(names):
    ok = True
    for name in names:
        seed, mutants = SEED_AND_MUTANTS[name]
        faults = [fault for fault in FAULTS if fault.design == name]
        soc = design(name, **OPTIONS.get(name, {}))
        report = verify_mutation(
            soc, faults=faults, mutants=mutants, seed=seed, harmless=HARMLESS.get(name)
        )
        for test in report.tests:
            print(f"{name} [{test.details['outcome']}] {test.name}: {test.reason}")
        counts = {kind: dict(report.extra[kind]) for kind in ("faults", "mutants")}
        print(name, counts, flush=True)
        ok &= report.ok
    return 0 if ok else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or SEED_AND_MUTANTS))
