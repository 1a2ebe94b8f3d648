"""An answer, with what the checker says of its certificate."""

from typing import Any

from exactdp.report.blocks import Block, Paragraph, Style
from exactdp.report.pages.verification import check_data
from exactdp.report.render import page_of
from exactdp.theorems.conditions import Confirmation


def page(result: Confirmation, style: Style) -> list[Block]:
    (check,) = result.checks
    answer: list[Block] = page_of(result.solution).page(result.solution, style)
    said = "Verified by the independent checker" if result.verified else "NOT verified"
    return [*answer, Paragraph(f"{said}: {check.note}.")]


def data(result: Confirmation, style: Style) -> dict[str, Any]:
    answer: dict[str, Any] = page_of(result.solution).data(result.solution, style)
    return {"verified": result.verified} | answer | {"checks": list(map(check_data, result.checks))}


def draw(figure: Any, result: Confirmation) -> None:
    page_of(result.solution).draw(figure, result.solution)
