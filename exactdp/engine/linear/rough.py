"""v = rewards + moves·v in floats, for a guess. `moves` has a last column for the sink, and the result its 0."""

from itertools import pairwise

import numpy as np

from exactdp.base.arrays import Floats, Indices, gather, mask_of, offsets, owners, sums_by
from exactdp.base.graphs import components
from exactdp.engine.linear.lifting import factorise

DENSE = 99  # From 100 states on, LAPACK starts threads, which cost more than they save.
_SMALL_COMPONENT = 150  # Up to this many states, a component fills in too little to need an ordering.


def _factorised(first: Indices, column: Indices, weight: Floats, rewards: Floats) -> Floats:
    """Large components are factorised apart, since a global ordering fills in."""
    from scipy.sparse import csr_array

    size, row = len(rewards), owners(first)
    if size <= DENSE:
        dense = sums_by(row * (size + 1) + column, weight, size * (size + 1)).reshape(size, size + 1)
        try:
            return np.append(np.linalg.solve(np.identity(size) - dense[:, :size], rewards), 0)
        except np.linalg.LinAlgError:
            return np.full(size + 1, np.nan)
    label = components(size + 1, row, column)[:size]
    order = np.argsort(label, kind="stable")
    kind = np.where(np.bincount(label)[label] > _SMALL_COMPONENT, label, -1)[order]
    place: Indices = np.full(size + 1, size)
    place[order] = np.arange(size)
    items, first = gather(first, order)
    row, column, weight, rewards = owners(first), place[column[items]], weight[items], rewards[order]
    ordered: Floats = np.zeros(size + 1)
    for begin, end in pairwise([0, *(np.flatnonzero(np.diff(kind)) + 1).tolist(), size]):
        terms, width = slice(first[begin], first[end]), end - begin
        i, j, moves = row[terms] - begin, column[terms], weight[terms]
        known = rewards[begin:end] + sums_by(i, moves * ordered[j], width)
        inside, diagonal = (begin <= j) & (j < end), np.arange(width)
        entries = np.append(-moves[inside], np.ones(width))
        places = (
            np.append(i[inside], diagonal).astype(np.int32),
            np.append(j[inside] - begin, diagonal).astype(np.int32),
        )
        # The transpose of a matrix by rows is one by columns, which is what SuperLU takes.
        transposed = csr_array((entries, places), (width, width)).T
        factors = factorise(transposed, "NATURAL" if kind[begin] < 0 else "MMD_AT_PLUS_A")
        ordered[begin:end] = factors.solve(known, "T") if factors else np.nan
    return ordered[place]


def rough_fixed_point(first: Indices, column: Indices, weight: Floats, rewards: Floats, rows: Indices) -> Floats:
    """State i has the row `rows[i]`. States with one next state are skipped by doubling, and the rest factorised."""
    size, leading = len(rows), first[rows]
    is_sure = np.append((first[rows + 1] - leading == 1) & (column[leading] != np.arange(size)), False)
    sure, ahead, factor, paid = np.flatnonzero(is_sure), np.arange(size + 1), np.ones(size + 1), np.zeros(size + 1)
    ahead[sure], factor[sure], paid[sure] = column[leading[sure]], weight[leading[sure]], rewards[rows[sure]]
    for _ in range(size.bit_length()):
        if not len(sure := sure[is_sure[ahead[sure]]]):
            break
        step = ahead[sure]
        paid[sure] += factor[sure] * paid[step]
        factor[sure] *= factor[step]
        ahead[sure] = ahead[step]
    is_kept = ~is_sure | mask_of(ahead[sure], size + 1)  # What is left of `sure` leads into cycles.
    kept, place = rows[np.flatnonzero(is_kept[:-1])], (offsets(is_kept)[:-1])[ahead]
    items, cuts = gather(first, kept)
    target, chance = column[items], weight[items]
    known = rewards[kept] + sums_by(owners(cuts), chance * paid[target], len(kept))
    return np.asarray(paid + factor * _factorised(cuts, place[target], chance * factor[target], known)[place])
