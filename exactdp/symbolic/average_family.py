"""The average reward as one parameter moves. A policy stays optimal until one of its tests changes sign."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from exactdp.base.arrays import objects
from exactdp.base.errors import InputError
from exactdp.model.derived import with_free
from exactdp.model.mdp import MDP
from exactdp.model.policy import resolve
from exactdp.numbers.formulas import Formula, Polynomial
from exactdp.numbers.rationals import ONE, Number
from exactdp.questions.average import AverageReward
from exactdp.questions.expansion import Expansion
from exactdp.symbolic.guards import OneParameterFamily, Sample, listed, over_one_bottom


class AverageFamily(OneParameterFamily):
    """Its values are the gains. Its actions are those that attain the optimality equations."""

    def __init__(self, mdp: MDP, name: str, question: AverageReward) -> None:
        if "gamma" in (name, *mdp.names_in_rows):
            raise InputError("gamma plays no part in the average reward. Give another parameter with --over")
        mdp.require_discrete("a region")
        self.question = question
        free, (variable,) = with_free(mdp, [name])
        self.timed = question.timed(free, variable)
        super().__init__(replace(mdp, written_gamma=ONE), name)

    def _parts(self, numbers: Any) -> list[Polynomial]:
        formulas = [number for number in numbers if isinstance(number, Formula) and number]
        return [self.numerator(part) for formula in formulas for part in (formula, 1 / formula)]

    @cached_property
    def structure(self) -> list[Polynomial]:
        chances = (*self.free.transitions.probability.entries, *self.free.written_chances)
        return self.poles + self._parts({*chances, *self.timed.durations})

    def attains(self, best: Any, policy: dict[str, str]) -> bool:
        return bool(self.question.evaluate(best.mdp, resolve(best.mdp, policy)).gain == best.gain)

    def solved_at(self, point: Number) -> Sample:
        try:
            return Sample("finite", solution=self.question.solve(self.mdp.binding({self.name: point})))
        except InputError as error:
            return Sample("invalid", f"at {self.name} = {point}, {error}")

    def sample(self, point: Number) -> Sample:
        found = self.solved_at(point)
        if found.solution is None:
            return found
        choices = found.solution.expansion.choices
        expansion, own = (
            Expansion(self.timed, found.solution.followed),
            choices[self.mdp.position[self.mdp.choice_state]],
        )
        tied, guards = own != np.arange(len(own)), []
        for test in expansion.tests():
            leads = (test - test[own])[tied]
            guards += self._parts(set(leads))
            tied[tied] = objects(leads) == 0
            if not tied.any():
                break
        gains = over_one_bottom([self.variable.lift(gain) for gain in expansion.gain])
        actions = found.solution.optimal_actions
        return replace(found, values=gains, guards=listed(guards), cyclic=True, optimal_actions=actions)
