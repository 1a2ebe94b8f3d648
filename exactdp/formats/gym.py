"""Gymnasium's toy-text environments, read from their table `env.unwrapped.P`."""

import copy
import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from exactdp.base.errors import InputError, import_extra
from exactdp.formats.loading import load
from exactdp.model.mdp import MDP, Layout

END = "end"
_HARMLESS_WRAPPERS = {
    "TimeLimit",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RenderCollection",
    "RecordVideo",
    "HumanRendering",
}
_ARROWS = {"FrozenLakeEnv": "←↓→↑", "CliffWalkingEnv": "↑→↓←"}
_PROBE_STEPS = 2000


def _refuse_unfaithful(env: Any, name: str) -> None:
    gymnasium = import_extra("gymnasium", "gym")
    layer = env
    while isinstance(layer, gymnasium.Wrapper):
        if type(layer).__name__ not in _HARMLESS_WRAPPERS:
            raise InputError(
                f"{name}: the wrapper {type(layer).__name__} may change what the table says. "
                "For the bare table, pass env.unwrapped"
            )
        layer = layer.env
    if not isinstance(getattr(layer, "P", None), Mapping):
        raise InputError(f"{name} has no table of transitions, env.unwrapped.P")
    if getattr(layer, "fickle_passenger", False):
        raise InputError(
            f"{name}: fickle_passenger changes the destination outside the table P, so P is not this environment"
        )
    if not hasattr(layer, "step"):
        return
    # A subclass may do anything in step(), so watch a copy play. This can refute the table, never prove it.
    probe, generator = copy.copy(layer), random.Random(0)
    probe.render_mode = None
    state = probe.reset(seed=0)[0]
    for _ in range(_PROBE_STEPS):
        if state not in layer.P:
            raise InputError(f"{name}: its observations are not the states of its table P")
        action = generator.choice(list(layer.P[state]))
        following, reward, ended, cut, _ = probe.step(action)
        if not any(p and (t, r, bool(d)) == (following, reward, bool(ended)) for p, t, r, d in layer.P[state][action]):
            raise InputError(
                f"{name}: in state {state}, action {action} led to {following} with reward {reward}, "
                "which its table P does not allow"
            )
        state = probe.reset()[0] if ended or cut else following


def _layout(bare: Any) -> Layout | None:
    for kind in type(bare).__mro__:
        if kind.__name__ in _ARROWS:
            height, width = bare.desc.shape if hasattr(bare, "desc") else bare.shape
            cells = tuple(tuple(str(i * width + j) for j in range(width)) for i in range(height))
            return Layout(cells, {str(action): arrow for action, arrow in enumerate(_ARROWS[kind.__name__])})
    return None


def from_gymnasium(env: Any, gamma: object = 1, *, horizon: object = None) -> MDP:
    """The model of a toy-text environment. States and actions keep their numbers; episodes end in the state "end".

    The environment's time limit is not applied unless you pass it as `horizon`.

    >>> import exactdp, gymnasium
    >>> exactdp.solve(exactdp.from_gymnasium(gymnasium.make("FrozenLake-v1"), gamma=1)).start_value
    Fraction(14, 17)
    """
    bare = getattr(env, "unwrapped", env)
    name = getattr(getattr(bare, "spec", None), "id", type(bare).__name__)
    _refuse_unfaithful(env, name)
    # `terminated` belongs to the transition: the state that it lands in may well have rows that go on.
    rows = [
        (state, action, END if ended else following, probability, reward)
        for state, actions in bare.P.items()
        for action, outcomes in actions.items()
        for probability, following, reward, ended in outcomes
    ]
    document = {"name": name, "gamma": gamma, "terminal": [END], "transitions": rows}
    if hasattr(bare, "initial_state_distrib"):
        document["start"] = {state: chance for state, chance in enumerate(bare.initial_state_distrib) if chance}
    return replace(load(document, horizon=horizon), layout=_layout(bare))
