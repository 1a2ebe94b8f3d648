"""Exact solution of one strongly connected block, by whichever method suits its shape."""

import math
from collections.abc import Iterable
from operator import mul

from gmpy2 import mpq, mpz

from exactdp.base.fractions import Integer, over_one_denominator
from exactdp.engine.linear.elimination import eliminate
from exactdp.engine.linear.lifting import lift
from exactdp.engine.linear.vectors import Vector

_TINY_SYSTEM = 16  # Elimination is done before FLINT would be loaded.
_LIFTING = 100  # From this many equations on, lifting beats FLINT's dense solver.
_LONG_RIGHT = 100  # Bits per equation, past which the inverse is the shorter way. A large one would not fit in memory.
_LARGEST_DENSE = 4000  # A larger dense matrix of long integers would not fit in memory.
# Lifting is slow where entries leave int64 no room for a sum, and more than this share of them are not zero.
_MACHINE_BITS, _DENSE_SHARE = 58, 1 / 8


def _cleared(numerators: Iterable[Integer], denominators: Iterable[Integer]) -> tuple[list[Integer], Integer]:
    bottoms = list(denominators)
    if bottoms.count(bottoms[0]) == len(bottoms):
        return list(numerators), bottoms[0]
    integers, common = over_one_denominator(numerators, bottoms)
    return integers.tolist(), common


def _by_elimination(matrix: list[dict[int, int]], right: list[Integer]) -> tuple[list[Integer], Integer]:
    x = eliminate([{j: mpq(entry) for j, entry in row.items()} for row in matrix], list(map(mpq, right)))
    return _cleared((entry.numerator for entry in x), (entry.denominator for entry in x))


def _by_flint(matrix: list[dict[int, int]], right: list[Integer]) -> tuple[list[Integer], Integer]:
    from flint import fmpz_mat

    dense = fmpz_mat(len(matrix), len(matrix))
    for i, row in enumerate(matrix):
        for j, entry in row.items():
            dense[i, j] = entry
    size = len(right)
    if size >= _LIFTING or max(entry.bit_length() for entry in right) < _LONG_RIGHT * size:
        numerators, denominator = dense.solve(fmpz_mat(size, 1, list(map(int, right)))).numer_denom()
        return [mpz(int(entry)) for entry in numerators.entries()], mpz(int(denominator))
    # The inverse is short, and multiplying by it is far cheaper than solving to the length of the right side.
    inverse, denominator = dense.inv().numer_denom()
    return [sum(map(mul, right, map(int, row))) for row in inverse.tolist()], mpz(int(denominator))


def solve_block(matrix: list[dict[int, int]], right: Vector, system_size: int) -> tuple[list[Integer], Integer]:
    """Numerators and one denominator for the x with matrix·x = right, for a nonsingular integer M-matrix."""
    size = len(matrix)
    if size < _LIFTING:
        integers, unit = _cleared(right.numerators, right.denominators)
        numerators, denominator = (_by_elimination if system_size <= _TINY_SYSTEM else _by_flint)(matrix, integers)
        return numerators, denominator * unit
    contents = [math.gcd(*row.values()) for row in matrix]
    matrix = [{j: entry // c for j, entry in row.items()} for row, c in zip(matrix, contents, strict=True)]
    integers, unit = _cleared(right.numerators, map(mul, right.denominators, contents))
    entries = sum(map(len, matrix))
    dense_and_long = (
        entries > _DENSE_SHARE * size**2 and max(row[i] for i, row in enumerate(matrix)).bit_length() > _MACHINE_BITS
    )
    fallback = _by_elimination if size > _LARGEST_DENSE or entries <= 3 * size else _by_flint
    numerators, denominator = (None if dense_and_long else lift(matrix, integers)) or fallback(matrix, integers)
    return numerators, denominator * unit
