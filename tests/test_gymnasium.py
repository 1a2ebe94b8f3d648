"""The real environments."""

from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import exactdp
from tests.helpers import run, run_json, saved

TAXI = next(name for name in gymnasium.registry if name.startswith("Taxi"))


def best(name, gamma=1, **options):
    return exactdp.solve(exactdp.from_gymnasium(gymnasium.make(name, **options), gamma=gamma))


def test_known_values():
    assert best("FrozenLake-v1").start_value == Fraction(14, 17)
    assert best("CliffWalking-v1").start_value == -13
    assert best("CliffWalking-v1", "9/10").start_value == -10 * (1 - Fraction(9, 10) ** 13)
    assert best(TAXI).start_value == Fraction(793, 100)


def returns(name, policy, episodes, **options):
    env, totals = gymnasium.make(name, max_episode_steps=100_000, **options), []
    for episode in range(episodes):
        state, total, ended = env.reset(seed=episode)[0], 0, False
        while not ended:
            state, reward, ended, cut, _ = env.step(int(policy[str(state)]))
            assert not cut
            total += reward
        totals.append(total)
    return np.array(totals)


def test_the_8x8_policy_does_reach_the_goal():
    solution = best("FrozenLake-v1", map_name="8x8")
    assert solution.start_value == 1
    assert returns("FrozenLake-v1", solution.policy, 30, map_name="8x8").tolist() == [1] * 30


@pytest.mark.parametrize(
    ("name", "options"), [("FrozenLake-v1", {}), ("CliffWalking-v1", {"is_slippery": True}), (TAXI, {"is_rainy": True})]
)
def test_rollouts_agree_with_the_values(name, options):
    solution = best(name, **options)
    totals = returns(name, solution.policy, 400, **options)
    assert abs(totals.mean() - solution.start_value) < 4 * totals.std() / 20


class Bonus(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - 0.01, *rest


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: gymnasium.make(TAXI, fickle_passenger=True), "fickle_passenger"),
        (lambda: gymnasium.make("Blackjack-v1"), "no table"),
        (lambda: gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), abs), "TransformReward"),
        (Bonus, "does not allow"),
    ],
)
def test_a_table_that_is_not_the_environment_is_refused(make, said):
    with pytest.raises(exactdp.InputError, match=said):
        exactdp.from_gymnasium(make())


def test_reading_an_environment_does_not_disturb_it():
    touched, untouched = (gymnasium.make("FrozenLake-v1") for _ in range(2))
    touched.reset(seed=3), untouched.reset(seed=3)
    exactdp.from_gymnasium(touched)
    assert [touched.step(3)[0] for _ in range(20)] == [untouched.step(3)[0] for _ in range(20)]


def test_the_grid_shape_is_kept_and_survives_the_model_file():
    saved(run("import gymnasium FrozenLake-v1 --option map_name=8x8 --option is_slippery=False --gamma 1/2"))
    assert run_json("solve model.json")["start_value"] == f"1/{2**13}"
    assert "Optimal actions\n\n↓→" in run("solve model.json")
    assert "cannot make" in run("import gymnasium Nothing-v0", status=2)
