"""A model as the solver sees it: integer rows, γ folded in, rewards to maximise, one sink for all terminals."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import add

import numpy as np
from gmpy2 import mpz

from exactdp.base.arrays import Array, Indices, Mask, integer_type, mask_of, objects, offsets, owners, per_group
from exactdp.engine.linear.affine import AffineMap
from exactdp.engine.linear.vectors import Vector, short_multiple
from exactdp.model.mdp import MDP
from exactdp.numbers.column import Column
from exactdp.numbers.rationals import Number, as_rational, is_finite

STOP = -1


def exact_product(one: Array, other: Array | int, terms: int = 1) -> Array:
    """The exact product, in a type that also holds a sum of `terms` such products."""
    largest = abs(other) if isinstance(other, int) else int(np.abs(other).max())
    if one.dtype != object:
        one = one.astype(integer_type(max(int(np.abs(one).max()), 1) * largest * terms), copy=False)
    return np.asarray(one * other)


@dataclass(frozen=True, eq=False)
class Problem:
    """Row c of `rows` maps V to Q(c). `origin` is each choice's number in the model, or STOP."""

    rows: AffineMap
    first: Indices
    origin: Indices

    @staticmethod
    def of(mdp: MDP, discount: Number | None = None) -> "Problem":
        discount = as_rational(mdp.discount if discount is None else discount)
        table, top, bottom = mdp.transitions, int(discount.numerator), int(discount.denominator)
        weight, scale = table.probability.as_integers(table.first)
        paid = table.reward
        if mdp.terminal_values:  # The sink is worth 0, so they are paid on the way there.
            paid = paid.combined(Column(table.target, list(mdp.ends * discount)), add)
        reward, unit = paid.as_integers(table.first)
        widest = int(np.diff(table.first).max())
        expected = per_group(np.add, exact_product(weight, reward, widest), table.first)
        scale = exact_product(scale, bottom)
        weight = exact_product(weight, top).astype(scale.dtype, copy=False)
        column = mdp.position[table.target]
        rows = AffineMap(table.first, column, weight, exact_product(expected, mdp.sign * bottom), unit, scale)
        return Problem(rows, mdp.first_choice, np.arange(len(rows)))

    @property
    def size(self) -> int:
        """The number of non-terminal states, which is also the sink's number."""
        return len(self.first) - 1

    @property
    def has_choice(self) -> bool:
        return len(self.rows) > self.size

    @cached_property
    def state(self) -> Indices:
        """The state of each choice."""
        return owners(self.first)

    @cached_property
    def reward_sign(self) -> Array:
        return np.sign(self.rows.constant).astype(np.int8)

    def policy_rows(self, choices: Indices) -> AffineMap:
        """The map v ↦ r + γPv of a policy, which may STOP in some states."""
        return self.rows.taken_or_zero(choices, self.size)

    def edges(self, choices: Mask) -> tuple[Indices, Indices]:
        """Tails and heads of the moves that the marked choices can make."""
        if choices.all():
            return self._tails, self.rows.column
        kept = np.flatnonzero(choices[self.rows.owner])
        return self._tails[kept], self.rows.column[kept]

    @cached_property
    def _tails(self) -> Indices:
        return self.state[self.rows.owner]

    def largest(self, by_choice: Array) -> Array:
        """The largest number of each state's choices."""
        return per_group(np.maximum, by_choice, self.first, self.state)

    def states_with(self, choices: Mask) -> Mask:
        return per_group(np.logical_or, choices, self.first)

    def staying_in(self, states: Mask, *, or_ending: bool) -> Mask:
        """The choices all of whose outcomes lie in `states`."""
        return per_group(np.logical_and, np.append(states, or_ending)[self.rows.column], self.rows.first)

    def restricted(self, choices: Mask, stops: Mask) -> "Problem":
        """Only the marked choices, plus the option of stopping with reward 0 in the marked states."""
        if choices.all() and not stops.any():
            return self
        kept = np.concatenate([np.flatnonzero(choices), np.full(stops.sum(), STOP)])
        state = np.concatenate([self.state[choices], np.flatnonzero(stops)])
        kept = kept[np.argsort(state, kind="stable")]
        rows = self.rows.taken_or_zero(kept, self.size)
        return Problem(rows, offsets(np.bincount(state)), kept)

    @cached_property
    def standing(self) -> Mask:
        """The choices that surely lead back to their own state, with no discount."""
        rows, leading = self.rows, self.rows.first[:-1]
        return np.asarray((rows.column[leading] == self.state) & (rows.weight[leading] == rows.scale))

    def best_choices(self, values: Vector, policy: Indices | None = None) -> Mask:
        """Exactly the choices with the largest Q in their state. Floats with proven bounds rule out the rest.

        If these are the values of a `policy`, its choices tie with standing still for nothing, and need no comparing.
        """
        if not self.has_choice:
            return np.ones(self.size, dtype=bool)
        low, high = self.rows.enclose(values)
        best = ~(high < per_group(np.fmax, low, self.first)[self.state])
        contested = per_group(np.add, best.astype(np.intp), self.first) > 1
        if policy is not None:
            contested &= self.states_with(
                best & ~mask_of(policy, len(best)) & ~(self.standing & (self.reward_sign == 0))
            )
        close = np.flatnonzero(best & contested[self.state])
        if not len(close):
            return best
        best[close] = _largest(self.rows.take(close), values, self.state[close])
        return best


def signed_vector(mdp: MDP, values: Array) -> Vector:
    """Values as a Problem takes them: to be maximised, with 0 for what is infinite, and one sink."""
    finite = [value if is_finite(value) else 0 for value in values[mdp.nonterminal]] + [0]
    return Vector([mpz(value.numerator) * mdp.sign for value in finite], [mpz(value.denominator) for value in finite])


def _largest(rows: AffineMap, values: Vector, group: Indices) -> Mask:
    """Which rows have the largest exact value in their group. Groups are runs."""
    cuts = np.flatnonzero(np.diff(group, prepend=-1, append=-1))
    common = (
        short_multiple(values.denominators + rows.unit.tolist()) if 20 * len(rows) > len(values.numerators) else None
    )
    if common and (scale := short_multiple(rows.scale.tolist())):
        numerators = objects(values.numerators) * (objects([common]) // objects(values.denominators))
        sums = rows.sums_over(numerators, common) * (objects([scale]) // rows.scale)
        return np.asarray(sums == per_group(np.maximum, sums, cuts)[owners(cuts)])
    q, winners = rows.apply(values), []
    for begin, end in pairwise(cuts.tolist()):
        tied = [begin]
        for k in range(begin + 1, end):
            mine, theirs = q.numerators[k], q.numerators[tied[0]]
            if q.denominators[k] != q.denominators[tied[0]]:
                mine, theirs = mine * q.denominators[tied[0]], theirs * q.denominators[k]
            if mine > theirs:
                tied = [k]
            elif mine == theirs:
                tied.append(k)
        winners += tied
    return mask_of(winners, len(rows))
