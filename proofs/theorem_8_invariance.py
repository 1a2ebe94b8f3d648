"""Theorem 8. Three changes of reward that keep the optimal policies.

(a) Multiplying all rewards by c > 0 multiplies V* by c, in every setting. (b) If no state is terminal,
and γ < 1 or there is a horizon, adding c to all rewards adds cΣγᵗ to V*. (c) If γ < 1, there is no horizon,
and Φ is 0 at terminal states, then the rewards r + γΦ(s') − Φ(s) have the optimal values V* − Φ.

Proof. Each change acts on the return of every single run in the same increasing way, whatever
the policy: (a) multiplies it by c; (b) adds cΣγᵗ, because every run has the same length; (c) adds
Σγᵗ(γΦ(s_(t+1)) − Φ(s_t)), which telescopes to −Φ(s₀) since γᵗΦ(s_t) tends to 0. So every policy's values
change in that way, and the order among policies stays. ∎
"""

from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import exactdp
from exactdp.theorems.policies import invariance
from proofs.instances import failing, instances, model, vector

scales = st.fractions("1/7", 5, max_denominator=7).map(mpq)
shifts = st.fractions(-5, 5, max_denominator=7).map(mpq)


@given(instances() | instances(gamma=1, ending="always") | instances(horizon=3), scales)
def test_scaling(instance, scale):
    assert invariance(instance.solution, scale, None, None).passed


@given(instances(ending="never") | instances(ending="never", gamma=1, horizon=3), shifts)
def test_shifting(instance, shift):
    assert invariance(instance.solution, mpq(1), shift, None).passed


@given(instances())
def test_shaping(instance):
    assert invariance(instance.solution, mpq(1), None, instance.u).passed


def test_counterexample_a_negative_scale():
    best = exactdp.solve(exactdp.load("chain4"))
    assert "states whose actions scaling changes" in failing(invariance(best, mpq(-1), None, None))


def test_counterexample_with_a_terminal_state_a_shift_pays_for_staying_alive():
    best = exactdp.solve(model("a quit T 1 0", "a linger a 1 -1", gamma="1/2"))
    assert "states whose actions shifting changes" in failing(invariance(best, mpq(1), mpq(5), None))


def test_counterexample_at_gamma_one_the_potential_of_an_endless_run_is_never_paid_back():
    mdp = model("a quit T 1 1", "a enter b 1 0", "b idle b 1 0", gamma=1)
    assert "states whose actions shaping changes" in failing(
        invariance(exactdp.solve(mdp), mpq(1), None, vector(mdp, 0, 5))
    )
