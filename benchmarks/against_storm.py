"""exactdp, Storm's default and Storm with a head start, side by side. Needs `pip install stormpy`.

python -m benchmarks.against_storm [--seed N] [--timeout S] [FAMILY:SIZE | FILE]...
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.families import build

MAIN = ["garnet:200", "grid:30", "inventory:400", "queue:2000", "gambler:1000", "layers:100000"]
OTHER_SHAPES = [
    *("components:6000", "dense:100", "long_coefficients:60", "patient:120"),
    *("extreme_rewards:120", "horizon:500", "stochastic:150", "corridor:50000", "maze:200"),
]
SHORT_VALUES = ["discounted_maze:200", "two_queues:200"]
LARGE = ["garnet:2000", "grid:50"]
HEADER = [
    "model",
    "exactdp",
    "then dicts",
    "Storm",
    "ratio",
    "with head start",
    "ratio",
    "our load",
    "Storm's load",
    "checker",
    "peak MB",
]


def run(module, *arguments, timeout=None):
    command = [sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments)]
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=timeout, text=True)
    except subprocess.TimeoutExpired:
        return None
    return json.loads(done.stdout.splitlines()[-1])


def seconds(time):
    return "–" if time is None else f"{time:.3g} s"


def measure(name, options, folder):
    """The model's row of the table, and its ratios to Storm with a head start: without and with the dicts."""
    path = Path(name)
    if not path.exists():
        family, size = name.split(":")
        path = folder / "model.json"
        path.write_text(json.dumps(build(family, int(size), options.seed)))
    ours = run("ours", path, "skip" if options.quick else "check")
    (folder / "policy.json").write_text(json.dumps(ours.get("policy", {})))
    cells = [Path(name).stem.replace(":", " ").replace("_", " "), seconds(ours["solve"]), seconds(ours["dicts"])]
    ratio, load = None, None
    for extra in ([], [folder / "policy.json"]):
        if name in LARGE or (options.quick and not extra):
            cells += ["–", "–"]
        elif storm := run("storm", path, *extra, timeout=options.timeout):
            assert all(ours["values"][state] == value for state, value in storm["values"].items()), name
            ratio, load = storm["solve"] / ours["solve"], storm["load"]
            cells += [seconds(storm["solve"]), f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"]
        else:
            cells += [f"over {options.timeout} s", "–"]
    cells += [seconds(ours["load"]), seconds(load), seconds(ours.get("check")), f"{ours['peak']:.0f}"]
    return cells, ratio and (ratio, ratio * ours["solve"] / (ours["solve"] + ours["dicts"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MAIN + OTHER_SHAPES + SHORT_VALUES + LARGE)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=int, default=60, help="seconds for each run of Storm")
    parser.add_argument("--quick", action="store_true", help="leave out Storm's default and the checker")
    options = parser.parse_args()
    print(f"| {' | '.join(HEADER)} |\n|:--{'|--:' * (len(HEADER) - 1)}|")
    ratios = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in options.models:
            cells, ratios[name] = measure(name, options, Path(folder))
            print(f"| {' | '.join(cells)} |", flush=True)
    if found := [ratio for name, ratio in ratios.items() if ratio and name not in SHORT_VALUES]:
        without, with_dicts = map(statistics.geometric_mean, zip(*found, strict=True))
        print(f"\nGeometric mean of {len(found)} with head start: {without:.3g}x; {with_dicts:.3g}x with the dicts")


if __name__ == "__main__":
    main()
