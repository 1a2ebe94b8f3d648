"""The best policy from the start that keeps within budgets, by column generation.

What a policy earns and spends is linear in its discounted visits, and those of the deterministic policies are the
corners. So the best is a mixture of a few of them, found by the simplex method. The next corner to try is the
optimal policy when each budget is charged at its multiplier.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice, product
from typing import Any

import numpy as np

from exactdp.base import limits
from exactdp.base.arrays import Array, Indices, objects, offsets, owners, per_group
from exactdp.base.errors import InputError, at, quote
from exactdp.base.progress import announce
from exactdp.engine.simplex import Simplex
from exactdp.model.derived import induced_chain, with_rewards
from exactdp.model.mdp import MDP, require_model
from exactdp.model.parts import Mixture
from exactdp.model.policy import Policy, deterministic, policy_to_dict
from exactdp.model.result import Result, columns_by_state
from exactdp.numbers.column import Column
from exactdp.numbers.expressions import Expression
from exactdp.numbers.literals import read_entry, read_name
from exactdp.numbers.rationals import ONE, ZERO, Rational, as_rational, dot, to_float, to_public
from exactdp.numbers.text import both_texts
from exactdp.questions.discounted import Discounted
from exactdp.questions.flows import visits
from exactdp.questions.occupancy import start_distribution
from exactdp.questions.results import Solution

_GUESSED_CORNERS = 32


@dataclass(frozen=True)
class Budget:
    """`sign` is 1 for an upper `bound` on the discounted total of a named reward, and -1 for a lower one."""

    name: str
    sign: int
    bound: Rational

    @staticmethod
    def read(mdp: MDP, text: object) -> "Budget":
        with at(f"the budget {quote(str(text))}"):
            if not (match := re.fullmatch(r"([^<>=≤≥]+)(<=|>=|≤|≥)([^<>=≤≥]+)", str(text))):
                raise InputError('write it as "NAME <= NUMBER" or "NAME >= NUMBER"')
            name, bound = read_name(match[1]), read_entry(match[3].strip())[0]
            mdp.named_reward(name)
            number = bound.evaluate(mdp.constants) if isinstance(bound, Expression) else bound
        return Budget(name, 1 if match[2] in ("<=", "≤") else -1, as_rational(number))

    @property
    def relation(self) -> str:
        return "≤" if self.sign > 0 else "≥"


@dataclass(frozen=True)
class Constraint:
    """What the policy spends, and the `multiplier`: by how much each unit of a looser bound improves the optimum."""

    value: Fraction
    multiplier: Fraction


@dataclass(frozen=True, eq=False, repr=False)
class Budgeted(Result, page="budgets"):
    """The `start_value`, a `policy` that attains it, and the `constraints` by name.

    `occupancy` has the discounted uses of each choice. The witness is the `priced` model's solution: with the
    budgets charged at their multipliers, no policy does better.
    """

    mdp: MDP
    budgets: list[Budget]
    amounts: Array  # (1 + budgets, choices): the rewards to maximise, then the spending to keep down.
    occupancy: Array
    multipliers: Array
    priced: Solution

    @cached_property
    def followed(self) -> Policy:
        """Where it is never needed, the policy is the priced model's."""
        first, weights = self.mdp.first_choice, self.occupancy.copy()
        weights[self.priced.choices[per_group(np.add, weights, first) == 0]] = ONE
        used = np.flatnonzero(weights)
        shares = weights[used] / per_group(np.add, weights, first)[owners(first)[used]]
        return Mixture(offsets(weights != 0)[first], used, Column.of(shares))

    @cached_property
    def policy(self) -> dict[str, Any]:
        return policy_to_dict(self.mdp, self.followed)

    @cached_property
    def start_value(self) -> Fraction:
        ended = start_distribution(self.mdp) @ self.mdp.ends
        return to_public(as_rational(dot(self.amounts[0], self.occupancy) * self.mdp.sign + ended))

    @cached_property
    def constraints(self) -> dict[str, Constraint]:
        parts = zip(self.budgets, (dot(own, self.occupancy) for own in self.amounts[1:]), self.multipliers, strict=True)
        return {own.name: Constraint(to_public(spent * own.sign), to_public(price)) for own, spent, price in parts}

    def __repr__(self) -> str:
        return f"<Best within {len(self.budgets)} budgets: about {to_float(self.start_value):.6g} from the start>"

    def _columns(self) -> dict[str, list[Any]]:
        spent = list(map(to_public, per_group(np.add, self.occupancy, self.mdp.first_choice)))
        return columns_by_state(occupancy=self.mdp.by_nonterminal(spent), policy=self.policy)


