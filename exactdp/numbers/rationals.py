"""The kinds of number, and the conversions between them: gmpy2 rationals inside, Fractions for users."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeAlias, Union, overload

import numpy as np
from gmpy2 import gcd, mpfr, mpq, mpz

from exactdp.base.arrays import Array
from exactdp.base.fractions import LONG_BITS, common_multiple_within, coprime_fraction

if TYPE_CHECKING:
    from typing_extensions import TypeIs

    from exactdp.numbers.formulas import Formula

Rational: TypeAlias = mpq
# Any type that holds a rational exactly.
Exact: TypeAlias = mpq | mpz | Fraction | int
# A number of a model, which is a Formula where parameters are free.
Number: TypeAlias = Union[mpq, "Formula"]
# A value or a Q-value. At γ = 1 it may be a float: inf, -inf or, for an undefined Q-value, nan.
Extended: TypeAlias = Union[mpq, "Formula", float]
AnyNumber: TypeAlias = Union[Exact, "Formula", float]
# A value as users get it.
Value: TypeAlias = Fraction | float

ZERO, ONE = mpq(0), mpq(1)
RATIONALS = (mpq, int, mpz, Fraction)
_FLOATS = (float, type(mpfr(0)))  # gmpy2 makes an infinity of its own from ours.


def is_finite(number: object) -> bool:
    return not isinstance(number, _FLOATS)


def is_rational(number: object) -> "TypeIs[Exact]":
    return isinstance(number, RATIONALS)


def is_formula(number: object) -> "TypeIs[Formula]":
    """Told without importing Formula, and so FLINT."""
    return hasattr(number, "variables_used")


def rational(number: Any) -> Rational:
    """Another library's rational as ours."""
    return mpq(int(number.numerator), int(number.denominator))


def as_rational(number: Extended) -> Rational:
    """A number that is known to be neither a formula nor infinite."""
    assert is_rational(number), number
    return mpq(number)


@overload
def to_public(number: Exact) -> Fraction: ...
@overload
def to_public(number: Extended) -> Any: ...
def to_public(number: AnyNumber) -> Any:
    """A Fraction, an infinite float or a sympy expression."""
    if is_rational(number):
        return coprime_fraction(int(number.numerator), int(number.denominator))
    return number.to_sympy() if is_formula(number) else float(number)


@overload
def to_exact(value: Fraction) -> Rational: ...
@overload
def to_exact(value: Value) -> Rational | float: ...
def to_exact(value: Value) -> Rational | float:
    return mpq(value) if isinstance(value, Fraction | int) else value


def to_float(number: Exact | float) -> float:
    """The nearest float, or an infinity past the floats' range."""
    if not is_rational(number):
        return float(number)
    try:
        # Python's own division rounds correctly, whatever the caller's gmpy2 context says.
        return int(number.numerator) / int(number.denominator)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def to_log(number: Rational | Fraction) -> float:
    """The natural logarithm of a positive number of any size, roughly."""
    if 0.5 < (near := to_float(number)) < 2:
        return math.log1p(to_float(number - 1))
    if 1e-300 < near < 1e300:
        return math.log(near)
    return math.log(int(number.numerator)) - math.log(int(number.denominator))


def size_in_digits(number: AnyNumber) -> int:
    if not is_rational(number):
        return number.size_in_digits if is_formula(number) else 0
    return int(max(number.numerator.bit_length(), number.denominator.bit_length()) * math.log10(2)) + 1


def leading_place(number: Rational) -> Rational:
    """The power of ten at which the digits of a number other than 0 begin."""
    place = mpq(10) ** math.floor(to_log(abs(number)) / math.log(10) + 0.5)
    return place if place <= abs(number) else place / 10


def shared_denominator(numbers: Iterable[Any]) -> Rational | None:
    """A long denominator that these rationals nearly share. Clearing it saves a long gcd in every addition."""
    if set(map(type, numbers)) != {mpq}:
        return None
    denominators = [number.denominator for number in numbers]
    longest = max(denominators).bit_length()
    common = common_multiple_within(denominators, 2 * longest) if longest > LONG_BITS else None
    return None if common is None else mpq(common)


def shares_of(weights: Array) -> Array:
    """Each weight over the sum of all."""
    scale = shared_denominator(weights)
    scaled = weights * scale if scale else weights
    return np.asarray(scaled / scaled.sum())


def dot(weights: Iterable[Rational], numbers: Iterable[Rational]) -> Rational:
    """Σ weight·number. Long denominators mostly divide one multiple, and a division is far cheaper than a gcd."""
    top, common = mpz(0), mpz(1)
    for weight, number in zip(weights, numbers, strict=True):
        if weight and number:
            bottom = weight.denominator * number.denominator
            times, rest = divmod(common, bottom)
            if rest:
                missing = bottom // gcd(bottom, rest)
                top, common = top * missing, common * missing
                times = common // bottom
            top += weight.numerator * number.numerator * times
    return mpq(top, common)
