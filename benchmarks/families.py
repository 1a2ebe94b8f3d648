"""Families of generated models. Rewards are never negative, so that Storm takes every model as it is."""

import math
import random
from fractions import Fraction as F
from itertools import pairwise, product


def split(rng, parts, total):
    """A random distribution over `parts` outcomes, in multiples of 1/total."""
    cuts = [0, *sorted(rng.sample(range(1, total), parts - 1)), total]
    return [F(b - a, total) for a, b in pairwise(cuts)]


def garnet(n, rng):
    """Random and sparse: one large component, heavy fill-in, long fractions."""
    rows = []
    for s in range(n):
        for a in range(4):
            reward = rng.randrange(100)
            for t, p in zip(rng.sample(range(n), 4), split(rng, 4, 20), strict=True):
                rows.append((s, f"a{a}", t, p, reward))
    return {"gamma": F(19, 20), "transitions": rows}


def grid(n, rng):
    """A slippery n x n grid with step costs: banded, with near-ties far from the goal."""
    moves = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
    rows = []
    for i in range(n):
        for j in range(n):
            if (i, j) == (n - 1, n - 1):
                continue
            cost = rng.choice([1, 1, 1, 2, 5])
            for name, (di, dj) in moves.items():
                for (x, y), p in [((di, dj), F(8, 10)), ((dj, di), F(1, 10)), ((-dj, -di), F(1, 10))]:
                    to = f"{min(max(i + x, 0), n - 1)},{min(max(j + y, 0), n - 1)}"
                    rows.append((f"{i},{j}", name, to, p, cost))
    return {"gamma": F(99, 100), "objective": "min", "terminal": [f"{n - 1},{n - 1}"], "transitions": rows}


def inventory(n, rng):
    """Stock 0..n-1, orders of up to 10, binomial demand: many actions, wide rows."""
    demand = [math.comb(12, k) * F(2, 5) ** k * F(3, 5) ** (12 - k) for k in range(13)]
    fixed, short = rng.randrange(20, 40), rng.randrange(30, 60)
    rows = []
    for s in range(n):
        for order in range(min(10, n - 1 - s) + 1):
            for d, p in enumerate(demand):
                left = max(s + order - d, 0)
                cost = (fixed if order else 0) + 2 * order + left + short * max(d - s - order, 0)
                rows.append((s, f"order{order}", left, p, cost))
    return {"gamma": F(19, 20), "objective": "min", "transitions": rows}


def queue(n, rng):
    """A queue with three service speeds: tridiagonal, discount close to 1."""
    prices = [0, rng.randrange(5, 15), rng.randrange(30, 60)]
    rows = []
    for s in range(n):
        for k, serve in enumerate([F(2, 10), F(4, 10), F(6, 10)]):
            for t, p in [(min(s + 1, n - 1), F(3, 10)), (max(s - 1, 0), serve), (s, F(7, 10) - serve)]:
                rows.append((s, f"speed{k}", t, p, s + prices[k]))
    return {"gamma": F(999, 1000), "objective": "min", "transitions": rows}


def gambler(n, rng):
    """The gambler's problem with goal n: undiscounted, many actions, many exact ties."""
    win = rng.choice([F(2, 5), F(1, 4), F(9, 20)])
    rows = []
    for s in range(1, n):
        for stake in range(1, min(s, n - s) + 1):
            rows.append((s, f"stake{stake}", s + stake, win, int(s + stake == n)))
            rows.append((s, f"stake{stake}", s - stake, 1 - win, 0))
    return {"gamma": 1, "terminal": ["0", str(n)], "transitions": rows}


def layers(n, rng):
    """Twenty stages with retries: undiscounted, very many states, short fractions."""
    width = n // 20
    rows = []
    for s in range(20 * width):
        stage = s // width
        for a in range(3):
            cost = rng.randrange(1, 20)
            ahead = [(stage + 1) * width + rng.randrange(width) if stage < 19 else "done" for _ in range(2)]
            for t, p in zip([s, *ahead], rng.sample([F(1, 2), F(1, 4), F(1, 4)], 3), strict=True):
                rows.append((s, f"a{a}", t, p, cost))
    return {"gamma": 1, "objective": "min", "terminal": ["done"], "transitions": rows}


