"""Theorem 9. What holds at γ = 1.

(i) Let π end with probability 1, and let w be its expected steps to the end. In the norm
‖x‖w = max |x(s)|/w(s), the operator T_π is a contraction with the constant β = 1 − 1/max w.

Proof. w = 1 + Pw, so Pw = w − 1 ≤ βw. If |u − v| ≤ cw, then |T_π u − T_π v| ≤ cPw ≤ βcw. ∎

(ii) An end component is a set of states, with some of their actions, that those actions never leave and
within which they connect every state to every other. Let V be finite, and 0 at terminal states. Suppose:
  (a) V(s) ≥ Q(s, a) = r + PV for every action, with equality for the actions of π;
  (b) V = 0 wherever π can stay for ever, so that π ends or comes to rest;
  (c) V ≥ 0 on every end component made of actions with Q = V.
Then π's total is V, and no policy's expected total has a lim sup above V.

Proof. For any policy, write d_t = V(s_t) − Q(s_t, a_t) ≥ 0. Telescoping,

    E[r₀ + … + r_(n−1)] = V(s₀) − E V(s_n) − E[d₀ + … + d_(n−1)].

Under π every d_t is 0, and by (b) E V(s_n) tends to 0, so the total is V(s₀). Now take any policy.
If ΣE d_t is infinite, the total tends to −∞, as V is bounded. Otherwise actions with Q < V are, with
probability 1, taken only finitely often. With probability 1 a run ends, or the states and actions that it
uses infinitely often form an end component. That component has only actions with Q = V, so by (c)
V(s_n) ≥ 0 from some time on. By Fatou's lemma lim inf E V(s_n) ≥ 0, and the total's lim sup is at most V(s₀). ∎

The solver finds the best policy that ends or rests, which gives (a) and (b). If (c) then fails, the
component that breaks it has mean reward 0 but rewards other than 0, since otherwise resting there would
have made V ≥ 0. A run that stays there has a running total with no limit, which might do better
than V, so the model is refused.

In Lean, (ii) with potentials in place of (b) and (c): `MDP.total_le` and `MDP.optimal_of_check`.
"""

import numpy as np
from hypothesis import assume, given

import exactdp
from exactdp.model.policy import choices_of
from exactdp.questions.occupancy import expected_steps
from exactdp.theorems.undiscounted import three_conditions, weighted_contraction
from proofs.instances import failing, instances, model, vector


@given(instances(gamma=1, ending="always"))
def test_weighted_contraction(instance):
    process = instance.process
    assert weighted_contraction(process, expected_steps(process), instance.u, instance.v).passed


def test_counterexample_equal_weights_do_not_do():
    process = model("a go b 1 0", "b go T 1 0", gamma=1)
    check = weighted_contraction(process, vector(process, 2, 2), vector(process, 1, 1), vector(process, 0, 0))
    assert failing(check) == ["‖Tπu − Tπv‖w"]


@given(instances(gamma=1))
def test_the_solvers_answer_meets_the_three_conditions(instance):
    try:
        best = instance.solution
    except exactdp.NoLimitError:
        best = None
    assume(best and not best.cycles)
    assert three_conditions(instance.mdp, choices_of(instance.mdp, best.policy), best.vector).passed


def _broken(quit_reward, action, value):
    mdp = model("a idle a 1 0", f"a quit T 1 {quit_reward}", gamma=1)
    return [
        name[:3] for name in failing(three_conditions(mdp, np.array([mdp.choice_index(0, action)]), vector(mdp, value)))
    ]


def test_counterexample_without_a_a_better_action_is_missed():
    assert _broken(1, "idle", 0) == ["(a)"]


def test_counterexample_without_b_any_high_value_is_a_fixed_point():
    assert _broken(1, "idle", 7) == ["(b)"]


def test_counterexample_without_c_resting_is_missed():
    assert _broken(-1, "quit", -1) == ["(c)"]
