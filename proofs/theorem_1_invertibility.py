"""Theorem 1. I − γP is invertible.

Let P be non-negative with row sums at most 1, and let 0 ≤ γ < 1. Then in each row of A = I − γP the
diagonal exceeds the other entries' magnitudes by at least 1 − γ; det A > 0; A⁻¹ ≥ 0; and the rows
of A⁻¹ sum to at most 1/(1 − γ). At γ = 1, if the chain ends with probability 1, then still det A > 0 and
A⁻¹ ≥ 0, and its row sums are the expected numbers of steps.

Proof. The margin in row s is 1 − γP(s, s) − γΣ_{t≠s} P(s, t) ≥ 1 − γ. Since ‖(γP)ᵏ‖ ≤ γᵏ, the series
B = Σ (γP)ᵏ converges, and A·B = I because the product telescopes. Every term is non-negative with row
sums at most γᵏ, which gives the claims about A⁻¹ = B. The same holds for every discount t in [0, γ],
so det(I − tP) is never 0 there; it is continuous and is 1 at t = 0, so it stays positive. If γ = 1 and
the chain ends, some power of P has norm below 1, so the series again converges, for every t ≤ 1.
Row s of Pᵏ sums to the chance of lasting more than k steps, and those chances add up to the mean. ∎

The eigenvalues of A need not be real. What holds is |λ| ≥ 1 − γ.

In Lean, for γ < 1: `MDP.kernel_trivial`, and `MDP.exists_values` for a solution of V = r + γPV.
"""

import sympy
from hypothesis import given

import exactdp
from exactdp.planning.evaluation import system_matrix
from exactdp.theorems.linear_algebra import invertibility
from proofs.instances import failing, instances, model


@given(instances())
def test_discounted(instance):
    assert invertibility(instance.process).passed


@given(instances(gamma=1, ending="always"))
def test_undiscounted_chains_that_end(instance):
    assert invertibility(instance.process).passed


def test_counterexample_an_undiscounted_loop_is_singular():
    assert failing(invertibility(model("a go b 1 0", "b go a 1 0", gamma=1))) == ["det"]


def test_counterexample_rows_that_sum_to_more_than_one():
    process = model("a go a 1 0", gamma="3/4")
    doubled = 2 * system_matrix(process) - 1  # I − γP with P = [[2]].
    assert failing(invertibility(process, doubled)) == ["det", "least entry of the inverse"]


def test_the_ring_has_complex_eigenvalues():
    eigenvalues = exactdp.closed_form(exactdp.load("chain4"), "ring").matrix.eigenvals()
    assert 1 + sympy.Rational(9, 10) * sympy.I in eigenvalues
    assert min(map(abs, eigenvalues)) == sympy.Rational(1, 10)
