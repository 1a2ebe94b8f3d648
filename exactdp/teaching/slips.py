"""The usual mistakes, each recognised by making it."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import lru_cache
from itertools import islice, tee
from typing import Any

from gmpy2 import mpq

from exactdp.base.arrays import Array
from exactdp.base.errors import InputError, NoLimitError, quote
from exactdp.model.mdp import MDP
from exactdp.model.plans import Plan
from exactdp.numbers.rationals import ONE, ZERO, Rational, as_rational, is_rational, size_in_digits
from exactdp.planning.bellman import QValues, Values, expected_next, lookahead
from exactdp.planning.iteration import value_iteration, value_iteration_in_place
from exactdp.questions.asking import evaluate, solve
from exactdp.teaching.answers import Written

_MOST_SWEEPS = 200
_BUDGET = 1_000_000
_KEPT_SELECTIONS = 256

# A slip is named only if a wrong answer would match it, or one tried before it, this rarely by chance.
_COINCIDENCE = mpq(1, 50)

Slip = tuple[str, Values, QValues]


def _chance_of_a_match(entries: Mapping[int, Written], truth: Array) -> Rational:
    """Roughly, the chance that an answer as wrong as this one, and as precise, matches some given numbers.

    An error of size e lands in a window of width w with chance w/e. Errors tend to be alike from state to
    state, so each counts only by how far it exceeds the next smaller one.
    """
    chance, previous = ONE, ZERO
    for error, window in sorted((abs(w.value - truth[i]), w.window) for i, w in entries.items()):
        if error - previous > window:
            chance, previous = chance * window / (error - previous), error
    return chance


class SlipFinder:
    """Compares any number of answers with the slips, each of which is worked out once, when first needed."""

    def __init__(self, tried: Iterator[Slip]) -> None:
        self._tried = tee(tried, 1)[0]
        self._distinct = lru_cache(_KEPT_SELECTIONS)(lambda part, indices: tee(self._select(part, indices), 1)[0])

    def _select(self, part: str, indices: tuple[int, ...]) -> Iterator[tuple[str, tuple[Any, ...]]]:
        """Each slip's numbers at these places, unless an earlier slip has the same."""
        seen = set()
        for text, values, q in copy(self._tried):
            if (numbers := tuple((values if part == "values" else q)[list(indices)])) not in seen:
                seen.add(numbers)
                yield text, numbers

    def likely(self, answer: Mapping[int, Written | None], part: str, truth: Array) -> str | None:
        """The first slip that gives every number in this part of an answer, unless chance could explain that."""
        entries = {index: written for index, written in answer.items() if written is not None and not written.fault}
        if not entries or not all(is_rational(written.value) for written in entries.values()):
            return None
        most = min(int(_COINCIDENCE / _chance_of_a_match(entries, truth)), sys.maxsize)
        low, high = next(iter(entries.values())).bounds
        for text, numbers in islice(copy(self._distinct(part, tuple(entries))), most):
            if low <= numbers[0] <= high and all(map(Written.matches, entries.values(), numbers)):
                return text
        return None


def slips(mdp: MDP, policy: Plan | None, values: Values, q: QValues) -> Iterator[Slip]:
    """What each slip would give in place of the right `values` and `q`, the simplest slips first."""
    model, name = (mdp, "value iteration") if policy is None else (policy.chain(mdp), "policy evaluation")

    def of(text: str, other: Values, using: MDP = mdp) -> Slip:
        return text, other, lookahead(using, other)

    yield "the sign is the wrong way round", -values, -q
    if 0 < as_rational(mdp.discount) < 1:
        yield "the first reward was discounted too", values * as_rational(mdp.discount), q * as_rational(mdp.discount)
        yield (
            "the next state's value was not discounted",
            values,
            mdp.rewards + expected_next(mdp, values),
        )
    yield "the immediate reward was left out", values, q - mdp.rewards
    for key in ("terminal_values", "final_values"):
        if getattr(mdp, key):
            with suppress(NoLimitError):
                without = solve(replace(model, **dict[str, Any]({key: {}})))
                yield f"the {key.replace('_', ' ')} were left out", without.vector, q
    if model.varies or mdp.varies:
        return
    if policy is not None:
        with suppress(NoLimitError):
            yield of("these are the optimal values, not the policy's", solve(mdp).vector)
    for other in dict.fromkeys([*mdp.policies, "uniform"]):
        with suppress(InputError):
            yield of(f"these are the values of the policy {quote(other)}", evaluate(mdp, other).vector)
    sweeps = zip(value_iteration(model, mdp.finals), value_iteration_in_place(model, mdp.finals), strict=True)
    work, earlier = 0, (mdp.finals, mdp.finals)
    for count, pair in enumerate(islice(sweeps, 1, _MOST_SWEEPS + 1), 1):
        for iterate, before, manner in zip(pair, earlier, ("", ", updated in place"), strict=True):
            text = f"this is sweep {count} of {name}{manner}"
            yield text, iterate, lookahead(mdp, before)
            yield of(text, iterate)
        work += (
            6 * len(mdp.transitions.target) * (1 + max(map(size_in_digits, pair[1])) // 100) + 20 * mdp.num_nonterminal
        )
        if work > _BUDGET:
            break
        earlier = pair
    if policy is None:
        with suppress(NoLimitError):
            reverse = replace(mdp, objective="min" if mdp.objective == "max" else "max")
            yield of("these are the values of the worst policy: max and min were swapped", solve(reverse).vector)
