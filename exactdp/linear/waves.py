"""Substitution of many rows at once, where the system is acyclic, wide, and its fractions short."""

import math

import numpy as np

from exactdp.base.arrays import Array, Indices, Mask, per_group
from exactdp.linear.rows import Rows

_SHORT_BITS = 256


def _short_multiple(integers: Array) -> int | None:
    common = 1
    for integer in set(integers.tolist()):
        common = math.lcm(common, integer)
        if common.bit_length() > _SHORT_BITS:
            return None
    return common


def substitute_in_waves(rows: Rows, pivots: Array) -> tuple[Mask, Array, int]:
    """Which entries of x were found, and their numerators over one denominator. `pivots` allow for self-loops."""
    solved = np.arange(len(rows) + 1) == len(rows)
    numerators = np.zeros(len(rows) + 1, dtype=object)
    needs = np.where(rows.column == rows.owner, len(rows), rows.column)
    waves: list[Indices] = []
    denominator = _short_multiple(rows.unit)
    while denominator and denominator.bit_length() < _SHORT_BITS:
        waiting = np.bincount(rows.owner[~solved[needs]], minlength=len(rows))
        wave = np.flatnonzero((waiting == 0) & ~solved[:-1])
        # A narrow wave is not worth the pass over all rows that finds it.
        factor = _short_multiple(pivots[wave]) if 300 * len(wave) > len(needs) + 10_000 else None
        if factor is None:
            break
        denominator *= factor
        solved[wave] = True
        waves.append(wave)
    for wave in waves:
        part = rows.take(wave)
        terms = part.weight * numerators[part.column]
        paid = part.constant * (np.array(denominator, dtype=object) // part.unit)
        numerators[wave] = (paid + per_group(np.add, terms, part.first)) // pivots[wave]
    return solved, numerators, denominator or 1
