"""What the checker says of a certificate."""

from typing import Any

from exactdp.certificates.checking import Verdict
from exactdp.report.blocks import Block, Paragraph, Style


def page(verdict: Verdict, style: Style) -> list[Block]:
    return [Paragraph(f"{'Verified' if verdict.verified else 'NOT verified'}: {verdict.message}.")]


def data(verdict: Verdict, style: Style) -> dict[str, Any]:
    return {"verified": verdict.verified, "message": verdict.message}
