"""Solve a model file with exactdp in a process of its own, and print the seconds, memory and answer as JSON."""

import json
import re
import statistics
import sys
import time
from pathlib import Path

import exactdp
from benchmarks.families import build
from exactdp.numbers.text import exact_text


def timed(action, *arguments):
    start = time.perf_counter()
    result = action(*arguments)
    return result, time.perf_counter() - start


def answer(mdp):
    """Every value is exact by the time this returns, and the policy and all optimal actions are known."""
    result = exactdp.evaluate(mdp) if mdp.policies else exactdp.solve(mdp)
    assert mdp.policies or result.optimal[result.choices].all()
    return result


def as_dicts(result):
    """Fractions in lowest terms, and names."""
    assert result.values and result.policy and (result.mdp.policies or result.optimal_actions)


def main(path, checking):
    exactdp.solve(exactdp.load(build("garnet", 120, seed=99)))  # Finishes the imports.
    mdp, load = timed(exactdp.load, path)
    result, first = timed(answer, mdp)
    dicts = timed(as_dicts, result)[1]
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    solve = statistics.median([first, *(timed(answer, mdp)[1] for _ in range(2))])
    found = {"load": load, "solve": solve, "dicts": dicts, "peak": peak}
    found["values"] = {s: exact_text(v) for s, v in result.values.items()}
    if not mdp.policies:
        found["policy"] = result.policy
        if checking == "check":
            verdict, found["check"] = timed(exactdp.check, exactdp.certificate(result))
            assert verdict.verified, verdict.message
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
