"""Every optimal action at γ = 1, from a certificate that the checker has accepted. None of the solver's code decides.

The checker settles the states that are not worth +∞. At the others, an action that risks no −∞ is optimal if play that
always takes it can still reach a cycle of positive mean reward. Off that path and cycle, the certificate's policy keeps
every other state at +∞.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from exactdp.certificates import checker

# A certificate for a model in the row form. It may come from the solver, since it is checked.
Prover = Callable[[dict[str, Any]], dict[str, Any]]


class TooSlow(Exception):
    """The searches have used up their budget."""


class TotalRewardActions(checker.Ties):
    def __init__(self, model: checker.Model, proof: dict[str, Any], prove: Prover, budget: int) -> None:
        super().__init__(model, proof)
        self.proof, self.prove, self.budget = proof, prove, budget
        for state, action, targets in model.choices():
            if self.infinite.get(state) == checker.INF and -checker.INF not in map(self.infinite.get, targets):
                self.open[state][action] = targets

    def _spend(self, steps: int) -> None:
        self.budget -= steps
        if self.budget < 0:
            raise TooSlow

    def ahead(self, state: str, action: str, is_goal: Callable[[str], bool]) -> list[str] | None:
        def counted(target: str) -> bool:
            self._spend(1 + sum(map(len, self.open[target].values())))
            return is_goal(target)

        return super().ahead(state, action, counted)

    def _can_earn(self, state: str, action: str) -> bool:
        rank, earning = self.proof["rank"], self.proof["potential"]
        ahead = self.ahead(state, action, lambda t: state not in earning and (t in earning or rank[t] < rank[state]))
        if ahead is None:
            return True
        # From a state off the certificate's cycles, the search has shown that none of them can be reached.
        return (state in earning or self._has_other_cycles) and 0 in self._unbounded(ahead, {state: action})

    @cached_property
    def _has_other_cycles(self) -> bool:
        others = [s for s, worth in self.infinite.items() if worth == checker.INF and s not in self.proof["potential"]]
        return bool(self._unbounded(others, {}))

    def _unbounded(self, states: list[str], forced: dict[str, str]) -> set[int]:
        """The places of those states that can reach a cycle of positive mean without leaving the list."""
        # Let every state stop at will, so that only such a cycle can make the total infinite.
        number = {name: str(i) for i, name in enumerate(states)}
        rows = [[number[here], "stop", "end", "1", "0"] for here in states] + [
            [number[here], f"take {taken}", number.get(target, "end"), p, r]
            for here, taken, target, p, r in self.proof["model"]["transitions"]
            if here in number and taken in self.open[here] and forced.get(here, taken) == taken
        ]
        self._spend(5000 + 50 * len(rows) + len(self.proof["model"]["transitions"]))
        objective = self.proof["model"].get("objective", "max")
        part = {"gamma": "1", "objective": objective, "terminal": {"end": "0"}, "transitions": rows}
        proof = self.prove(part) | {"model": part}
        return {int(name) for name, worth in checker.check(proof).claim(proof)[1].items() if worth == checker.INF}

    def is_optimal(self, state: str, action: str) -> bool:
        if self.infinite.get(state) != checker.INF or action == self.policy[state]:
            return super().is_optimal(state, action)
        return action in self.open[state] and self._can_earn(state, action)
