"""Theorem 3. The Bellman operators are monotone γ-contractions.

Let γ < 1, and let T be T_π or T*, acting on values or on Q-values. Then u ≤ v implies Tu ≤ Tv, and
‖Tu − Tv‖ ≤ γ‖u − v‖. If no state is terminal, no smaller constant will do.

Proof. Each operator is the lookahead v ↦ r + γPv composed with an average or a maximum over actions,
in one order for values and in the other for Q-values. All three maps are monotone. Adding a constant
c ≥ 0 to the input adds at most γc to the lookahead, and at most c to an average or a maximum. With
c = ‖u − v‖ we have u ≤ v + c, so Tu ≤ T(v + c) ≤ Tv + γc; swapping u and v gives the other side. With no
terminal state the rows of P sum to exactly 1, so T(u + 1) = Tu + γ. ∎

In Lean, on values: `MDP.T_contraction`, `MDP.Tstar_contraction` and, for monotonicity, `MDP.backup_mono`.
"""

from hypothesis import given

import exactdp
from exactdp.model.derived import induced_chain
from exactdp.model.policy import resolve
from exactdp.planning.bellman import optimal_backup, zeros
from exactdp.planning.iteration import nth, powers
from exactdp.theorems.operators import contraction
from proofs.instances import failing, instances, model, vector


@given(instances())
def test_contraction_and_monotonicity(instance):
    assert contraction(instance.mdp, instance.policy, instance.u, instance.v).passed


def _on_a_loop(gamma, operator=None):
    mdp = model("a go a 1 1", gamma=gamma)
    return contraction(
        mdp, resolve(mdp, None), vector(mdp, 0), vector(mdp, 4), operator and (lambda v: operator(mdp, v))
    )


def test_an_operator_that_forgets_the_discount_is_caught():
    assert "‖T*u − T*v‖" in failing(_on_a_loop("1/2", lambda mdp, v: 1 + v))


def test_an_operator_that_contracts_but_is_not_monotone_is_caught():
    assert failing(_on_a_loop("1/2", lambda mdp, v: optimal_backup(mdp, -v))) == [
        "least of T*max(u, v) − max(T*u, T*v)"
    ]


def test_counterexample_at_gamma_one_nothing_shrinks():
    assert _on_a_loop(1).facts[0].left == 4  # As far apart as u and v.


def test_counterexample_even_a_policy_that_ends_needs_three_steps_to_contract():
    grid = exactdp.load("gridworld_4x4")
    ones = zeros(grid)
    ones[grid.nonterminal] = 1
    walk = induced_chain(grid, resolve(grid, "uniform"))
    assert [nth(powers(walk, ones), k).max() for k in (1, 2, 3)] == [1, 1, 31 / 32]
