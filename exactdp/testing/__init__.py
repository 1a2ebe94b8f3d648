"""An exact oracle for testing other solvers: generated models, and assertions that accept any optimal policy."""

from exactdp.testing.strategies import discounts, mdps, policies

__all__ = ["discounts", "mdps", "policies"]
