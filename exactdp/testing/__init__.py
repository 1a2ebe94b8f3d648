"""An exact oracle for testing other solvers: generated models, and assertions that accept any optimal policy."""

from typing import TYPE_CHECKING

from exactdp.testing.assertions import assert_optimal_policy, assert_values_close

if TYPE_CHECKING:
    from exactdp.testing.strategies import discounts, mdps, policies
else:

    def __getattr__(name: str) -> object:
        # Only the strategies need Hypothesis.
        if name not in __all__:
            raise AttributeError(f"module 'exactdp.testing' has no attribute {name!r}")
        from exactdp.testing import strategies

        return getattr(strategies, name)


__all__ = ["assert_optimal_policy", "assert_values_close", "discounts", "mdps", "policies"]
