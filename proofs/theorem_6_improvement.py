"""Theorem 6. Policy improvement never loses, and policy iteration ends.

Let γ < 1, and let π and π' be any policies, stochastic or not, with T_π' V_π ≥ V_π. Then V_π' ≥ V_π. If π'
is greedy for V_π and π is not optimal, then V_π' > V_π in some state. Policy iteration that keeps the
current action on ties ends, at an optimal policy.

Proof. Let g = T_π' V_π − V_π ≥ 0. Subtracting from V_π' = T_π' V_π' gives (I − γP_π')(V_π' − V_π) = g.
By Theorem 1 the inverse is I plus non-negative terms, so V_π' − V_π ≥ g ≥ 0. For a greedy π',
g = T*V_π − V_π, and by Theorem 7 that is 0 only if V_π = V*. Policy iteration changes an action only where
g > 0, so each change raises a value and lowers none. No policy can then recur, and there are finitely
many deterministic ones. It stops when g = 0, which means V_π = V*. ∎

The same proof serves at γ = 1 when every policy ends, with Theorem 9(ii) in place of Theorem 7.

In Lean, the first claim: `MDP.policy_improvement`.
"""

from hypothesis import given
from hypothesis import strategies as st

import exactdp
from exactdp.theorems.policies import improvement, textbook_iterates
from proofs.instances import failing, instances, model


def _step(before, better, optimum):
    return improvement(before.mdp, [before.vector, exactdp.evaluate(before.mdp, better).vector], optimum)


@given(instances() | instances(gamma=1, ending="always"))
def test_each_greedy_step_gains_until_the_optimum(instance):
    values, optimum = textbook_iterates(instance.mdp, instance.policy), instance.solution.vector
    assert not failing(improvement(instance.mdp, values, optimum))
    assert (values[-1] == optimum).all()


@given(instances(), st.fractions(0, "9/10", max_denominator=10))
def test_a_stochastic_step_part_of_the_way_gains_too(instance, kept):
    mdp, before = instance.mdp, instance.evaluation
    mixed = {}
    for state, decision in before.policy.items():
        q = before.q_values[state]
        weights = {a: kept * w for a, w in ({decision: 1} if isinstance(decision, str) else decision).items()}
        best = max(q, key=lambda action, q=q: mdp.sign * q[action])
        mixed[state] = weights | {best: weights.get(best, 0) + 1 - kept}
    assert _step(before, mixed, instance.solution.vector).passed


def test_a_step_that_is_not_greedy_is_caught():
    mdp = model("a good T 1 2", "a fair T 1 1", "a poor T 1 0", gamma="1/2")
    check = _step(exactdp.evaluate(mdp, "fair"), "poor", exactdp.solve(mdp).vector)
    assert failing(check) == ["least gain in step 1", "greatest gain in step 1"]


def test_counterexample_at_gamma_one_switching_to_a_tie_can_lose():
    mdp = model("a idle a 1 0", "a quit T 1 1", gamma=1)
    quitting = exactdp.evaluate(mdp, {"a": "quit"})
    assert quitting.q_values["a"] == {"idle": 1, "quit": 1}
    assert failing(_step(quitting, "idle", quitting.vector)) == ["least gain in step 1"]


def test_counterexample_at_gamma_one_policy_iteration_can_stop_short():
    mdp = model("a idle a 1 0", "a quit T 1 -1", gamma=1)
    assert (textbook_iterates(mdp, "quit")[-1][0], exactdp.solve(mdp).values["a"]) == (-1, 0)