def components(n, rng):
    """Many cycles of three states, all fed by the long fractions of a random core."""
    model, core = garnet(120, rng), range(120)
    for s in range(n // 3 * 3):
        for a in range(3):
            reward, targets = rng.randrange(100), [f"c{s - s % 3 + (s + 1) % 3}", *rng.sample(core, 2)]
            outcomes = zip(targets, split(rng, 3, 20), strict=True)
            model["transitions"] += [(f"c{s}", f"a{a}", t, p, reward) for t, p in outcomes]
    return model


def _random(n, rng, *, width=4, total=20, gamma=F(19, 20), reward=lambda rng: rng.randrange(100)):
    rows = []
    for s in range(n):
        for a in range(4):
            paid, cuts = reward(rng), {0, total}
            while len(cuts) <= width:
                cuts.add(rng.randrange(total))
            outcomes = zip(rng.sample(range(n), width), pairwise(sorted(cuts)), strict=True)
            rows += [(s, f"a{a}", t, F(high - low, total), paid) for t, (low, high) in outcomes]
    return {"gamma": gamma, "transitions": rows}


def dense(n, rng):
    """Every action can lead to every state."""
    return _random(n, rng, width=n, total=10 * n)


def long_coefficients(n, rng):
    """Probabilities of 30 digits."""
    return _random(n, rng, total=10**30)


def patient(n, rng):
    """A discount of 1 − 10⁻¹², which leaves floats about four digits."""
    return _random(n, rng, gamma=1 - F(1, 10**12))


def extreme_rewards(n, rng):
    """Rewards near 10⁴⁰⁰ and 10⁻⁴⁰⁰, outside the range of floats."""
    return _random(n, rng, reward=lambda rng: rng.randrange(100) * F(10) ** rng.choice([-400, 0, 400]))


def horizon(n, rng):
    """Forty random states and a horizon of n."""
    return garnet(40, rng) | {"horizon": n}


def stochastic(n, rng):
    """The evaluation of a policy that mixes all four actions."""
    mixes = {str(s): {f"a{a}": str(p) for a, p in enumerate(split(rng, 4, 10))} for s in range(n)}
    return garnet(n, rng) | {"policies": {"mixed": mixes}}


def corridor(n, rng):
    """A path of n states with jumps ahead and steps back: undiscounted, deterministic and very deep."""
    rows = []
    for s in range(n):
        for name, t in (("back", max(s - 1, 0)), ("step", s + 1), ("jump", s + 2), ("leap", s + 3)):
            rows.append((s, name, t if t < n else "done", 1, rng.randrange(1, 20)))
    return {"gamma": 1, "objective": "min", "terminal": ["done"], "transitions": rows}


def maze(n, rng):
    """A deterministic n x n grid with small costs: almost no arithmetic, and many ties."""
    rows = []
    for i, j in product(range(n), repeat=2):
        for name, (di, dj) in {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}.items():
            to = f"{min(max(i + di, 0), n - 1)},{min(max(j + dj, 0), n - 1)}"
            rows += [(f"{i},{j}", name, to, 1, rng.choice([1] * 9 + [3]))] * ((i, j) != (0, 0))
    return {"gamma": 1, "objective": "min", "terminal": ["0,0"], "transitions": rows}


def discounted_maze(n, rng):
    """A deterministic n x n grid with walls, where only the goal pays: one long fraction for each distance."""
    walls, rows = {cell for cell in product(range(n), repeat=2) if sum(cell) > 2 and rng.random() < 0.2}, []
    for i, j in sorted(set(product(range(n), repeat=2)) - walls - {(0, 0)}):
        for name, (di, dj) in {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}.items():
            to = min(max(i + di, 0), n - 1), min(max(j + dj, 0), n - 1)
            rows.append((f"{i},{j}", name, "{},{}".format(*((i, j) if to in walls else to)), 1, int(to == (0, 0))))
    return {"gamma": F(9, 10), "terminal": ["0,0"], "transitions": rows}


def two_queues(n, rng):
    """The time for one server to empty two queues, where a served job may join the other: cycles, short fractions."""
    rows, back = [], [F(rng.randint(1, 3), 5), F(rng.randint(1, 3), 7)]
    for i, j in ((i, j) for i, j in product(range(n), repeat=2) if 0 < i + j < n):
        for k, (di, dj) in enumerate([(1, 0), (0, 1)]):
            if i >= di and j >= dj:
                outcomes = [((i, j), F(1, 2)), ((i - di + dj, j - dj + di), back[k] / 2)]
                outcomes.append(((i - di, j - dj), (1 - back[k]) / 2))
                rows += [(f"{i},{j}", f"serve{k}", "{},{}".format(*to), p, 1) for to, p in outcomes]
    return {"gamma": 1, "objective": "min", "terminal": ["0,0"], "transitions": rows}


_MAIN = (garnet, grid, inventory, queue, gambler, layers)
_OTHER_SHAPES = (components, dense, long_coefficients, patient, extreme_rewards, horizon, stochastic, corridor, maze)
FAMILIES = {family.__name__: family for family in (*_MAIN, *_OTHER_SHAPES, discounted_maze, two_queues)}


def build(family, size, seed=0):
    model = FAMILIES[family](size, random.Random(seed))
    model["gamma"] = str(model["gamma"])
    model["transitions"] = [[str(x) for x in row] for row in model["transitions"]]
    return model
