"""Making a Fraction without paying for its gcd twice."""

from fractions import Fraction
from typing import Any


def coprime_fraction(numerator: int, denominator: int) -> Fraction:
    """A Fraction from terms known to be lowest. The constructor would repeat the gcd in quadratic time."""
    fraction: Any = object.__new__(Fraction)
    fraction._numerator, fraction._denominator = numerator, denominator
    return fraction  # type: ignore[no-any-return]
