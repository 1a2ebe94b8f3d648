"""The one order of states, and of actions, that every array follows. What is named by a number keeps its number."""

import re
from collections.abc import Iterable
from itertools import filterfalse

is_numbered = re.compile(r"0|-?[1-9][0-9]{0,17}").fullmatch
# Action numbers further out than this many times their count are amounts, such as prices, and not positions.
_SPARSEST = 100


class Numbered(tuple[str, ...]):
    """The names "0", "1" and so on. Each is its own position, so finding one needs no dict."""

    @staticmethod
    def below(size: int) -> "Numbered":
        return Numbered(map(repr, range(size)))

    def find(self, name: str) -> int | None:
        return int(name) if is_numbered(name) and 0 <= int(name) < len(self) else None


def _counts_from_zero(numbers: list[int]) -> bool:
    return numbers == list(range(len(numbers)))


def state_order(nonterminal: list[str], terminal: list[str]) -> list[str]:
    """The states as given, terminal ones last; but if they are numbered, ascending and before any others."""
    names = nonterminal + terminal
    numbered = sorted(filter(is_numbered, names), key=int)
    others = list(filterfalse(is_numbered, names)) if len(numbered) < len(names) else []
    if set(others) <= set(terminal) or _counts_from_zero(list(map(int, numbered))):
        return numbered + others
    return names


def action_order(choice_names: Iterable[str]) -> list[str]:
    """The action at each position of an array. Numbers that no state uses keep their places.

    Negative numbers count from the end, as Python's indices do: the actions -1, 0 and 1 are in the order 0, 1, -1.
    """
    names = list(dict.fromkeys(choice_names))
    numbers = sorted(map(int, filter(is_numbered, names)))
    others = list(filterfalse(is_numbered, names))
    if others:
        return [*map(str, numbers), *others] if _counts_from_zero(numbers) else names
    if max(-numbers[0], numbers[-1]) > _SPARSEST * len(numbers):
        return list(map(str, numbers))
    return list(map(str, [*range(max(numbers[-1], 0) + 1), *range(numbers[0], 0)]))
