"""Every command and the functions that no command calls, as whole processes, at three sizes.

    python -m benchmarks.everything [WORD]...

prints the table of benchmarks/README.md, or only the rows that hold one of the words.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

SIDES = (5, 16, 50)
TIMEOUT = 60
INPUTS = Path(__file__).resolve().with_name("inputs.py")
FORMATS = ("table", "json", "markdown", "latex")
# Each runs in every format.
COMMANDS = [
    "show m.json",
    "solve m.json --q",
    "solve m.json --gamma 1 --set slip=0",
    "solve m.json --horizon 1000",
    "solve m.json --horizon 20 --stages",
    "solve m.json --average",
    "evaluate m.json --policy uniform",
    "evaluate m.json --policy policy.json --occupancy --stationary",
    "evaluate m.json --policy policy.json --free gamma",
    "evaluate m.json --policy policy.json --free step --free prize",
    "evaluate m.json --policy policy.json --free gamma --free slip --free step",
    "evaluate m.json --policy policy.json --variance --gradient",
    "solve m.json --epsilon 0.1",
    "solve rows.json --subject-to risk<=0.5",
    "reach rows.json --target goal",
    "reach rows.json --target goal --within 100",
    "reach rows.json --target over --expected steps",
    'query rows.json LRAmax=?["edge"]',
    "chain m.json --policy policy.json",
    "approximate rows.json --policy uniform",
    "replay episodes.csv --method q-learning --gamma 0.9 --alpha 0.5",
    "sheet m.json",
    "grade m.json class.csv",
    "verify m.json",
    "trace m.json --steps 50 --q --greedy",
    "trace m.json --in-place --tolerance 0.01",
    "trace m.json --method neumann --policy uniform --steps 50",
    "trace m.json --method policy-iteration",
    "trace m.json --method truncated-policy-iteration",
    "regions m.json --set slip=0",
    "regions m.json --over step --from -1.1 --to -1",
    "grade m.json answer.json",
    "simulate m.json --policy uniform",
    "simulate m.json --method q-learning",
]
# Each runs once.
SINGLE = [
    "solve m.json --certificate proof.json",
    "check proof.json --model m.json",
    "solve m.json --certificate proof.lean",
    "solve m.json --average --certificate gain.json",
    "verify rows.json --target goal",
    "evaluate m.json --policy uniform --successor",
    "solve m.json --format csv",
    "solve m.json --format latex-fragment",
    "show rows.json --format drn",
    *(f"solve m.{suffix} --gamma 0.9" for suffix in ("csv", "xlsx")),
    *(f"reach m.{suffix} --target goal" for suffix in ("drn", "tra")),
    'query walk.prism Pmax=?[F"goal"]',
    "show m.json --plot p.png",
    "solve m.json --plot p.png",
    "trace m.json --plot p.png",
    "regions m.json --set slip=0 --plot p.png",
    "import gymnasium FrozenLake-v1 --option desc=LAKE",
]
SCRIPTS = {
    "`to_arrays`, `from_arrays`": "P, R = e.to_arrays(m, layout='mdptoolbox');"
    "e.from_arrays(P, R, 0.9, layout='mdptoolbox')",
    "`from_function`, `save`": "f = lambda s, a: [((s + a) % m.num_nonterminal, 1, s)];"
    "e.save(e.from_function(f, [0], range(4), gamma=0), 'f.json')",
    "`assert_optimal_policy`, `assert_values_close`": "import exactdp.testing as t; b = e.solve(m);"
    "t.assert_optimal_policy(m, b.policy); t.assert_values_close(m, b.values)",
    "`closed_form(...).inverse`": "e.closed_form(m, 'uniform').inverse",
}


def timed(command):
    """Seconds, peak megabytes and how it ended."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    (timer := threading.Timer(TIMEOUT, process.kill)).start()
    said = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    timer.cancel()
    assert "Traceback" not in said or "limit" in said, said
    ending = "stopped" if os.WIFSIGNALED(status) else "refused" if "limit of" in said else ""
    assert ending or not said, said
    return time.perf_counter() - start, usage.ru_maxrss / 1024, ending


def cell(commands):
    runs = []
    for command in commands:
        runs.append(timed(command))
        if runs[-1][2] == "stopped":
            return f"over {TIMEOUT} s"
    times = [seconds for seconds, *_ in runs]
    spread = f"{min(times):.1f}–" * (max(times) > 1.5 * min(times)) + f"{max(times):.1f} s"
    return (
        f"refused in {spread}"
        if all(ending for *_, ending in runs)
        else f"{spread}, {max(run[1] for run in runs):.0f} MB"
    )


def main(words):
    jobs = {f"`{c}`": [["exactdp", *c.split(), "--format", form] for form in FORMATS] for c in COMMANDS}
    jobs |= {f"`{c}`": [["exactdp", *c.split()]] for c in SINGLE}
    jobs |= {
        name: [[sys.executable, "-c", f"import exactdp as e; m = e.load('m.json'); {code}"]]
        for name, code in SCRIPTS.items()
    }
    print(f"| job | {' | '.join(f'{side}×{side}' for side in SIDES)} |\n|:--{'|--:' * len(SIDES)}|")
    with tempfile.TemporaryDirectory() as folder:
        lakes = {}
        for side in SIDES:
            os.chdir(tempfile.mkdtemp(dir=folder))
            lakes[os.getcwd()] = subprocess.check_output([sys.executable, INPUTS, str(side)], text=True)
        for name, commands in jobs.items():
            if not words or any(word in name for word in words):
                cells = []
                for place, lake in lakes.items():
                    os.chdir(place)
                    cells.append(cell([[part.replace("LAKE", lake) for part in command] for command in commands]))
                print(f"| {name} | {' | '.join(cells)} |", flush=True)
        os.chdir(Path.home())


if __name__ == "__main__":
    main(sys.argv[1:])
