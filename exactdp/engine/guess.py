"""A good first policy, found in floats. A bad guess costs time and nothing else."""

from collections import deque
from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from exactdp.base.arrays import Floats, Indices, Mask, first_marked, offsets
from exactdp.base.progress import announce
from exactdp.engine.iteration import policy_iteration
from exactdp.engine.linear.rough import DENSE, rough_solver
from exactdp.engine.linear.vectors import Vector, quotients
from exactdp.engine.problem import Problem
from exactdp.engine.structure import steps_to, towards

_ROUNDS, _SWEEPS = 12, 16  # Of truncated policy iteration, before it gives way to a sparse solver.
_BOLD_FROM, _FIRST_RADIUS = 5, 64  # The round from which improvement counts as slow; how far ahead to try then.
_MOST_SWEEPS = 24  # Between two solves.
_SOLVED_ROUNDS = 200  # With that solver, before the exact one takes over.
# Relative gaps: under the first, actions count as tied; under the second, a change is only rounding.
_TIE, _NOISE = 2.0**-48, 2.0**-40


def _shortest_paths(problem: Problem, costs: Floats) -> Floats:
    """The least cost to the end, where every move is certain and none pays."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    nodes, heads = problem.size + 1, problem.rows.column
    order, first = np.argsort(heads), offsets(np.bincount(heads, minlength=nodes))
    backward = csr_array((costs[order], problem.state[order].astype(np.int32), first.astype(np.int32)), (nodes, nodes))
    return np.asarray(dijkstra(backward, indices=problem.size))


def _to_the_prize(problem: Problem, rewards: Floats) -> Indices:
    """The shortest way to the largest reward, if few states offer it, or to the end. Sweeps are slow to find it."""
    prizes = problem.states_with(rewards == rewards.max())
    heading = towards(problem, np.ones(len(rewards), dtype=bool), prizes & (2 * prizes.mean() < 1), or_ending=True)
    return np.where(heading >= 0, heading, problem.first[:-1])


def advantages(problem: Problem, values: Vector) -> Floats:
    """Q − V, scaled so that the largest is near 1.

    As rewards these have the same optimal policies (potential shaping), and floats can tell them apart
    where the values themselves agree to sixteen digits.
    """
    gaps = problem.rows.apply(values).minus(values, problem.state.tolist())
    pairs = zip(gaps.numerators, gaps.denominators, strict=True)
    shift = max(top.bit_length() - bottom.bit_length() for top, bottom in pairs if top > 0)
    return np.maximum(quotients(gaps.numerators, gaps.denominators, shift), -1e300)


class _Guess:
    """Policy iteration in floats. `repaired` turns any policy into one that can be evaluated."""

    def __init__(self, problem: Problem, rewards: Floats, repaired: Callable[[Indices], Indices]) -> None:
        self.problem, self.rewards, self.repaired = problem, rewards, repaired
        self.rounds, self.idle, self.radius = 0, 0, _FIRST_RADIUS
        self.first_values: Floats | None = None

    @cached_property
    def moves(self) -> Any:
        from scipy.sparse import csr_array

        rows = self.problem.rows
        columns, first = rows.column.astype(np.int32), rows.first.astype(np.int32)
        return csr_array((rows.float_weights, columns, first), (len(rows), self.problem.size + 1))

    def values(self, choices: Indices) -> Floats:
        rows = self.problem.rows
        return rough_solver(rows.first, rows.column, rows.float_weights, choices)(self.rewards[choices])

    def greedy(self, choices: Indices, values: Floats, tie: float = _TIE) -> Indices:
        """`choices` itself, if none is improved on."""
        problem, q = self.problem, self.moves @ values + self.rewards
        top = problem.largest(q)
        if not (better := q[choices] < top - tie * np.abs(top)).any():
            return choices
        return np.where(better, first_marked(q == top[problem.state], problem.first), choices)

    def truncated(self, choices: Indices) -> tuple[Indices, Floats | None]:
        """Truncated policy iteration, with the policy's values if the sweeps settle."""
        values, unchanged = np.zeros(self.problem.size + 1), False
        never_ends = self.problem.rows.column.max() < self.problem.size
        for _ in range(_ROUNDS):
            moves, paid = self.moves[choices], self.rewards[choices]
            for _ in range(_SWEEPS * (3 if unchanged else 1)):
                values[:-1] = moves @ values + paid
            change = moves @ values + paid - values[:-1]
            change -= change.mean() * never_ends  # Then adding one amount to every value changes no choice.
            choices, previous = self.greedy(choices, values), choices
            if (unchanged := choices is previous) and (np.abs(change) <= _NOISE * np.abs(values[:-1])).all():
                return choices, values
        return choices, None

    def _bolder(self, choices: Indices, changed: Mask, values: Floats) -> Indices:
        """Let states that no improvement has reached yet head for the latest ones, and keep that where it gains.

        Taking each state's choice from the policy that is worth more there is at least as good as both.
        """
        assert self.first_values is not None
        problem, anything = self.problem, np.ones(len(self.rewards), dtype=bool)
        untouched = ~(values > self.first_values + _NOISE * np.abs(self.first_values))[:-1] & ~changed
        untouched &= values[:-1] <= values[:-1][changed].max()  # The better ones are where the improvement comes from.
        if untouched.sum() < _FIRST_RADIUS * changed.sum() // 4:
            return choices
        heading = towards(problem, anything, changed, or_ending=False)
        near = steps_to(problem, anything, changed, or_ending=False)[:-1] <= self.radius
        bold = self.repaired(np.where(untouched & near & (heading >= 0), heading, choices))
        gains = (self.values(bold) > values + _NOISE * np.abs(values))[:-1]
        self.radius = 4 * self.radius if (gains & untouched).any() else 0
        return np.where(gains, bold, choices)

    def improved(self, choices: Indices, values: Floats) -> Indices:
        self.first_values = values if self.first_values is None else self.first_values
        self.rounds, values = self.rounds + 1, values.copy()
        self.idle += self.greedy(choices, values, _NOISE) is choices
        if self.idle > 2:
            return choices  # What is left to gain is rounding error, or out of reach.
        # An improvement may propagate by only one state per round. Sweeps carry it further for the price of one solve.
        for _ in range(0 if self.idle else min(2**self.rounds // 2, _MOST_SWEEPS)):
            values[:-1] = self.problem.largest(self.moves @ values + self.rewards)
        if (better := self.greedy(choices, values)) is choices:
            return choices
        if self.rounds >= _BOLD_FROM and self.radius:
            better = self._bolder(better, better != choices, values)
        usable = self.repaired(better)
        self.idle += not np.array_equal(usable, better)  # A cycle that earns for ever would be found again and again.
        return usable


def guess_policy(
    problem: Problem, rewards: Floats, start: Indices | None, repaired: Callable[[Indices], Indices]
) -> tuple[Indices, Floats]:
    """A policy, which `repaired` has made fit to evaluate, and its values."""
    announce("guessing the policy in floats")
    # Standing still for ever ties with whatever a state is worth, and is never part of a policy that ends.
    rows, guess = problem.rows, _Guess(problem, np.where(problem.standing, -np.inf, rewards), repaired)
    with np.errstate(all="ignore"):
        if not problem.has_choice:
            return problem.first[:-1], guess.values(problem.first[:-1])
        is_deterministic = len(rows.column) == len(rows)
        if is_deterministic and (rows.float_weights == 1).all() and (rewards <= 0).all():
            values = -_shortest_paths(problem, np.abs(rewards))
            return repaired(guess.greedy(problem.first[:-1] if start is None else start, values)), values
        if start is None:
            start = _to_the_prize(problem, rewards) if is_deterministic else problem.first[:-1]
        choices, settled = guess.greedy(start, np.zeros(problem.size + 1)), None
        # Where most steps are certain, values travel too slowly for sweeps, and a solver has little to factorise.
        if problem.size > DENSE and len(rows.column) > 2 * len(rows):
            choices, settled = guess.truncated(choices)
        if np.array_equal(usable := repaired(choices), choices) and settled is not None:
            return choices, settled
        return deque(islice(policy_iteration(usable, guess.values, guess.improved), _SOLVED_ROUNDS), maxlen=1)[0]
