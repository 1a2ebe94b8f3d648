"""v = rewards + moves·v in floats, for a guess. The moves have a last column for the sink, and v its 0."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from exactdp.base.arrays import Floats, Indices, gather, mask_of, offsets, owners, sums_by
from exactdp.base.graphs import components
from exactdp.engine.linear.lifting import factorise

DENSE = 99  # From 100 states on, LAPACK starts threads, which cost more than they save.
_ONE_PIECE = 1000  # Up to this many states, finding the components costs more than it saves.
_SMALL_COMPONENT = 150  # Up to this many states, a component fills in too little to need an ordering.

Solver = Callable[[Floats], Floats]


def _dense(first: Indices, column: Indices, weight: Floats) -> Solver:
    size = len(first) - 1
    moves = sums_by(owners(first) * (size + 1) + column, weight, size * (size + 1)).reshape(size, size + 1)

    def solve(rewards: Floats) -> Floats:
        try:
            return np.append(np.linalg.solve(np.identity(size) - moves[:, :size], rewards), 0)
        except np.linalg.LinAlgError:
            return np.full(size + 1, np.nan)

    return solve


def _sparse(first: Indices, column: Indices, weight: Floats) -> Solver:
    """Large components are factorised apart, since a global ordering fills in."""
    from scipy.sparse import csc_array

    size = len(first) - 1
    is_small = size <= _ONE_PIECE
    label = np.zeros(size, dtype=np.intp) if is_small else components(size + 1, owners(first), column)[:size]
    order = np.argsort(label, kind="stable")
    kind = np.where(np.bincount(label)[label] > _SMALL_COMPONENT * (not is_small), label, -1)[order]
    place: Indices = np.full(size + 1, size)
    place[order] = np.arange(size)
    items, first = gather(first, order)
    row, column, weight, bands = owners(first), place[column[items]], weight[items], []
    for begin, end in pairwise([0, *(np.flatnonzero(np.diff(kind)) + 1).tolist(), size]):
        terms, width = slice(first[begin], first[end]), end - begin
        i, j, moves = row[terms] - begin, column[terms], weight[terms]
        inside, diagonal = np.flatnonzero((begin <= j) & (j < end)), np.arange(width)
        # I − moves by rows, each led by its 1, is the transpose by columns, which is what SuperLU takes.
        entries, others = np.ones(width + len(inside)), np.empty(width + len(inside), dtype=np.int32)
        cuts, slots = offsets(np.bincount(i[inside], minlength=width) + 1), np.arange(len(inside)) + i[inside] + 1
        entries[slots], others[slots], others[cuts[:-1]] = -moves[inside], j[inside] - begin, diagonal
        transposed = csc_array((entries, others, cuts.astype(np.int32)), (width, width))
        bands.append(
            (begin, end, i, j, moves, factorise(transposed, "NATURAL" if kind[begin] < 0 else "MMD_AT_PLUS_A"))
        )

    def solve(rewards: Floats) -> Floats:
        ordered, rewards = np.zeros(size + 1), rewards[order]
        for begin, end, i, j, moves, factors in bands:
            known = rewards[begin:end] + sums_by(i, moves * ordered[j], end - begin)
            ordered[begin:end] = factors.solve(known, "T") if factors else np.nan
        return np.asarray(ordered[place])

    return solve


def rough_solver(first: Indices, column: Indices, weight: Floats, rows: Indices) -> Solver:
    """State i has the row `rows[i]`. States with one next state are skipped by doubling, and the rest factorised."""
    size, leading = len(rows), first[rows]
    is_sure = np.append((first[rows + 1] - leading == 1) & (column[leading] != np.arange(size)), False)
    sure, ahead, factor, passes = np.flatnonzero(is_sure), np.arange(size + 1), np.ones(size + 1), []
    ahead[sure], factor[sure] = column[leading[sure]], weight[leading[sure]]
    for _ in range(size.bit_length()):
        if not len(sure := sure.compress(is_sure[ahead[sure]])):
            break
        step, before = ahead[sure], factor[sure]
        passes.append((sure, step, before))
        factor[sure], ahead[sure] = before * factor[step], ahead[step]
    is_kept = ~is_sure | mask_of(ahead[sure], size + 1)  # What is left of `sure` leads into cycles.
    kept, place = np.flatnonzero(is_kept[:-1]), offsets(is_kept)[ahead]
    items, cuts = gather(first, rows[kept])
    target, chance, owner = column[items], weight[items], owners(cuts)
    inner = (_dense if len(kept) <= DENSE else _sparse)(cuts, place[target], chance * factor[target])

    def solve(rewards: Floats) -> Floats:
        paid = np.append(rewards, 0) * is_sure
        for states, step, before in passes:
            paid[states] += before * paid[step]
        return np.asarray(
            paid + factor * inner(rewards[kept] + sums_by(owner, chance * paid[target], len(kept)))[place]
        )

    return solve
