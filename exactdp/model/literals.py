"""What a name or a number in a user's data means, including the one rule for float noise."""

import math
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Rational

import numpy as np
from gmpy2 import mpq

from exactdp.base.errors import InputError, at, quote
from exactdp.model.expressions import Expression, parse, read_decimal
from exactdp.model.numbers import ZERO, Number, exact_text


class Bare:
    """An unquoted JSON number, kept as its text so that no digit is lost to a float."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Precision:
    """When the digits of a float count as noise."""

    digits: range
    denominator: int
    error: Number
    row_slack: Number


DOUBLE = Precision(range(15, 18), 10**5, mpq(1, 2**51), mpq(1, 10**12))
SINGLE = Precision(range(7, 10), 100, mpq(1, 2**22), mpq(1, 10**5))


@dataclass
class Noise:
    """How many numbers were read as a nearby fraction, and the largest change."""

    count: int = 0
    largest: Number = ZERO

    def record(self, change: Number, times: int = 1) -> None:
        if change:
            self.count += times
            self.largest = max(self.largest, abs(change))


def describe(raw: object) -> str:
    """A user's JSON value, for a message."""
    if raw is None or isinstance(raw, bool):
        return {None: "null", True: "true", False: "false"}[raw]
    if isinstance(raw, str):
        return quote(raw)
    if isinstance(raw, Bare | float | Rational):
        return quote(exact_text(raw) if isinstance(raw, int) else str(raw))[1:-1]
    return "an object" if isinstance(raw, dict) else f"a {type(raw).__name__}"


def read_name(raw: object) -> str:
    """A name without the differences that cannot be seen: outer spaces, and how accents are stored."""
    if isinstance(raw, str):
        name = unicodedata.normalize("NFC", raw).strip()
        if not name:
            raise InputError("a name cannot be blank")
        return str(name)
    if isinstance(raw, Integral) and not isinstance(raw, bool):
        return exact_text(int(raw))
    raise InputError(f"a name is a string or an integer, not {describe(raw)}")


def precision_of(raw: object) -> Precision | None:
    """The precision of an unquoted number; None for one that is exact by its form."""
    if isinstance(raw, np.float32):
        return SINGLE
    return DOUBLE if isinstance(raw, Bare | float | np.floating | int | np.integer) else None


def read_entry(raw: object) -> tuple[Number | Expression, Number]:
    """The number or expression that `raw` means, and how far removing float noise moved it."""
    if isinstance(raw, str | Decimal):
        return parse(str(raw)), ZERO
    if isinstance(raw, Rational) and not isinstance(raw, bool):
        return mpq(int(raw.numerator), int(raw.denominator)), ZERO
    precision = precision_of(raw)
    if precision is None or isinstance(raw, bool):
        raise InputError(f"expected a number, not {describe(raw)}")
    text = str(raw)
    with at(describe(raw)):
        decimal = read_decimal(text)
    if decimal is None:
        raise InputError(f"{text.replace('nan', 'NaN')} is not a finite number")
    number, unit = decimal
    if len(text.lower().partition("e")[0].replace(".", "").strip("-0")) not in precision.digits:
        return number, ZERO
    near = nearest_fraction(number, precision.denominator)
    if near and abs(near - number) <= unit / 2 + precision.error * max(abs(number), 1):
        return near, near - number
    return number, ZERO


def read_number(raw: object, noise: Noise | None = None) -> Number:
    """A number that may not hold parameters."""
    entry, change = read_entry(raw)
    if isinstance(entry, Expression):
        raise InputError(f"expected a number, not {quote(entry.text)}")
    if noise is not None:
        noise.record(change)
    return entry


def read_count(raw: object, what: str, limit: int, least: int = 0) -> int:
    with at(what):
        number = read_number(raw)
        if number.denominator != 1 or number < least:
            raise InputError(f"expected a whole number, {least} or more, not {describe(raw)}")
        if number > limit:
            raise InputError(f"{describe(raw)} is over the limit of {limit:,}")
    return int(number)


def nearest_fraction(number: Number, largest_denominator: int) -> Number:
    """The last convergent of the number's continued fraction whose denominator is small enough."""
    top, bottom = int(number.numerator), int(number.denominator)
    earlier, denominator = 0, 1
    top, bottom = bottom, top % bottom
    while bottom:
        following = earlier + top // bottom * denominator
        if following > largest_denominator:
            break
        earlier, denominator, top, bottom = denominator, following, bottom, top % bottom
    return mpq(math.floor(number * denominator + mpq(1, 2)), denominator)