def _guessed_corners(mdp: MDP, amounts: Array, bounds: Array, start: Array) -> Iterator[Indices]:
    """The deterministic policies that the linear program's solution in floats seems to mix."""
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    rows, choices, floats = mdp.transitions, np.arange(len(mdp.choice_names)), np.vectorize(to_float, otypes=[float])
    entries = np.append(np.ones(len(choices)), -floats(mdp.probabilities * mdp.discount))
    places = np.append(mdp.choice_state, rows.target), np.append(choices, owners(rows.first))
    flow = coo_array((entries, places), shape=(len(mdp.states), len(choices))).tocsr()[mdp.nonterminal]
    paid, most = floats(amounts), floats(bounds)
    if not (np.isfinite(paid).all() and np.isfinite(most).all()):
        return
    guess = linprog(-paid[0], paid[1:], most, flow, floats(start[mdp.nonterminal]))
    if guess.status == 0:
        # In a state that is never visited, the choice that loses least.
        worth = np.where(guess.x > 0, guess.x, -guess.lower.marginals)
        groups = zip(np.split(choices, mdp.first_choice[1:-1]), np.split(worth, mdp.first_choice[1:-1]), strict=True)
        options = [own[x > 0] if (x > 0).any() else own[[x.argmax()]] for own, x in groups]
        yield from map(np.array, islice(product(*options), _GUESSED_CORNERS))


def solve_within(mdp: MDP, subject_to: str | Sequence[str]) -> Budgeted:
    """The best policy from the start, randomised if need be, whose discounted named rewards keep some bounds.

    >>> import exactdp
    >>> best = exactdp.solve_within(exactdp.load("advertising"), ["spend <= 12"])
    >>> best.constraints["spend"].value
    Fraction(12, 1)
    """
    require_model(mdp)
    budgets = [Budget.read(mdp, text) for text in ([subject_to] if isinstance(subject_to, str) else subject_to)]
    limits.require_at_most(len(budgets), limits.BUDGETS, "the number of budgets")
    if len({budget.name for budget in budgets}) < len(budgets):
        raise InputError("a reward has two budgets. Keep one, or give the reward a second name")
    if mdp.horizon is not None or mdp.discount == 1 or mdp.epsilon:
        raise InputError("budgets are for a discount below 1, with no horizon and no epsilon")
    mdp.require_own_reward()
    start, question = start_distribution(mdp), Discounted(mdp.discount)
    spending = (mdp.with_reward(budget.name).rewards * budget.sign for budget in budgets)
    amounts, bounds = np.array([mdp.paid * mdp.sign, *spending]), objects(own.bound * own.sign for own in budgets)
    corners: list[tuple[Indices, Array]] = []

    def corner(choices: Indices) -> Array:
        announce(f"pricing policy {len(corners) + 1:,}")
        everywhere = np.ones(len(choices), dtype=bool)
        found = visits(induced_chain(mdp, deterministic(choices)), start, mdp.discount, everywhere)[mdp.nonterminal]
        corners.append((choices, found))
        return objects(dot(own, found) for own in amounts[:, choices])

    def priced(weights: Array) -> Solution:
        return question.solve(replace(with_rewards(mdp, weights @ amounts), objective="max"))

    guessed = list(_guessed_corners(mdp, amounts, bounds, start)) or [mdp.first_choice[:-1]]
    simplex = Simplex(list(map(corner, guessed)), bounds)

    def optimise(row: int, direction: int, enough: Rational | None = None) -> Solution | None:
        """Raise direction × one total, within the budgets so far, to its optimum or until it is enough."""
        while True:
            total, weights, level = simplex.maximise(row, direction)
            if enough is not None and total >= enough:
                return None
            best = priced(weights)
            if start @ best.vector <= level:
                return best
            simplex.corners.append(corner(best.choices))

    for count, budget in enumerate(budgets):
        if optimise(count + 1, -1, -bounds[count]) is not None:
            best = both_texts(-simplex.maximise(count + 1, -1)[0] * budget.sign)
            given = f" within the budget{'s' * (count > 1)} for {', '.join(own.name for own in budgets[:count])}"
            raise InputError(
                f"no policy keeps {budget.name} {budget.relation} {budget.bound}. "
                f"The {'least' if budget.sign > 0 else 'most'} possible{given * bool(count)} is {best}"
            )
        simplex.impose_next()
    witness, occupancy = optimise(0, 1), np.full(len(mdp.choice_names), ZERO, dtype=object)
    assert witness is not None
    for index, share in simplex.mixture():
        occupancy[corners[index][0]] += corners[index][1] * share
    return Budgeted(mdp, budgets, amounts, occupancy, -simplex.maximise(0, 1)[1][1:], witness)
