"""Properties of a PRISM program, by exactdp and by Storm's exact mode, side by side in CPU time.

    python -m benchmarks.published PROGRAM [--set NAME=VALUE]... PROPERTY...

Storm builds the model for both. Each side has the best of three runs, and the values at the start must agree.
"""

import argparse
import time
from fractions import Fraction

import stormpy

import exactdp


def best_of_three(work):
    runs = []
    for _ in range(3):
        start, result = time.process_time(), work()
        runs.append(time.process_time() - start)
    return min(runs), result


def measure(path, constants, text):
    program = stormpy.parse_prism_program(path, prism_compatibility=True)
    properties = stormpy.parse_properties(text, program)
    if constants:
        program, properties = stormpy.instantiate_constants(program, constants, properties)
    built, exact = stormpy.build_model[stormpy.Rational](program, properties), stormpy.environments.exact()
    storm, result = best_of_three(lambda: stormpy.model_checking(built, properties[0], environment=exact))
    mdp = exactdp.from_storm(built)
    ours, value = best_of_three(lambda: exactdp.query(mdp, text).start_value)
    assert value == Fraction(str(result.get_value(int(mdp.start.items[0]))))
    return f"| `{text}` | {len(mdp.states):,} | {ours:.3g} s | {storm:.3g} s | {storm / ours:.3g}x |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("properties", nargs="+", help="over labels only")
    parser.add_argument("--set", action="append", default=[])
    options = parser.parse_intermixed_args()
    print("| property | states | exactdp | Storm | ratio |\n|:--|--:|--:|--:|--:|")
    for text in options.properties:
        print(measure(options.program, ",".join(options.set), text), flush=True)
