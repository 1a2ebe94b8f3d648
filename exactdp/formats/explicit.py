"""What the explicit files of model checkers have in common: numbered states, labels and reward structures."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import add

import numpy as np

from exactdp.base.arrays import Indices, Mask, offsets, owners, per_group
from exactdp.base.errors import InputError
from exactdp.formats.builder import Rows, constant, with_diagonal
from exactdp.model.distributions import read_column
from exactdp.model.numbering import Numbered
from exactdp.model.parts import Origin
from exactdp.numbers.column import Coded, Column, Place, intern, renumbered
from exactdp.numbers.expressions import Expression
from exactdp.numbers.floats import Noise
from exactdp.numbers.literals import Bare, read_entry
from exactdp.numbers.rationals import ZERO

KINDS = ("DTMC", "CTMC", "MDP")
UNNAMED = "reward"


def require_kind(kind: str) -> None:
    if kind.upper() not in KINDS:
        raise InputError(f"a model of type {kind} is not supported. The types are DTMC, CTMC and MDP")


def bare_numbers(texts: Coded, place: Place, *, exact: bool = False) -> Coded:
    """Decimals were printed from floats, unless the file says that they are `exact`."""
    codes, distinct = texts
    numbers = [text if exact or "/" in text else Bare(text) for text in distinct]
    for code, number in enumerate(numbers):
        if isinstance(number, str) and number.strip("0123456789/.-") and isinstance(read_entry(number)[0], Expression):
            raise InputError(f"{place(int(np.argmax(codes == code)))}: expected a number")
    return codes, list(numbers)


@dataclass(frozen=True, eq=False)
class Explicit:
    """`state` and `action` are by choice, and `first` cuts the rows into choices. An action "" has no name.

    Each reward structure has an amount for each state, and one for each row.
    """

    kind: str
    size: int
    state: Indices
    action: Coded
    first: Indices
    target: Indices
    probability: Coded
    origin: Origin
    labels: Mapping[str, Mask]
    rewards: Mapping[str, tuple[Column, Column]]
    noise: Noise = field(default_factory=Noise)

    def _actions(self) -> Coded:
        """A choice with no name takes its number. Choices of one state that share a name get their numbers too."""
        codes, names = self.action
        place = np.arange(len(codes)) - offsets(np.bincount(self.state))[self.state]
        twin = renumbered(self.state * len(names) + codes)[1]
        numbered = (np.bincount(twin)[twin] > 1) | np.array([not name for name in names])[codes]
        kinds, fresh = renumbered(np.where(numbered, place + 1, 0) * len(names) + codes)
        pairs = [(names[kind % len(names)], kind // len(names) - 1) for kind in kinds.tolist()]
        return fresh, [name if k < 0 else f"{name}#{k}" if name else str(k) for name, k in pairs]

    def _paid(self, by_state: Column, by_row: Column, choice: Indices) -> Column:
        if self.kind == "CTMC":  # A jump's reward is earned at the jump's rate.
            rates = read_column(*self.probability, Noise(), self.origin.of)
            by_row = Column(*intern(per_group(np.add, rates.times(by_row).numbers(), self.first).tolist())).take(choice)
        return by_state.take(self.state[choice]).combined(by_row, add)

    def rows(self) -> Rows:
        """The rows pay the only reward structure. Of several, they pay the unnamed one, if there is one."""
        for row in np.flatnonzero((self.target < 0) | (self.target >= self.size))[:1].tolist():
            raise InputError(f"{self.origin.of(row)}: there is no state {self.target[row]}")
        if self.kind != "MDP" and (choices := np.bincount(self.state)).max() > 1:
            raise InputError(f"state {choices.argmax()} has several choices, but the model is a {self.kind}")
        states, choice, (action, actions) = Numbered.below(self.size), owners(self.first), self._actions()
        names = list(states)
        rewards = {name: self._paid(*parts, choice) for name, parts in self.rewards.items()}
        own = rewards.get(next(iter(rewards)) if len(rewards) == 1 else UNNAMED)
        columns = [
            (self.state[choice], names),
            (action[choice], actions),
            (self.target, names),
            self.probability,
            constant(ZERO, len(choice)) if own is None else (own.codes, list(own.entries)),
        ]
        initial = np.flatnonzero(self.labels.get("init", ()))
        keys = {"labels": self.labels, **({"start": names[initial[0]]} if len(initial) == 1 else {})}
        rewards.pop(UNNAMED, None)
        rows = Rows(columns, self.origin, keys, self.noise, rewards, numbered=states)
        return with_diagonal(rows) if self.kind == "CTMC" else rows
