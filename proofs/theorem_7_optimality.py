"""Theorem 7. V* is the one fixed point of T*, and the best of all values.

Let γ < 1. Then T* has exactly one fixed point V*; every u has ‖u − V*‖ ≤ ‖T*u − u‖/(1 − γ); V* ≥ V_π for every
policy π, even one that is random or remembers the past; and a deterministic stationary policy attains V*.

Proof. T* is a contraction (Theorem 3), so by Banach's theorem it has one fixed point, and the
inequality follows as in Theorem 4. Whatever a policy does, V*(s) ≥ r(s, a) + γE V*(s') at every step.
Chaining k steps, V* is at least the expected discounted reward of those steps plus γᵏE V*(s_k), and the
last term tends to 0. If π takes in each state an action that attains the maximum, then T_π V* = V*,
and the only fixed point of T_π is V_π. ∎

In Lean, that no policy beats a fixed point and that a greedy one attains it: `MDP.optimal_of_check`.
"""

from hypothesis import given

import exactdp
from exactdp.planning.bellman import optimal_backup
from exactdp.theorems.policies import optimality
from proofs.instances import altered, failing, instances, model, vector


@given(instances())
def test_the_optimum(instance):
    assert optimality(instance.solution, [instance.evaluation.vector], instance.u).passed


def test_a_policy_passed_off_as_the_optimum_is_caught():
    mdp = exactdp.load("chain4")
    best, ring = exactdp.solve(mdp), exactdp.evaluate(mdp, "ring")
    check = optimality(altered(best, values=ring.values, policy=ring.policy), [best.vector], best.vector)
    assert failing(check) == ["least lead over the policy", "T*V*", "‖u − V*‖"]


def test_a_policy_that_does_not_attain_the_values_is_caught():
    best = exactdp.solve(exactdp.load("chain4"))
    check = optimality(altered(best, policy=dict.fromkeys(best.policy, "next")), [], best.vector)
    assert failing(check) == ["its policy's V"]


def test_counterexample_at_gamma_one_there_are_many_fixed_points():
    mdp = model("a idle a 1 0", "a quit T 1 1", gamma=1)
    for value in (1, 2, 1000):
        assert optimal_backup(mdp, vector(mdp, value))[0] == value
