"""Checking a design: ISA tests, compliance, random programs and proofs."""

from coosca.verify.isa import verify_isa
from coosca.verify.recipe import Recipe
from coosca.verify.report import Report, TestResult

__all__ = ["Recipe", "Report", "TestResult", "verify_isa"]
