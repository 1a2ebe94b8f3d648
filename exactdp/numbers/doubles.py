"""Finding, in a long array of doubles, those that the float rule surely leaves as their digits.

Nothing here moves a number. Each test is proven, and whatever it cannot settle is left to `literals.read_entry`.
"""

from typing import Any, cast

import numpy as np
from gmpy2 import mpq

from exactdp.base.arrays import Array, Floats, Indices, Mask, objects
from exactdp.numbers.floats import DOUBLE

_FEWEST = 32  # Fewer are read sooner one by one.
_BLOCK = 16_384  # So many at a time stay in the processor's cache.
_POWERS = np.array([float(10**k) for k in range(23)])  # The powers of ten that are doubles.
_UNITS = objects(mpq(1, int(power)) for power in _POWERS)
_RADIUS = 6e-15  # Over the most that a fraction x owns, as a share of max(1, x): 2⁻⁵¹ and half the 15th digit.
_MARGIN = 2.0**-30  # Far over the rounding error of a sum below 200.


def _may_be_owned(sizes: Floats) -> Mask:
    """Whether some p/q with q in the rule's bound may lie within its radius r.

    Then |qx − p| ≤ bound·r. Of all q up to the bound, a convergent's makes |qx − p| least, and those least values
    are the remainders of Euclid's algorithm. Cutting x to 52 binary places moves it by less than _RADIUS has to spare.
    """
    most = np.minimum(DOUBLE.largest_denominator, np.sqrt(DOUBLE.nearest_product / np.maximum(sizes - 1, 1)) + 2)
    reach = most * np.maximum(sizes, 1) * (_RADIUS * 2**52)
    owned, live = np.zeros(len(sizes), dtype=bool), np.arange(len(sizes))
    divisor, rest = np.full(len(sizes), 2.0**52), np.floor((sizes - np.floor(sizes)) * 2**52)
    earlier, bottom = np.zeros_like(rest), np.ones_like(rest)
    while len(live):
        close = rest <= reach[live]
        owned[live[close]] = True
        times = np.floor(divisor / np.maximum(rest, 1))  # Exact, as all of these are whole numbers up to 2⁵².
        left, later = divisor - times * rest, times * bottom + earlier
        kept = np.flatnonzero(~close & (later <= most[live]))
        live, divisor, rest, earlier, bottom = live[kept], rest[kept], left[kept], bottom[kept], later[kept]
    return owned


def _halves(numbers: Floats) -> tuple[Floats, Floats]:
    scaled = numbers * (2**27 + 1)
    high = scaled - (scaled - numbers)
    return high, numbers - high


def _exact_product(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """The rounded product and exactly what it lacks, by Dekker's method."""
    (a, b), (c, d), product = _halves(one), _halves(other), one * other
    return product, a * c - product + a * d + b * c + b * d


def _shortest_digits(sizes: Floats) -> tuple[Array, Indices, Mask]:
    """What `repr` prints, as a whole number of 17 digits and its decimal places; and where that is certain.

    It is the nearest decimal of 15, 16 or 17 digits: the first that lies within half the gap between doubles. That
    half is under 12 units of the 17th digit, so a shorter decimal would be the one of 15 digits too.
    """
    places = np.clip(16 - np.floor(np.log10(sizes)).astype(np.intp), 0, len(_POWERS) - 1)
    scale = _POWERS[places]
    product, lack = _exact_product(sizes, scale)
    whole, half_gap = product.astype(np.int64), np.spacing(sizes) * scale / 2
    # Below a power of two the gap is smaller.
    certain = (product > 1e16) & (product < 1e17) & (np.frexp(sizes)[0] != 0.5)
    digits = whole
    for unit in (1, 10, 100):
        units, rest = np.divmod(whole, unit)
        more = np.rint((rest + lack) / unit)
        distance = abs(rest + lack - more * unit)
        certain &= (abs(distance - half_gap) > _MARGIN) & (unit / 2 - distance > _MARGIN)
        digits = np.where(distance < half_gap, (units + more.astype(np.int64)) * unit, digits)
    return digits, places, certain


def with_digits_read(numbers: Floats) -> list[Any]:
    """The doubles, with a rational in place of each that is known to mean its digits."""
    items = numbers.astype(object)
    inside = np.flatnonzero((abs(numbers) > 1e-6) & (abs(numbers) < 1e15))
    for begin in range(0, len(inside) * (len(inside) >= _FEWEST), _BLOCK):
        block = inside[begin : begin + _BLOCK]
        sizes = abs(numbers[block])
        digits, places, certain = _shortest_digits(sizes)
        certain &= ~_may_be_owned(sizes)
        items[block[certain]] = _UNITS[places[certain]] * np.where(numbers[block] < 0, -digits, digits)[certain]
    return cast(list[Any], items.tolist())
