"""What a model's graph alone decides: where play can stay for ever, and what it can reach.

An *end component* is a set of states, with some of their choices, that those choices never leave and
within which they can get from any state to any other. Play that never ends settles in one.
"""

import numpy as np

from exactdp.base.arrays import Indices, Mask, first_marked, mask_of, per_group
from exactdp.base.graphs import can_avoid, components, distances, exhausted, has_path, recurrent_classes
from exactdp.engine.problem import STOP, Problem


def marking(problem: Problem, choices: Indices) -> Mask:
    """The choices of a policy, which may be -1 in some states, as a mask."""
    return mask_of(choices[choices >= 0], len(problem.rows))


def steps_to(problem: Problem, allowed: Mask, goals: Mask, *, or_ending: bool) -> Indices:
    """The fewest steps in which each state, then the sink, may reach a goal; size + 1 if it cannot."""
    return distances(problem.size + 1, *problem.edges(allowed), np.flatnonzero(np.append(goals, or_ending)))


def reaching(problem: Problem, allowed: Mask, goals: Mask, *, or_ending: bool) -> Mask:
    """The states from which the allowed choices reach a goal with positive probability."""
    return has_path(problem.size + 1, *problem.edges(allowed), np.flatnonzero(np.append(goals, or_ending)))[:-1]


def towards(problem: Problem, allowed: Mask, goals: Mask, *, or_ending: bool) -> Indices:
    """For each state, the allowed choice most likely to get nearer a goal; -1 at goals and where none can."""
    rows = problem.rows
    steps = steps_to(problem, allowed, goals, or_ending=or_ending)
    nearer = steps[rows.column] < steps[problem.state[rows.owner]]
    chance = per_group(np.add, np.where(nearer, rows.float_weights, 0), rows.first)
    useful = allowed & per_group(np.logical_or, nearer, rows.first)
    top = per_group(np.maximum, np.where(useful, chance, 0), problem.first)
    return first_marked(useful & (chance == top[problem.state]), problem.first)


def made_proper(problem: Problem, choices: Indices, allowed: Mask, goals: Mask) -> Indices:
    """The policy, changed to head for the end or a goal wherever it would reach neither. One that ends is *proper*."""
    arrives = reaching(problem, marking(problem, choices), goals, or_ending=True)
    if arrives.all():
        return choices
    heading = towards(problem, allowed, goals | arrives, or_ending=True)
    return np.where(heading >= 0, heading, choices)


def closed_classes(problem: Problem, choices: Indices) -> Indices:
    """A label for each state in a recurrent class of the policy, and -1 for the rest."""
    return recurrent_classes(problem.size + 1, *problem.edges(marking(problem, choices)))[:-1]


def members(label: Indices) -> list[Indices]:
    """The states of each class, in order of their first state."""
    states = np.flatnonzero(label >= 0)
    states = states[np.argsort(label[states], kind="stable")]
    classes = np.split(states, np.flatnonzero(np.diff(label[states])) + 1) if len(states) else []
    return sorted(classes, key=lambda states: int(states[0]))


def renewal_states(problem: Problem, choices: Indices) -> Indices:
    """One state of each recurrent class of the policy. Play there falls into cycles from one visit to the next."""
    return np.array([states[0] for states in members(closed_classes(problem, choices))], dtype=np.intp)


def stopping_at(choices: Indices, states: Indices) -> Indices:
    """The policy that stops in these states. At renewal states, its values are what the rest of a cycle earns."""
    return np.where(mask_of(states, len(choices)), STOP, choices)


def attractor(problem: Problem, live: Mask, group: Indices, removed: Mask) -> tuple[Mask, Indices]:
    """Drop each choice that may lead to a removed group of states, and remove each group left with no way out.

    `group` labels the states and the sink; `removed` marks the groups to begin with. Returns the
    choices that are still live, and the groups in order of removal.
    """
    rows, home = problem.rows, group[problem.state]
    kept = np.flatnonzero(live[rows.owner] & (group[rows.column] != home[rows.owner]))
    users, heads = rows.owner[kept], group[rows.column[kept]]
    ways_out = np.bincount(home[mask_of(users, len(live))], minlength=len(removed))
    lost, order = exhausted(users, heads, home, ways_out, np.flatnonzero(removed))
    return live & ~lost, order


def avoiding(problem: Problem, unwanted: Mask) -> Mask:
    """The choices with which play can go on so that it never makes an unwanted one. It may end."""
    rows = problem.rows
    if not problem.has_choice:
        return ~reaching(problem, ~unwanted, unwanted, or_ending=False)
    kept = np.flatnonzero(~unwanted[rows.owner])
    options = np.append(per_group(np.add, ~unwanted, problem.first), 1)
    lost = exhausted(rows.owner[kept], rows.column[kept], problem.state, options, np.flatnonzero(options == 0))[0]
    return ~unwanted & ~lost


def within_components(problem: Problem, live: Mask) -> tuple[Mask, Indices]:
    """The live choices that stay in their strongly connected component, and those components."""
    rows = problem.rows
    label = components(problem.size + 1, *problem.edges(live))
    inside = label[rows.column] == label[problem.state[rows.owner]]
    return live & per_group(np.logical_and, inside, rows.first), label


def end_components(problem: Problem, allowed: Mask) -> tuple[Mask, Indices]:
    """The allowed choices that lie in end components, and a label per state that tells the maximal ones apart."""
    alone = np.arange(problem.size + 1)
    if not allowed.any():
        return allowed, alone
    rows = problem.rows
    moving = per_group(np.logical_or, rows.column != problem.state[rows.owner], rows.first)
    while True:
        live, label = within_components(problem, allowed)
        if np.array_equal(live, allowed):
            return live, label
        if not (live & moving).any():
            return live, alone
        allowed = attractor(problem, live, alone, np.append(~problem.states_with(live & moving), True))[0]


def almost_sure_reach(problem: Problem, allowed: Mask, goals: Mask) -> Mask:
    """The states from which some policy of allowed choices ends or reaches a goal with probability 1."""
    live = allowed & ~goals[problem.state]
    able = np.ones(problem.size, dtype=bool)
    while not np.array_equal(now := reaching(problem, live, goals, or_ending=True), able):
        able = now
        live = attractor(problem, live, np.arange(problem.size + 1), np.append(~able, False))[0]
    return able


def not_returning(problem: Problem, allowed: Mask, goals: Mask, *, or_ending: bool) -> Mask:
    """The allowed choices after which a goal can be reached without coming back to their own state."""
    rows, targets = problem.rows, np.flatnonzero(np.append(goals, or_ending))
    escapes = can_avoid(problem.size + 1, *problem.edges(allowed), targets)
    return mask_of(rows.owner[allowed[rows.owner]][escapes], len(rows))
