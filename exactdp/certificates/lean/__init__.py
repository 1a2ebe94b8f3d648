"""A certificate as a theorem of Lean 4. The .lean files here are its theory; docs/proofs.md says what they prove."""

from exactdp.certificates.lean.text import certificate_in, is_lean, lean_text

__all__ = ["certificate_in", "is_lean", "lean_text"]
