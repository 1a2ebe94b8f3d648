"""The exact reference for Markov decision processes.

>>> import exactdp
>>> exactdp.solve(exactdp.load("chain4")).values["s1"]
Fraction(48820, 1813)
"""

from importlib import import_module
from typing import TYPE_CHECKING

# Loaded on first use, so that a small job never waits for sympy or scipy.
_HOMES = {
    "base.errors": ("InputError", "NoLimitError"),
    "model.mdp": ("MDP",),
    "formats.loading": ("load",),
    "formats.writing": ("save", "to_dict"),
    "planning.results": ("Evaluation", "Solution"),
    "planning.solver": ("evaluate", "solve"),
}
__all__ = [name for names in _HOMES.values() for name in names]

if not TYPE_CHECKING:

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"exactdp.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'exactdp' has no attribute {name!r}")
