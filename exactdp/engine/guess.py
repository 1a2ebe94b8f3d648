"""A good first policy, found in floats. A bad guess costs time and nothing else."""

from collections import deque
from collections.abc import Callable
from itertools import islice

import numpy as np

from exactdp.base.arrays import Floats, Indices, first_marked, offsets
from exactdp.base.progress import announce
from exactdp.engine.iteration import policy_iteration
from exactdp.engine.linear.rough import DENSE, rough_solver
from exactdp.engine.linear.vectors import Vector, quotients
from exactdp.engine.problem import Problem

_ROUNDS, _SWEEPS = 12, 16  # Of truncated policy iteration, before it gives way to a sparse solver.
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


def advantages(problem: Problem, values: Vector) -> Floats:
    """Q − V, scaled so that the largest is near 1.

    As rewards these have the same optimal policies (potential shaping), and floats can tell them apart
    where the values themselves agree to sixteen digits.
    """
    gaps = problem.rows.apply(values).minus(values, problem.state.tolist())
    pairs = zip(gaps.numerators, gaps.denominators, strict=True)
    shift = max(top.bit_length() - bottom.bit_length() for top, bottom in pairs if top > 0)
    return np.maximum(quotients(gaps.numerators, gaps.denominators, shift), -1e300)


def guess_policy(
    problem: Problem, rewards: Floats, start: Indices, repaired: Callable[[Indices], Indices]
) -> tuple[Indices, Floats]:
    """A policy and its values: by truncated policy iteration while sweeps settle quickly, then with a sparse solver.

    `repaired` turns any policy into one that can be evaluated.
    """
    from scipy.sparse import csr_array

    announce("guessing the policy in floats")
    rows, size = problem.rows, problem.size

    def solved(choices: Indices) -> Floats:
        return rough_solver(rows.first, rows.column, rows.float_weights, choices)(rewards[choices])

    if not problem.has_choice:
        with np.errstate(all="ignore"):
            return start, solved(start)
    matrix = csr_array(
        (rows.float_weights, rows.column.astype(np.int32), rows.first.astype(np.int32)), (len(rows), size + 1)
    )

    def greedy(choices: Indices, values: Floats, tie: float = _TIE) -> Indices:
        q = matrix @ values + rewards
        top = problem.largest(q)
        better = q[choices] < top - tie * np.abs(top)
        return (
            np.where(better, first_marked(q == top[problem.state], problem.first), choices) if better.any() else choices
        )

    def swept(choices: Indices, values: Floats, sweeps: int) -> bool:
        moves, paid = matrix[choices], rewards[choices]
        for _ in range(sweeps):
            values[:size] = moves @ values + paid
        return bool((np.abs(moves @ values + paid - values[:size]) <= _NOISE * np.abs(values[:size])).all())

    rounds = idle = 0

    def improved(choices: Indices, values: Floats) -> Indices:
        nonlocal rounds, idle
        rounds, values = rounds + 1, values.copy()
        idle += greedy(choices, values, _NOISE) is choices
        if idle > 2:
            return choices  # What is left to gain is rounding error, or out of reach.
        # An improvement may propagate by only one state per round. Sweeps carry it further for the price of one solve.
        for _ in range(0 if idle else min(2**rounds // 2, 256)):
            values[:size] = problem.largest(matrix @ values + rewards)
        better = greedy(choices, values)
        if better is choices:
            return choices
        usable = repaired(better)
        idle += not np.array_equal(usable, better)  # A cycle that earns for ever would be found again and again.
        return usable

    with np.errstate(all="ignore"):
        if len(rows.column) == len(rows) and (rows.float_weights == 1).all() and (rewards <= 0).all():
            values = -_shortest_paths(problem, np.abs(rewards))
            return repaired(greedy(start, values)), values
        values = np.zeros(size + 1)
        choices, unchanged, settled = greedy(start, values), False, False
        for _ in range(_ROUNDS * (size > DENSE and len(rows.column) >= 2 * len(rows))):
            settled = swept(choices, values, _SWEEPS * (4 if unchanged else 1))
            choices, previous = greedy(choices, values), choices
            unchanged = choices is previous
            if unchanged and settled:
                break
        choices, previous = repaired(choices), choices
        if settled and unchanged and np.array_equal(choices, previous):
            return choices, values
        return deque(islice(policy_iteration(choices, solved, improved), _SOLVED_ROUNDS), maxlen=1)[0]
