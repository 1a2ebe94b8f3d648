"""Exact policy iteration from a guessed start: the one routine that decides every infinite-horizon answer."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from exactdp.base.arrays import Floats, Indices, Mask
from exactdp.base.progress import announce
from exactdp.engine import guess
from exactdp.engine.iteration import improve, policy_iteration
from exactdp.engine.linear.solve import fixed_point
from exactdp.engine.linear.vectors import Coded, Vector
from exactdp.engine.lumping import Quotient, proposed_groups
from exactdp.engine.problem import Problem
from exactdp.engine.rounding import rounded_solution
from exactdp.engine.structure import closed_classes, made_proper, marking, reaching, renewal_states, towards

# Up to this many states, exact rounds are done before scipy would be loaded.
_GUESS_ABOVE = 47
_MOST_GUESSES = 12
_SHORTCUTS_ABOVE = 300  # In states. Below it, looking for a shortcut takes longer than solving without one.
_LUMPED_SHARE = 0.6  # With more groups than this share of the states, there is too little to gain.


@dataclass(frozen=True, eq=False)
class Optimum:
    """A policy, its values, and all the choices that are greedy for those values."""

    choices: Indices
    values: Vector
    greedy: Mask


class EndlessGain(Exception):
    """Improving a policy that ends made one that does not, which proves a cycle of positive mean reward."""

    def __init__(self, cycles: Indices) -> None:
        self.cycles = cycles


def _worth_guessing(problem: Problem) -> bool:
    return len(problem.rows) > problem.size > _GUESS_ABOVE


def first_guess(problem: Problem, repaired: Callable[[Indices], Indices]) -> Indices:
    if not _worth_guessing(problem):
        return repaired(problem.first[:-1])
    return guess.guess_policy(problem, problem.rows.float_constants, None, repaired)[0]


@dataclass(frozen=True, eq=False)
class _Policies:
    """The policies of a problem that can be evaluated: all, or if it `must_end`, the proper ones."""

    problem: Problem
    must_end: bool
    is_discounted: bool = False

    def repaired(self, choices: Indices) -> Indices:
        problem, nowhere = self.problem, np.zeros(self.problem.size, dtype=bool)
        if not self.must_end or reaching(problem, marking(problem, choices), nowhere, or_ending=True).all():
            return choices
        # Opening each class at one state keeps most of the guess.
        anything, opened, choices = (
            np.ones(len(problem.rows), dtype=bool),
            renewal_states(problem, choices),
            choices.copy(),
        )
        choices[opened] = towards(problem, anything, nowhere, or_ending=True)[opened]
        return made_proper(problem, choices, anything, nowhere)

    def vet(self, choices: Indices) -> None:
        if self.must_end and (recurrent := closed_classes(self.problem, choices) >= 0).any():
            raise EndlessGain(np.where(recurrent, self.problem.origin[choices], -1))


def _shortcuts(policies: _Policies, choices: Indices, rough: Floats) -> Iterator[tuple[Vector, Mask]]:
    """Exact values that no choice improves on, each with the choices that attain them. A state may have none."""
    problem = policies.problem
    if rounded := rounded_solution(problem, rough):
        yield rounded
    for group in proposed_groups(problem, rough, _LUMPED_SHARE * problem.size):
        quotient = Quotient.of(problem, group)
        inner = _Policies(quotient.problem, must_end=not policies.is_discounted)
        with suppress(EndlessGain):  # The cycle may be only in the quotient.
            best = _iterated(inner, inner.repaired(quotient.policy(problem, choices)))
            yield Coded(quotient.group, best.values), best.greedy[quotient.choice]


def _optimise(policies: _Policies) -> Optimum:
    problem = policies.problem
    if problem.size <= _SHORTCUTS_ABOVE * (1 if problem.has_choice else 3):  # With choices, floats are needed anyway.
        return _iterated(policies, first_guess(problem, policies.repaired))
    guessed, rough = guess.guess_policy(problem, problem.rows.float_constants, None, policies.repaired)
    for values, greedy in _shortcuts(policies, guessed, rough):
        choices = guessed
        if not greedy[choices].all() and problem.states_with(greedy).all():
            choices = policies.repaired(improve(choices, greedy, problem.first))
        if greedy[choices].all():
            return Optimum(choices, values, greedy)
    return _iterated(policies, guessed)


def _iterated(policies: _Policies, start: Indices) -> Optimum:
    problem, rounds = policies.problem, 0

    def evaluate(choices: Indices) -> Optimum:
        nonlocal rounds
        rounds += 1
        announce(f"exact policy iteration, round {rounds}")
        values = fixed_point(problem.rows.take(choices))
        return Optimum(choices, values, problem.best_choices(values, choices))

    def improved(choices: Indices, evaluation: Optimum) -> Indices:
        better = improve(choices, evaluation.greedy, problem.first)
        if np.array_equal(better, choices):
            return choices
        policies.vet(better)
        # A new guess may be worse than `better`. Only so many are made, so that exact steps have the last word.
        if rounds <= _MOST_GUESSES and _worth_guessing(problem):
            rewards = guess.advantages(problem, evaluation.values)
            guessed = guess.guess_policy(problem, rewards, better, policies.repaired)[0]
            return better if np.array_equal(guessed, choices) else guessed
        return better

    return deque(policy_iteration(start, evaluate, improved), maxlen=1)[0][1]


def optimise_discounted(problem: Problem) -> Optimum:
    return _optimise(_Policies(problem, must_end=False, is_discounted=True))


def optimise_ending(problem: Problem, *, all_end: bool = False) -> Optimum:
    """The best of the policies that end with probability 1, given that there is one. May raise EndlessGain."""
    return _optimise(_Policies(problem, must_end=problem.has_choice and not all_end))
