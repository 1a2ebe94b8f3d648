"""The exact fixed point x = b + Ax of a square system of rows, one strongly connected component at a time."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from gmpy2 import gcd

from exactdp.base.arrays import Indices, offsets, per_group
from exactdp.base.fractions import Integer
from exactdp.base.graphs import components
from exactdp.engine.linear.affine import AffineMap, as_mpz
from exactdp.engine.linear.blocks import solve_block
from exactdp.engine.linear.vectors import Vector, require_room
from exactdp.engine.linear.waves import substitute_in_waves

_WEIGH_EVERY = 100  # States.


def fixed_point(rows: AffineMap) -> Vector:
    """Solve x = rows(x), where I − A is a nonsingular M-matrix. The result ends with the sink's 0."""
    size, loops = len(rows), rows.column == rows.owner
    pivots = rows.scale - per_group(np.add, np.where(loops, rows.weight, 0), rows.first)
    solved, numerators, denominator = substitute_in_waves(rows, pivots)
    x = Vector(numerators.tolist(), [*[denominator] * size, 1])
    if not solved.all():
        label = components(size + 1, rows.owner, rows.column)
        pending = np.flatnonzero(~solved)
        order = pending[np.argsort(label[pending], kind="stable")]
        _solve_in_order(rows.take(order), order, label, as_mpz(pivots[order]), x)
    return x


def _solve_in_order(rows: AffineMap, order: Indices, label: Indices, pivots: list[Integer], x: Vector) -> None:
    """Fill in x at `order`, whose rows are `rows`. Each component is a run, after those that it depends on."""
    position = np.zeros_like(label)
    position[order] = np.arange(len(order))
    inside = label[rows.column] == label[order][rows.owner]
    within = inside & (rows.column != order[rows.owner])
    first = offsets(within)[rows.first].tolist()
    column, weight = position[rows.column[within]].tolist(), rows.weight[within].tolist()
    outer = replace(rows, first=offsets(~inside)[rows.first], column=rows.column[~inside], weight=rows.weight[~inside])
    row_sum, entry = outer.summer(x), order.tolist()
    numerators, denominators = x.numerators, x.denominators
    weighed = bits = 0
    for begin, end in pairwise([0, *(np.flatnonzero(np.diff(label[order], append=-1)) + 1).tolist()]):
        if begin > weighed + _WEIGH_EVERY:  # The latest value stands for those since the last look.
            latest = entry[begin - 1]
            bits += (begin - weighed) * (numerators[latest].bit_length() + denominators[latest].bit_length())
            require_room(bits)
            weighed = begin
        if end == begin + 1:
            (top, bottom), pivot = row_sum(begin), pivots[begin]
            if top:
                # Cancelling against the short pivot alone takes linear time, and keeps most fractions short.
                if (divisor := gcd(top, pivot)) != 1:
                    top, pivot = top // divisor, pivot // divisor
                numerators[entry[begin]], denominators[entry[begin]] = top, bottom * pivot
            continue
        tops, bottoms = zip(*map(row_sum, range(begin, end)), strict=True)
        if not any(tops):
            continue
        matrix = [{i - begin: int(pivots[i])} for i in range(begin, end)]
        for i, row in enumerate(matrix, begin):
            for k in range(first[i], first[i + 1]):
                j = column[k] - begin
                row[j] = row.get(j, 0) - weight[k]
        solution, denominator = solve_block(matrix, Vector(list(tops), list(bottoms)), len(order))
        for i, top in zip(entry[begin:end], solution, strict=True):
            numerators[i], denominators[i] = top, denominator
