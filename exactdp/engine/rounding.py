"""Values that are short fractions can be read off their floats, and then confirmed in machine integers."""

from fractions import Fraction

import numpy as np

from exactdp.base.arrays import Floats, Mask, per_group
from exactdp.engine.linear.vectors import Coded, Vector
from exactdp.engine.problem import Problem
from exactdp.numbers.column import renumbered

_LARGEST = 2.0**33  # Past this numerator, a float says too little about its fractional part.
_NOISE = 2.0**-36  # Of the largest value.
_LARGEST_FACTOR = 2**10


def _denominator(rough: Floats, unit: int) -> int | None:
    """A multiple of `unit` that seems to make all the values whole."""
    largest = np.abs(rough).max()
    while largest * unit < _LARGEST:
        rest = rough * unit - np.rint(rough * unit)
        worst, noise = float(rest[np.abs(rest).argmax()]), largest * unit * _NOISE
        if abs(worst) <= noise:
            return unit
        simple = Fraction(worst).limit_denominator(_LARGEST_FACTOR)
        if abs(simple - Fraction(worst)) > noise:
            break
        unit *= simple.denominator
    return None


def rounded_solution(problem: Problem, rough: Floats) -> tuple[Vector, Mask] | None:
    """Values that no choice improves on, and the choices that attain them; None if rounding finds no such values."""
    rows = problem.rows
    if object in (rows.weight.dtype, rows.constant.dtype, rows.unit.dtype) or rows.unit.min() != rows.unit.max():
        return None
    unit = int(rows.unit[0])
    if (denominator := _denominator(rough, unit)) is None:
        return None
    tops, factor = np.append(np.rint(rough[:-1] * denominator).astype(np.int64), 0), denominator // unit
    # A row's weights sum to at most its scale.
    if int(np.abs(tops).max()) * int(rows.scale.max()) + (int(np.abs(rows.constant).max()) + 1) * factor >= 2**62:
        return None
    q = rows.constant * factor + per_group(np.add, rows.weight * tops[rows.column], rows.first)
    shortfall = tops[problem.state] * rows.scale - q
    if shortfall.min() < 0:
        return None
    least = int(tops.min())
    distinct, codes = renumbered(tops - least)
    return Coded(codes, Vector((distinct + least).tolist(), [denominator] * len(distinct))), shortfall == 0
