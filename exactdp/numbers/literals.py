"""What a name or a number in a user's data means."""

import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Integral
from numbers import Rational as AnyRational
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactdp.base.errors import InputError, at, quote
from exactdp.numbers.expressions import Expression, parse, read_decimal
from exactdp.numbers.floats import DOUBLE, SINGLE, Binary, Noise, Precision, denoised, is_printed_float, shortest_text
from exactdp.numbers.rationals import ZERO, Rational, rational
from exactdp.numbers.text import exact_text


class Bare:
    """An unquoted JSON number, kept as its text so that no digit is lost to a float."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


_UNQUOTED = (Bare, float, np.floating, int, np.integer)


def describe(raw: object) -> str:
    """A user's JSON value, for a message."""
    if raw is None or isinstance(raw, bool):
        return {None: "null", True: "true", False: "false"}[raw]
    if isinstance(raw, str):
        return quote(raw)
    if isinstance(raw, Bare | float | np.floating | AnyRational):
        return quote(exact_text(raw) if isinstance(raw, int) else number_text(raw))[1:-1]
    if isinstance(raw, np.ndarray):
        return f"an array of shape {raw.shape}"
    return "an object" if isinstance(raw, dict) else f"a {type(raw).__name__}"


def number_text(raw: object) -> str:
    return shortest_text(raw) if isinstance(raw, float | np.floating) else str(raw)


def read_name(raw: object) -> str:
    """A name without the differences that cannot be seen: outer spaces, and how accents are stored."""
    if isinstance(raw, str):
        name = unicodedata.normalize("NFC", raw).strip()
        if not name:
            raise InputError("a name cannot be blank")
        return str(name)
    if isinstance(raw, Integral) and not isinstance(raw, bool):
        return exact_text(int(raw))
    if isinstance(raw, tuple) and raw:  # As from_function names it.
        return ",".join(map(read_name, raw))
    raise InputError(f"a name is a string or an integer, not {describe(raw)}")


def read_flag(raw: object) -> bool:
    if not isinstance(raw, bool):
        raise InputError(f"expected true or false, not {describe(raw)}")
    return raw


def read_list(raw: object, what: str) -> Sequence[Any]:
    if not isinstance(raw, list | tuple | np.ndarray) or getattr(raw, "ndim", 1) == 0:
        raise InputError(f"expected a list of {what}, not {describe(raw)}")
    return raw  # type: ignore[return-value]


def keyed_by_name(raw: object, what: str) -> dict[str, Any]:
    if not isinstance(raw, Mapping):
        raise InputError(f"expected an object keyed by {what}, not {describe(raw)}")
    named: dict[str, Any] = {}
    for key, item in raw.items():
        if (name := read_name(key)) in named:
            raise InputError(f"the {what} {quote(name)} appears twice")
        named[name] = item
    return named


def precision_of(raw: object) -> Precision | None:
    """The precision of an unquoted number; None for one that is exact by its form."""
    if isinstance(raw, Binary):
        return precision_of(raw.value)
    if isinstance(raw, np.float32):
        return SINGLE
    return DOUBLE if isinstance(raw, _UNQUOTED) else None


def read_entry(raw: object) -> tuple[Rational | Expression, Rational]:
    """The number or expression that `raw` means, and how far removing float noise moved it."""
    if isinstance(raw, (str, Decimal)):
        return parse(str(raw)), ZERO
    if isinstance(raw, Expression):
        return raw, ZERO
    if isinstance(raw, Binary):
        return mpq(*raw.value.as_integer_ratio()), ZERO
    if isinstance(raw, AnyRational) and not isinstance(raw, bool):
        return rational(raw), ZERO
    precision = precision_of(raw)
    if precision is None or isinstance(raw, bool):
        raise InputError(f"expected a number, not {describe(raw)}")
    text = number_text(raw)
    with at(describe(raw)):
        decimal = read_decimal(text)
    if decimal is None:
        raise InputError(f"{text.replace('nan', 'NaN')} is not a finite number")
    number, unit = decimal
    meant = denoised(number, precision) if is_printed_float(number, unit) else number
    return meant, meant - number


def read_setting(raw: object) -> tuple[Rational | Expression, Rational]:
    """The same for γ or a parameter, which may set γ. Neither is rounded up to 1, where the question changes."""
    entry, change = read_entry(raw)
    return (entry - change, ZERO) if isinstance(entry, mpq) and entry == 1 and change > 0 else (entry, change)


def read_number(raw: object, noise: Noise | None = None, *, setting: bool = False) -> Rational:
    """A number that may not hold parameters."""
    entry, change = read_setting(raw) if setting else read_entry(raw)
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


def read_epsilon(raw: object) -> Rational:
    with at("epsilon"):
        chance: Rational = read_number(raw)
        if not 0 <= chance <= 1:
            raise InputError("expected a probability, between 0 and 1")
    return chance
