"""Write the files that benchmarks.everything times, for a grid of this side, and print the grid as a FrozenLake map.

It runs in a process of its own, since a child's peak memory starts at its parent's.
"""

import json
import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pandas

import exactdp

WALK = """mdp
module walk
  x : [0..N] init 1; y : [0..N] init 1;
  [] x > 0 & y > 0 & x < N -> 0.8 : (x'=x+1) + 0.2 : (y'=y-1);
  [] x > 0 & y > 0 & y < N -> 0.7 : (y'=y+1) + 0.3 : (x'=x-1);
endmodule
label "goal" = x = N & y = N;
"""


def printed(command):
    return subprocess.check_output(["exactdp", *command.split()], text=True, stderr=subprocess.DEVNULL)


def write_other_forms(side, values, rng):
    """The grid as rows with labels, a budget and features, and in each format; episodes; and a class of 200."""
    model = json.loads(printed("show m.json --format json"))
    rows, states = model["transitions"], list(dict.fromkeys(row[0] for row in model["transitions"]))
    model["labels"] = {"goal": states[-1:], "over": model["terminal"], "edge": states[:side]}
    model["rewards"] = {"risk": {state: {"right": 1} for state, action, *_ in rows if action == "right"}}
    model["features"] = {state: [1, k % side, k // side] for k, state in enumerate(states)}
    Path("rows.json").write_text(json.dumps(model))
    Path("m.csv").write_text(printed("show m.json --format csv"))
    pandas.read_csv("m.csv", dtype=str).to_excel("m.xlsx", index=False)
    Path("m.drn").write_text(printed("show rows.json --format drn"))
    mdp = exactdp.load("m.drn")
    table, moves = mdp.transitions, []
    for choice, state in enumerate(mdp.choice_state):
        number = choice - mdp.choices(state).start
        moves += [
            f"{state} {number} {table.target[k]} {mdp.probabilities[k]}" for k in range(*table.first[choice:][:2])
        ]
    Path("m.tra").write_text("\n".join([f"{len(mdp.states)} {len(mdp.choice_names)} {len(moves)}", *moves]))
    Path("m.lab").write_text(f'0="init" 1="goal"\n0: 0\n{mdp.labels["goal"][0]}: 1\n')
    Path("walk.prism").write_text(WALK.replace("N", str(side)))
    printed(f"simulate m.json --policy uniform --episodes {4 * side} --length 20 --save episodes.csv")
    asked = states[:10]
    answers = ([k, *(f"{float(Fraction(values[s])) + rng.choice([0, 0, 1]):.3f}" for s in asked)] for k in range(200))
    pandas.DataFrame(answers, columns=["id", *(f"V({s})" for s in asked)]).to_csv("class.csv", index=False)


def prepare(side):
    """A slippery grid with scattered walls and pits, its optimal policy, and an answer with a slip in it."""
    rng = random.Random(side)
    cells = rng.choices(".#X", [86, 7, 7], k=side * side)
    cells[0], cells[-1] = "S", "G"
    picture = ["".join(cells[i : i + side]) for i in range(0, len(cells), side)]
    legend = {"X": {"exit": -10}, "G": {"exit": "prize"}}
    grid = {"map": picture, "legend": legend, "step": "step", "slip": "slip"}
    parameters = {"step": -1, "prize": 100, "slip": "1/5"}
    Path("m.json").write_text(json.dumps({"gamma": "9/10", "parameters": parameters, "grid": grid}))

    def output(command):
        return json.loads(printed(f"{command} --format json"))

    best = output("solve m.json")
    write_other_forms(side, best["values"], rng)
    Path("policy.json").write_text(json.dumps(best["policy"]))
    Path("answer.json").write_text(json.dumps({"values": output("trace m.json --steps 7")["steps"][-1]["values"]}))
    return json.dumps([line.replace(".", "F").replace("#", "F").replace("X", "H") for line in picture], separators=",:")


if __name__ == "__main__":
    sys.set_int_max_str_digits(0)
    print(prepare(int(sys.argv[1])), end="")
