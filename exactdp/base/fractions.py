"""Ways round the cost of long fractions, which is nearly all in their gcds."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from gmpy2 import lcm, mpz

SHORT_BITS, LONG_BITS = 256, 1000


def common_multiple_within(integers: Iterable[Any], bits: int) -> Any:
    """The least common multiple, or None if it has more than this many bits."""
    common = mpz(1)
    for integer in integers:
        common = lcm(common, integer)
        if common.bit_length() > bits:
            return None
    return common


def coprime_fraction(numerator: int, denominator: int) -> Fraction:
    """A Fraction from terms known to be lowest. The constructor would repeat the gcd in quadratic time."""
    fraction: Any = object.__new__(Fraction)
    fraction._numerator, fraction._denominator = numerator, denominator
    return fraction  # type: ignore[no-any-return]
