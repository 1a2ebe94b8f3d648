"""Theorem 2. The Neumann series, and its tail.

Let V solve V = r + γPV, and let S_k = r + γPr + … + (γP)ᵏ⁻¹r. Then V − S_k = (γP)ᵏV exactly. If
γ < 1, then ‖V − S_k‖ ≤ γᵏ‖r‖/(1 − γ). If γ = 1 and the chain ends, with w the expected steps to the
end, then ‖V − S_k‖ ≤ ‖Pᵏw‖·‖r‖.

Proof. Put V = r + γPV into its own right side k times: V = S_k + (γP)ᵏV. For the bound, Theorem 1
gives |V| ≤ ‖r‖·A⁻¹1 in each state. That is at most ‖r‖/(1 − γ) for γ < 1, and is ‖r‖·w at γ = 1. Now apply
(γP)ᵏ, which is non-negative with norm at most γᵏ. ∎
"""

from hypothesis import given
from hypothesis import strategies as st

import exactdp
from exactdp.theorems.linear_algebra import neumann
from proofs.instances import failing, instances, model, vector


@given(instances() | instances(gamma=1, ending="always"), st.integers(0, 12))
def test_identity_and_bound(instance, terms):
    assert neumann(instance.process, instance.evaluation.vector, terms).passed


def test_the_bound_is_attained_by_a_constant_reward():
    process = model("a go a 1 3", gamma="1/2")
    tail = neumann(process, exactdp.solve(process).vector, 4).facts[0]
    assert tail.left == tail.right == 6 / 16


def test_a_vector_that_is_not_the_value_is_caught():
    process = model("a go a 1 3", gamma="1/2")
    assert failing(neumann(process, vector(process, 7), 4)) == ["error", "remainder"]
