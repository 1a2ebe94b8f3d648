"""A model with values at the end, data that changes with time or infinite values, as one that the theorems cover.

A value at the end becomes a last step that pays it. Time becomes part of the state, so the horizon is no longer needed.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

from exactdp.base import limits
from exactdp.formats.document import read_document
from exactdp.model.mdp import MDP
from exactdp.numbers.rationals import ONE, is_finite
from exactdp.questions.results import Solution

_LAST_STEP = "finish"


@dataclass(frozen=True, eq=False)
class Unrolled:
    """`mdp` as a `plain` model. The states of the first decision keep their names."""

    mdp: MDP

    @cached_property
    def _mark(self) -> str:
        return "@" * next(k for k in count(1) if not any("@" * k in state for state in self.mdp.states))

    def name(self, state: str, time: int) -> str:
        is_timeless = not time or self.mdp.horizon is None or self.mdp.is_terminal[self.mdp.index[state]]
        return state if is_timeless else f"{state}{self._mark}{time}"

    @cached_property
    def plain(self) -> MDP:
        mdp, end, rows = self.mdp, f"{self._mark}end", list[Any]()
        decisions = mdp.by_decision or [mdp]
        total = sum(len(decision.transitions.target) for decision in decisions)
        limits.require_at_most(total, limits.ROWS, "the number of rows in all stages, for a proof,")
        for time, decision in enumerate(decisions):
            table = decision.transitions
            now, later = ({state: self.name(state, k) for state in mdp.states} for k in (time, time + 1))
            chances, rewards = table.probability.entries, table.reward.entries
            rows += [(now[s], a, later[t], chances[p], rewards[r]) for s, a, t, p, r in decision.labelled_rows(table)]
        ending = mdp.terminal if mdp.horizon is None else mdp.states
        rows += [(self.name(s, len(decisions)), _LAST_STEP, end, ONE, mdp.finals[mdp.index[s]]) for s in ending]
        states = [*dict.fromkeys(row[0] for row in rows), end]
        keys = {"gamma": mdp.discount, "objective": mdp.objective, "terminal": [end], "states": states}
        return read_document({**keys, "transitions": rows}).checked()


def finite_part(solution: Solution) -> MDP | None:
    """The states of finite value, with the actions that keep to them. None if no such state acts."""
    mdp, table = solution.mdp, solution.mdp.transitions
    finite, every = {s for s, value in solution.values.items() if is_finite(value)}, list(mdp.labelled_rows(table))
    risky = {(s, a) for s, a, t, _, _ in every if not {s, t} <= finite}
    chances, rewards = table.probability.entries, table.reward.entries
    rows = [(s, a, t, chances[p], rewards[r]) for s, a, t, p, r in every if (s, a) not in risky]
    if not rows:
        return None
    acting = dict.fromkeys(row[0] for row in rows)
    terminal = [state for state in mdp.states if state in finite and state not in acting]
    keys = {"gamma": ONE, "objective": mdp.objective, "terminal": terminal, "states": [*acting, *terminal]}
    return read_document({**keys, "transitions": rows}).checked()
