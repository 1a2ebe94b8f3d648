"""Sparse affine maps with rational coefficients, held as integers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from gmpy2 import lcm, mpz

from exactdp.base.arrays import Array, Floats, Indices, gather, objects, owners, per_group, weighted_sums
from exactdp.base.fractions import Integer
from exactdp.engine.linear.vectors import Vector, quotients


def as_mpz(integers: Array) -> list[Integer]:
    """The integers as mpz, which would otherwise be converted at every use."""
    if integers.dtype != object and len(integers) > 1000:
        low, high = int(integers.min()), int(integers.max())
        if high - low < len(integers):
            return objects(map(mpz, range(low, high + 1)))[integers - low].tolist()  # type: ignore[no-any-return]
    return list(map(mpz, integers.tolist()))


@dataclass(frozen=True, eq=False)
class AffineMap:
    """Row i maps x to (constant[i]/unit[i] + Σ weight[k]·x[column[k]]) / scale[i].

    The sum is over k in first[i]:first[i + 1], which is never empty. Weights are not negative, and
    a column may repeat. The last entry of x, the *sink*, is always 0.
    """

    first: Indices
    column: Indices
    weight: Array
    constant: Array
    unit: Array
    scale: Array

    def __len__(self) -> int:
        return len(self.scale)

    @cached_property
    def owner(self) -> Indices:
        return owners(self.first)

    def take(self, kept: Indices) -> "AffineMap":
        items, first = gather(self.first, kept)
        return AffineMap(
            first,
            self.column[items],
            self.weight[items],
            self.constant[kept],
            self.unit[kept],
            self.scale[kept],
        )

    def _with_zero_row(self, sink: int) -> "AffineMap":
        extra = (self.first[-1] + 1, sink, 1, 0, 1, 1)
        arrays = (self.first, self.column, self.weight, self.constant, self.unit, self.scale)
        return AffineMap(*(np.append(array, item) for array, item in zip(arrays, extra, strict=True)))

    def taken_or_zero(self, kept: Indices, sink: int) -> "AffineMap":
        """The given rows, where -1 stands for the row that is always 0."""
        return self._with_zero_row(sink).take(kept % (len(self) + 1))

    def with_constants(self, numbers: Any) -> "AffineMap":
        """The map x ↦ numbers + Ax, with the same A."""
        tops = objects(int(number.numerator) for number in numbers) * self.scale.astype(object)
        return replace(self, constant=tops, unit=objects(int(number.denominator) for number in numbers))

    @cached_property
    def float_weights(self) -> Floats:
        return quotients(self.weight, self.scale[self.owner])

    @cached_property
    def shift(self) -> int:
        """Constants and values are divided by 2^shift to bring them into the range of floats."""
        if self.constant.dtype != object and self.unit.dtype != object:
            return 0
        parts = zip(self.constant.tolist(), self.unit.tolist(), self.scale.tolist(), strict=True)
        return max((c.bit_length() - u.bit_length() - s.bit_length() for c, u, s in parts if c), default=0)

    @cached_property
    def float_constants(self) -> Floats:
        exact = object in (self.constant.dtype, self.unit.dtype, self.scale.dtype)
        kind = object if exact else float
        return quotients(self.constant, self.unit.astype(kind) * self.scale.astype(kind), self.shift)

    def enclose(self, x: Vector) -> tuple[Floats, Floats]:
        """Proven lower and upper bounds on every row's value, divided by 2^shift; nan where floats fail.

        Each input is within 8u of its true value (u = 2⁻⁵³), so a row of k terms is within
        (k + 19)u of its sum of magnitudes, to first order; the radius is twice that and more.
        The second term covers underflow.
        """
        near = x.floats(self.shift)
        terms = np.diff(self.first)
        with np.errstate(all="ignore"):
            products = self.float_weights * near[self.column]
            middle = self.float_constants + per_group(np.add, products, self.first)
            size = np.abs(self.float_constants) + per_group(np.add, np.abs(products), self.first)
            radius = (terms + 32) * (size * 2.0**-52 + 2.0**-1000 * (1 + np.abs(near).max()))
            radius[~np.isfinite(radius)] = np.nan
            return middle - radius, middle + radius

    def summer(self, x: Vector) -> Callable[[int], tuple[Integer, Integer]]:
        """A function from a row to its value times its scale, as a fraction. It sees later changes to x."""
        first, column, weight = self.first.tolist(), self.column.tolist(), as_mpz(self.weight)
        constant, unit = as_mpz(self.constant), as_mpz(self.unit)
        numerators, denominators = x.numerators, x.denominators

        def row_sum(row: int) -> tuple[Integer, Integer]:
            top, bottom = constant[row], unit[row]
            for k in range(first[row], first[row + 1]):
                if term := numerators[column[k]]:
                    other = denominators[column[k]]
                    if other == bottom:
                        top += weight[k] * term
                    elif bottom == 1:
                        top, bottom = top * other + weight[k] * term, other
                    else:
                        common = lcm(bottom, other)
                        top, bottom = top * (common // bottom) + weight[k] * term * (common // other), common
            return top, bottom

        return row_sum

    def sums_over(self, numerators: Array, denominator: Integer) -> Array:
        """The same for all rows at once, times a denominator that x and the constants all share."""
        paid = self.constant * (objects([denominator]) // self.unit)
        return np.asarray(paid + weighted_sums(self.weight, numerators[self.column], self.first))

    def apply(self, x: Vector) -> Vector:
        sums = list(map(self.summer(x), range(len(self))))
        bottoms = [bottom * scale for (_, bottom), scale in zip(sums, as_mpz(self.scale), strict=True)]
        return Vector([top for top, _ in sums], bottoms)
