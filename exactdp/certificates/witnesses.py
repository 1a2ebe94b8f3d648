"""The ranks, levels and potentials that show where play goes when nothing is discounted."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactdp.base.arrays import Indices, Mask, mask_of, objects
from exactdp.engine.cycles import find_cycles
from exactdp.engine.linear.solve import fixed_point
from exactdp.engine.problem import STOP, Problem
from exactdp.engine.structure import (
    attractor,
    closed_classes,
    end_components,
    marking,
    renewal_states,
    steps_to,
    stopping_at,
)
from exactdp.model.mdp import MDP
from exactdp.numbers.rationals import ZERO
from exactdp.numbers.text import exact_text
from exactdp.questions.reach import ArrivalSolution
from exactdp.questions.total import TotalSolution


def of_total_reward(solution: TotalSolution) -> dict[str, Any]:
    mdp, problem, total, policy = solution.mdp, solution.problem, solution.total, solution.choices
    unbounded, doomed = total.survey.unbounded, ~total.survey.safe
    finite, followed = ~unbounded & ~doomed, marking(problem, policy)
    recurrent = closed_classes(problem, policy)
    earning = np.where(unbounded & (recurrent >= 0), policy, STOP)
    renewals = renewal_states(problem, earning)
    cut = mask_of(renewals, problem.size)

    rank = steps_to(problem, followed & finite[problem.state], finite & (recurrent >= 0), or_ending=True)
    rank[:-1][unbounded] = steps_to(problem, followed, cut, or_ending=False)[:-1][unbounded]
    level = _levels(problem, total.tight, problem.states_with(total.tight), from_sink=True)
    potential: dict[int, Fraction] = {}
    if doomed.any():
        level[:-1][doomed] = _levels(problem, doomed[problem.state], doomed, from_sink=False)[:-1][doomed]
        potential |= _losing_potential(mdp, problem, doomed)
    if cut.any():
        # The reward until the next renewal: a step from a renewal state raises it by what one cycle earns.
        until_cut = fixed_point(problem.policy_rows(stopping_at(earning, renewals))).fractions()
        potential |= {state: until_cut[state] for state in np.flatnonzero(earning >= 0).tolist()}
    return {
        "rank": mdp.by_state(rank[mdp.position].tolist()),
        "level": mdp.by_state(level[mdp.position].tolist()),
        "potential": {
            mdp.nonterminal_states[state]: exact_text(value * mdp.sign) for state, value in potential.items()
        },
    }


def of_arrival(solution: ArrivalSolution, failing: Mask) -> Indices:
    """The rank of each non-terminal state. Arriving, and failing to, have rank 0."""
    problem, finite = solution.problem, solution.finite
    every = finite if solution.mdp.objective == "max" else ~finite
    counted = every[problem.state] | marking(problem, solution.choices)
    arriving = _levels(problem, counted & finite[problem.state], finite, from_sink=True)
    straying = _levels(problem, counted & ~finite[problem.state] & ~failing, ~finite, from_sink=False)
    return np.where(finite, arriving[:-1], straying[:-1] + 1)


def _levels(problem: Problem, allowed: Mask, among: Mask, *, from_sink: bool) -> Indices:
    """An order in which each allowed choice stays within its end component, or may lead to an earlier one."""
    inside, group = end_components(problem, allowed)
    leaving = allowed & ~inside
    removed = mask_of(group[np.flatnonzero(among)], problem.size + 1)
    removed[group[problem.state[leaving]]] = False
    removed[group[-1]] = from_sink
    order = attractor(problem, leaving, group, removed)[1]
    level = np.zeros(problem.size + 1, dtype=np.intp)
    level[order] = np.arange(len(order))
    return level[group]


def _losing_potential(mdp: MDP, problem: Problem, doomed: Mask) -> dict[int, Fraction]:
    """U with U > r + PU on the end components of the doomed states: a potential for slightly higher rewards."""
    inside = end_components(problem, doomed[problem.state])[0]
    states, potential = np.flatnonzero(problem.states_with(inside)).tolist(), [Fraction(0)] * problem.size
    trapped, bonus = problem.restricted(inside, ~problem.states_with(inside)), mpq(1, 2)
    rewards = objects([*(mdp.rewards * mdp.sign), ZERO])[trapped.origin]
    while (trapped.reward_sign[trapped.origin >= 0] >= 0).any():
        cycles = find_cycles(
            replace(trapped, rows=trapped.rows.with_constants(rewards + bonus), origin=np.arange(len(rewards)))
        )
        if (cycles.earning < 0).all():
            potential = cycles.potential.fractions() if cycles.potential else potential
            break
        bonus *= bonus
    return {state: potential[state] for state in states}
