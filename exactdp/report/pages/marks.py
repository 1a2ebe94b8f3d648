"""The marks of one answer, or of a class."""

from dataclasses import asdict
from typing import Any

from exactdp.report.blocks import Block, Inline, Mark, Paragraph, Style
from exactdp.teaching.answers import Finding
from exactdp.teaching.grading import ClassMarks, Marks

_RIGHT, _WRONG, _UNREAD = Mark("right", True), Mark("WRONG", False), Mark("unread", None)


def _item(finding: Finding) -> str:
    if finding.part == "q_values":
        return f"Q({finding.state}, {finding.action})"
    return f"{'V' if finding.part == 'values' else finding.part.replace('_', ' ')}({finding.state})"


def _score(marks: Marks) -> str:
    return f"{sum(finding.correct for finding in marks.findings)} of {len(marks.findings)}"


def _finding_row(finding: Finding) -> list[Inline]:
    return [_RIGHT if finding.correct else _WRONG, _item(finding), finding.given[:80], finding.message]


def page(result: Marks | ClassMarks, style: Style) -> list[Block]:
    if isinstance(result, Marks):
        findings = result.findings if len(result.findings) <= 100 else sorted(result.findings, key=lambda f: f.correct)
        table = style.table(["mark", "item", "given", "comment"], "llll", findings, _finding_row)
        return [
            table,
            Paragraph(f"{_score(result)} right."),
            *(Paragraph(f"Likely slip: {slip}.") for slip in result.slips),
        ]

    def row(name: str) -> list[Inline]:
        marks = result.answers[name]
        if isinstance(marks, str):
            return [_UNREAD, name, "", marks]
        wrong = style.names([_item(finding) for finding in marks.findings if not finding.correct], 4)
        return [_RIGHT if marks.correct else _WRONG, name, _score(marks), "; ".join(marks.slips) or wrong]

    return [
        style.table(
            ["mark", "answer", "right", "likely slip, or what is wrong"],
            "llrl",
            list(result.answers),
            row,
            1000,
        )
    ]


def data(result: Marks | ClassMarks, style: Style) -> dict[str, Any]:
    if isinstance(result, Marks):
        return {
            "correct": result.correct,
            "findings": list(map(asdict, result.findings)),
            "slips": result.slips,
        }
    answers: dict[str, dict[str, Any]] = {
        name: {"correct": False, "findings": [], "error": marks} if isinstance(marks, str) else data(marks, style)
        for name, marks in result.answers.items()
    }
    findings = [{"answer": name, **finding} for name, answer in answers.items() for finding in answer.pop("findings")]
    return {
        "correct": all(answer["correct"] for answer in answers.values()),
        "answers": answers,
        "findings": findings,
    }
