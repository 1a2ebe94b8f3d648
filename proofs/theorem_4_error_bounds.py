"""Theorem 4. How far an iterate is from the answer.

Let γ < 1. (a) In policy evaluation the error δ_k = v_k − V_π is exactly (γP)ᵏδ₀. (b) In value iteration,
‖v_k − V*‖ ≤ γᵏ‖v₁ − v₀‖/(1 − γ), and (c) ‖v_k − V*‖ ≤ γ‖v_k − v_(k−1)‖/(1 − γ). (d) A policy π that is
greedy for any v has ‖V* − V_π‖ ≤ 2γ‖v − V*‖/(1 − γ).

Proof. (a) Subtract V_π = r + γPV_π from v_(k+1) = r + γPv_k. For the rest, Theorem 3 gives, for any u,
‖u − V*‖ ≤ ‖u − Tu‖ + γ‖u − V*‖, so ‖u − V*‖ ≤ ‖Tu − u‖/(1 − γ). Take u = v_k. Its residual
‖Tv_k − v_k‖ is at most γ‖v_k − v_(k−1)‖, which is (c), and so at most γᵏ‖v₁ − v₀‖, which is (b).
(d) Write e = ‖v − V*‖. Since T_π v = T*v, ‖V* − V_π‖ ≤ ‖T*V* − T*v‖ + ‖T_π v − T_π V_π‖, which is at
most γe + γ(e + ‖V* − V_π‖). ∎

Sweeps in place obey (b) and (c) too: by induction over the states, such a sweep is also a γ-contraction
with the fixed point V*.
"""

from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

import exactdp
from exactdp.theorems.operators import error_bounds
from proofs.instances import failing, instances, model, vector


@given(instances(), st.integers(1, 8))
def test_errors_and_bounds(instance, sweeps):
    assert error_bounds(instance.evaluation, instance.solution.vector, instance.u, sweeps).passed


@given(instances(), st.booleans())
def test_traces_keep_their_bounds(instance, in_place):
    start = instance.mdp.by_state(list(instance.u))
    run = exactdp.trace(instance.mdp, "value-iteration", steps=6, initial=start, in_place=in_place)
    for k, step in enumerate(run.steps):
        assert step.error <= min(step.bound, run.first_bound * instance.mdp.gamma**k)


def test_a_wrong_optimum_is_caught():
    mdp = model("a go a 1 1", gamma="1/2")
    assert failing(error_bounds(exactdp.evaluate(mdp), vector(mdp, 3), vector(mdp, 0), 5)) == ["error", "error"]


def test_counterexample_a_small_change_is_not_a_small_error():
    before, after = exactdp.trace(model("a go a 1 1/100", gamma="99/100"), steps=1).steps
    assert (after.values["a"] - before.values["a"], after.error) == (Fraction(1, 100), Fraction(99, 100))


def test_counterexample_at_gamma_one_value_iteration_settles_on_a_wrong_value():
    mdp = model("a idle a 1 0", "a grab b 1 1", "b pay T 1 -2", gamma=1)
    assert exactdp.trace(mdp, steps=20).steps[-1].values["a"] == 1
    assert exactdp.solve(mdp).values["a"] == 0
