"""Solve a model file with Storm in exact mode, and print its own seconds and its values as JSON.

    python -m benchmarks.storm MODEL [POLICY]

With POLICY, a JSON file, Storm starts from that policy: its float stage comes free. Converting the
model is not timed. Discounting becomes a stop with chance 1 − γ, as Storm refuses exact discounted
queries. A model with a named policy is given to Storm as that policy's chain.
"""

import json
import sys
import tempfile
import time
from collections import defaultdict
from fractions import Fraction
from pathlib import Path

import stormpy


def choices_of(model):
    choices = defaultdict(lambda: defaultdict(list))
    policy = next(iter(model.get("policies", {}).values()), None)
    for s, a, t, p, r in model["transitions"]:
        weight, action = (Fraction(policy[s][a]), "mixed") if policy else (1, a)
        choices[str(s)][str(action)].append((str(t), weight * Fraction(p), Fraction(r)))
    return choices


def goals_of(model, choices):
    """The terminal states, if the model asks for the chance of reaching them from a start; else none."""
    outcomes = {(t, r) for actions in choices.values() for rows in actions.values() for t, _, r in rows}
    goals = {t for t, r in outcomes if r}
    return (
        goals
        if "start" in model and not goals & set(choices) and all(r == (t in goals) for t, r in outcomes)
        else set()
    )


def to_drn(model, choices, first, goals):
    gamma, index = Fraction(model["gamma"]), {s: i for i, s in enumerate(choices)}
    stop = len(index)
    index |= dict.fromkeys(goals, stop + 1)
    lines = ["@type: MDP", "@parameters", "", "@reward_models", "r", "@nr_states", str(stop + 2)]
    lines += ["@nr_choices", str(sum(map(len, choices.values())) + 2), "@model"]
    for s, actions in choices.items():
        lines.append(f"state {index[s]} [0]" + (" init" if index[s] == 0 else ""))
        for k, a in enumerate(sorted(actions, key=lambda a: a != first.get(s))):
            row = defaultdict(Fraction, {stop: 1 - gamma})
            for t, p, _ in actions[a]:
                row[index.get(t, stop)] += gamma * p
            lines.append(f"\taction {k} [{sum(p * r for _, p, r in actions[a])}]")
            lines += [f"\t\t{t} : {p}" for t, p in sorted(row.items()) if p]
    for end, labels in ((stop, "stop"), (stop + 1, "stop goal")):
        lines += [f"state {end} [0] {labels}", "\taction 0 [0]", f"\t\t{end} : 1"]
    return "\n".join([*lines, ""])


def build(text, number_type):
    with tempfile.NamedTemporaryFile("w", suffix=".drn") as drn:
        drn.write(text)
        drn.flush()
        start = time.perf_counter()
        return stormpy.build_model_from_drn[number_type](drn.name), time.perf_counter() - start


def main(model_path, policy_path=None):
    model = json.loads(Path(model_path).read_bytes())
    first = json.loads(Path(policy_path).read_bytes()) if policy_path else {}
    choices = choices_of(model)
    goals, objective = goals_of(model, choices), model.get("objective", "max")
    until = f"C<={model['horizon']}" if "horizon" in model else 'F "stop"'
    query = stormpy.parse_properties(f'P{objective}=? [F "goal"]' if goals else f"R{objective}=? [{until}]")[0]
    built, load = build(to_drn(model, choices, first, goals), stormpy.Rational)
    environment = stormpy.environments.exact()
    start = time.perf_counter()
    result = stormpy.model_checking(built, query, extract_scheduler="horizon" not in model, environment=environment)
    solve = time.perf_counter() - start
    print(
        json.dumps(
            {"load": load, "solve": solve, "values": {s: str(result.get_value(i)) for i, s in enumerate(choices)}}
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
