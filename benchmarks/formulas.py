"""Closed forms and regions beside sympy, Storm and QuantEcon; and the start-up of small jobs.

python -m benchmarks.formulas [SEED]
"""

import statistics
import subprocess
import sys
import time
from fractions import Fraction

import stormpy
import sympy
from quantecon.markov import DiscreteDP
from sympy.core.cache import clear_cache
from sympy.polys.matrices import DomainMatrix

import exactdp
from benchmarks import storm
from benchmarks.families import build

GAMMA = sympy.Symbol("gamma")


def median(action, runs):
    """The last result, and the median seconds. sympy's cache is emptied before each run."""
    times = []
    for _ in range(runs):
        clear_cache()
        start = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - start)
    return result, statistics.median(times)


def row(job, ours, peer, theirs):
    print(f"| {job} | {ours:.3g} s | {peer} | {theirs:.3g} s | {theirs / ours:.3g}x |", flush=True)


def storm_closed_form(rows, size):
    lines = ["@type: DTMC", "@parameters", "gamma", "@reward_models", "r", "@nr_states", str(size + 1)]
    lines += ["@nr_choices", str(size + 1), "@model"]
    for state in range(size):
        own = sorted((int(t), p, r) for s, _, t, p, r in rows if int(s) == state)
        lines += [f"state {state} [{own[0][2]}]" + " init" * (state == 0), "\taction 0 [0]"]
        lines += [*(f"\t\t{t} : ({p})*gamma" for t, p, _ in own), f"\t\t{size} : 1-gamma"]
    lines += [f"state {size} [0] stop", "\taction 0 [0]", f"\t\t{size} : 1", ""]
    built = storm.build("\n".join(lines), stormpy.RationalFunction)[0]
    result, seconds = median(lambda: stormpy.model_checking(built, stormpy.parse_properties('R=? [F "stop"]')[0]), 1)
    return sympy.sympify(str(result.get_value(0)).replace("^", "**"), {"gamma": GAMMA}), seconds


def closed_forms(seed, size=40):
    model = build("garnet", size, seed)
    mdp, rows = exactdp.load(model), [row for row in model["transitions"] if row[1] == "a0"]
    policy = dict.fromkeys(mdp.states, "a0")
    values, ours = median(lambda: exactdp.closed_form(mdp, policy, free=["gamma"]).values, 5)
    form = exactdp.closed_form(mdp, policy, free=["gamma"])
    # Integer coefficients are solve_den's faster case.
    matrix, reward = (DomainMatrix.from_Matrix(20 * m).convert_to(sympy.ZZ[GAMMA]) for m in (form.matrix, form.reward))
    (tops, bottom), theirs = median(lambda: matrix.solve_den(reward), 1)
    from_storm, storm_seconds = storm_closed_form(rows, size)
    for other in (tops.to_Matrix()[0] / matrix.domain.to_sympy(bottom), from_storm):
        assert other.subs(GAMMA, sympy.Rational(3, 7)) == values["0"].subs(GAMMA, sympy.Rational(3, 7))
    row(f"closed form in γ, garnet {size}", ours, "sympy's `DomainMatrix.solve_den`", theirs)
    row(f"closed form in γ, garnet {size}", ours, "Storm's parametric engine", storm_seconds)


def regions(seed, size=50):
    mdp = exactdp.load(build("garnet", size, seed))
    P, R = exactdp.to_arrays(mdp, layout="quantecon")

    def exactly(formulas):
        return [(r, str(r.upper), formulas and r.formulas) for r in exactdp.regions(mdp)]

    found, ours = median(lambda: exactly(False), 5)
    swept, theirs = median(lambda: [DiscreteDP(R, P, k / 1000).solve("policy_iteration") for k in range(1000)], 5)
    for k in range(1, 1000):
        region = next(region for region, *_ in found if Fraction(region.upper.decimal(12)) >= Fraction(k, 1000))
        assert all(f"a{a}" in region.optimal_actions[str(s)] for s, a in enumerate(swept[k].sigma))
    row(f"the {len(found)} regions in γ of garnet {size}", ours, "QuantEcon at 1,000 values of γ", theirs)
    row("the same with every formula in lowest terms", median(lambda: exactly(True), 5)[1], "the same", theirs)


def start_up():
    def process(*command):
        return median(lambda: subprocess.run(command, check=True, capture_output=True), 9)[1]

    importing = process(sys.executable, "-c", "import sympy")
    for command in ("solve", "verify"):
        row(
            f"`exactdp {command} chain4.json`",
            process("exactdp", command, "chain4.json"),
            '`python -c "import sympy"`',
            importing,
        )


if __name__ == "__main__":
    print("| job | exactdp | peer | its time | ratio |\n|:--|--:|:--|--:|--:|")
    closed_forms(int(sys.argv[1]) if sys.argv[1:] else 0)
    regions(int(sys.argv[1]) if sys.argv[1:] else 0)
    start_up()
