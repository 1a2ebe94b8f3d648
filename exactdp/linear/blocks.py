"""Exact solution of one strongly connected block, by whichever method suits its shape."""

import math

from gmpy2 import lcm, mpq, mpz

from exactdp.linear.elimination import eliminate
from exactdp.linear.lifting import lift
from exactdp.linear.vectors import Integer, Vector

_TINY = 6
_LIFTING = 48
_LARGEST_DENSE = 4000


def over_one_denominator(vector: Vector) -> tuple[list[Integer], Integer]:
    common = lcm(*vector.denominators)
    return [
        top * (common // bottom) for top, bottom in zip(vector.numerators, vector.denominators, strict=True)
    ], common


def _by_elimination(matrix: list[dict[int, int]], right: list[Integer]) -> tuple[list[Integer], Integer]:
    x = eliminate([{j: mpq(entry) for j, entry in row.items()} for row in matrix], list(map(mpq, right)))
    return over_one_denominator(Vector([entry.numerator for entry in x], [entry.denominator for entry in x]))


def _by_flint(matrix: list[dict[int, int]], right: list[Integer]) -> tuple[list[Integer], Integer]:
    from flint import fmpz_mat

    dense = fmpz_mat(len(matrix), len(matrix))
    for i, row in enumerate(matrix):
        for j, entry in row.items():
            dense[i, j] = entry
    numerators, denominator = dense.solve(fmpz_mat(len(right), 1, list(map(int, right)))).numer_denom()
    return [mpz(int(entry)) for entry in numerators.entries()], mpz(int(denominator))


def solve_block(matrix: list[dict[int, int]], right: Vector) -> tuple[list[Integer], Integer]:
    """Numerators and one denominator for the x with matrix·x = right, for a nonsingular integer M-matrix."""
    size, solution = len(matrix), None
    entries = sum(map(len, matrix))
    if size > _TINY:
        contents = [math.gcd(*row.values()) for row in matrix]
        matrix = [
            row if c == 1 else {j: a // c for j, a in row.items()}
            for row, c in zip(matrix, contents, strict=True)
        ]
        right = Vector(
            right.numerators, [bottom * c for bottom, c in zip(right.denominators, contents, strict=True)]
        )
    integers, unit = over_one_denominator(right)
    if size >= _LIFTING and not (entries > size**2 / 8 and max(row[i] for i, row in enumerate(matrix)) >> 58):
        solution = lift(matrix, integers)
    if solution is None:
        thin = size <= _TINY or size > _LARGEST_DENSE or (size >= _LIFTING and entries <= 3 * size)
        solution = (_by_elimination if thin else _by_flint)(matrix, integers)
    return solution[0], solution[1] * unit
