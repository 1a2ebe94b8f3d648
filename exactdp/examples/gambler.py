"""The gambler's problem, whose 5,000 rows follow from one rule."""

from typing import Any

DESCRIPTION = "Stake coins on flips won with chance p, to reach 100 (Sutton & Barto, Example 4.3)."
_GOAL = 100


def build() -> dict[str, Any]:
    stakes = {capital: range(1, min(capital, _GOAL - capital) + 1) for capital in range(1, _GOAL)}
    rows = [
        [capital, stake, capital + won, chance, int(capital + won == _GOAL)]
        for capital in stakes
        for stake in stakes[capital]
        for won, chance in ((stake, "p"), (-stake, "1 - p"))
    ]
    return {
        "name": "Gambler",
        "description": DESCRIPTION,
        "gamma": 1,
        "parameters": {"p": "2/5"},
        "terminal": [0, _GOAL],
        "policies": {"bold": {c: stakes[c][-1] for c in stakes}, "timid": dict.fromkeys(stakes, 1)},
        "transitions": rows,
    }
