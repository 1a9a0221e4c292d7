"""Proofs with SymbiYosys: of the pipeline, the buses, the expander, and what a core retires."""

from coosca.verify.formal.proofs import verify_formal

__all__ = ["verify_formal"]
