"""Loading beside solving, for the growth model of QuantEcon's DiscreteDP lecture and for two other models.

python -m benchmarks.arrays
"""

import time

import numpy as np
from scipy.sparse import csr_matrix

import exactdp


def growth(points):
    """Capital k yields k^0.65. An action is the next capital, and pays the logarithm of what is left to consume."""
    capital = np.linspace(1e-6, 2, points)
    left = capital[:, None] ** 0.65 - capital
    states, actions = np.nonzero(left > 0)
    moves = csr_matrix((np.ones(len(states)), (np.arange(len(states)), actions)), (len(states), points))
    rewards = np.log(left[states, actions])
    return lambda: exactdp.from_arrays(moves, rewards, 0.95, layout="quantecon", s_indices=states, a_indices=actions)


def ring(size):
    chances = [[0.5 * ((target - state) % size < 2) for target in range(size)] for state in range(size)]
    return lambda: exactdp.load({"P": chances, "R": list(range(size)), "gamma": 0.9})


def timed(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def run(load):
    loading, mdp = timed(load)
    return loading, timed(exactdp.solve, mdp)[0]


if __name__ == "__main__":
    models = {
        "growth, 500 points": growth(500),
        "car_rental": lambda: exactdp.load("car_rental"),
        "a chain of 10 states, from lists": ring(10),
    }
    print("| model | load | solve |\n|:--|--:|--:|")
    for name, load in models.items():
        loading, solving = np.min([run(load) for _ in range(3)], axis=0) * 1000
        print(f"| {name} | {loading:,.1f} ms | {solving:,.1f} ms |")
