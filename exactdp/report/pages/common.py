"""Parts that several pages share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from exactdp.model.mdp import MDP
from exactdp.numbers.rationals import Extended, is_finite, is_rational, size_in_digits
from exactdp.numbers.text import decimal_text, exact_text
from exactdp.planning.bellman import Values
from exactdp.questions.results import Cycle
from exactdp.report.blocks import Block, Exact, Grid, Heading, Inline, Paragraph, Style, Table, count

DECIMAL = "≈ decimal"
SETTINGS_IN_A_TITLE = 8
_WIDEST_GRID = 30


def title(mdp: MDP, *, without: str = "", with_question: bool = True) -> Heading:
    """The model's name and settings. Its discount, horizon and objective are left out if another question is asked."""
    parts: list[Inline] = [f"{mdp.name[:100]}: " * bool(mdp.name) + count(len(mdp.states), "state")]
    settings = {
        **({"gamma": mdp.discount} if (with_question and mdp.has_discount) or "gamma" in mdp.names_in_rows else {}),
        **mdp.parameters,
    }
    fixed = [name for name, value in settings.items() if is_rational(value) and name != without][:SETTINGS_IN_A_TITLE]
    parts += [(f", {'γ' if name == 'gamma' else name} = ", Exact(settings[name])) for name in fixed]
    parts += [", in continuous time"] * mdp.continuous
    parts += [(", ε-soft with ε = ", Exact(mdp.epsilon))] * bool(mdp.epsilon)
    if with_question:
        parts += [f", horizon {mdp.horizon}"] * (mdp.horizon is not None)
        parts += [", costs to minimise"] * (mdp.objective == "min")
    return Heading(tuple(parts))


def average_title(mdp: MDP, per: str | None, without: str = "") -> Heading:
    unit = f"unit of {per}" if per else "unit of time" if mdp.continuous else "step"
    kind = "reward" if mdp.objective == "max" else "cost"
    return Heading((title(mdp, without=without, with_question=False).text, f", average {kind} per {unit}"))


def start_line(value: Extended | None, style: Style) -> list[Block]:
    if value is None:
        return []
    decimal = f" ≈ {style.decimal(value)}" if is_rational(value) and value.denominator != 1 else ""
    return [Paragraph(("From the start: ", Exact(value), decimal))]


def valid_where(conditions: Sequence[str], style: Style) -> Paragraph:
    text = style.names(conditions) or "the parameters take any values"
    for plain, sign in {"<=": "≤", ">=": "≥", "!=": "≠", "0 ≤ gamma ": "0 ≤ γ "}.items():
        text = text.replace(plain, sign)
    return Paragraph(f"Valid where {text}.")


def decision_text(decision: str | Mapping[str, Any], style: Style) -> str:
    if isinstance(decision, str):
        return decision
    return style.names([f"{action} {exact_text(weight)}" for action, weight in decision.items()])


def has_grid(mdp: MDP, style: Style) -> bool:
    cells = mdp.layout.cells if mdp.layout and mdp.is_grid else None
    return cells is not None and (style.full or max(len(cells), len(cells[0])) <= _WIDEST_GRID)


def value_grid(mdp: MDP, values: Values, style: Style, always_exact: bool = False) -> tuple[list[Block], bool]:
    """The picture, and whether it is exact: it is if all values are short and no decimals were asked for."""
    short = all(size_in_digits(value) <= 4 for value in values) and not style.rounded
    if short or always_exact or not all(is_rational(value) or not is_finite(value) for value in values):
        return [Paragraph("Values"), grid(mdp, lambda state: Exact(values[mdp.index[state]]))], True
    places = style.digits if style.rounded else 2
    return [
        Paragraph("Values, rounded"),
        grid(mdp, lambda state: decimal_text(values[mdp.index[state]], places)),
    ], False


def grid(mdp: MDP, cell: Callable[[str], Inline], align: str = "r") -> Table:
    assert mdp.layout is not None
    rows = [["■" if state is None else cell(state) for state in line] for line in mdp.layout.cells]
    return Grid(None, rows, align * len(rows[0]))


def arrow_grid(mdp: MDP, actions: Mapping[str, Sequence[str] | str]) -> Table:
    def arrows(state: str) -> str:
        assert mdp.layout is not None
        own = actions.get(state, ())
        return "".join(mdp.layout.arrows.get(a, a) for a in ([own] if isinstance(own, str) else own)) or "·"

    return grid(mdp, arrows, "c")


def q_table(mdp: MDP, q: Mapping[str, Mapping[str, Any]], style: Style) -> Table:
    def row(choice: int) -> list[Inline]:
        state, action = mdp.states[mdp.choice_state[choice]], mdp.choice_names[choice]
        value = q[state][action]
        return [state, action, Exact(value), style.decimal(value) if is_rational(value) else ""]

    return style.table(["state", "action", "Q", DECIMAL], "llrr", range(len(mdp.choice_names)), row, 200)


def cycle_notes(cycles: Sequence[Cycle], style: Style) -> list[Block]:
    return [
        Paragraph(f"{exact_text(cycle.value)} comes from the endless cycle through {style.names(cycle.states)}.")
        for cycle in style.some(cycles, 4)
        if cycle is not None
    ]
