"""Random programs: generating them, running them in lock step, and shrinking those that fail."""

from coosca.verify.random.campaign import verify_random
from coosca.verify.random.generate import generate
from coosca.verify.random.program import RandomProgram

__all__ = ["RandomProgram", "generate", "verify_random"]
