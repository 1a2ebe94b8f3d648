"""Any answer in numbers, confirmed by the checker on its certificate."""

from dataclasses import dataclass
from typing import Any

from exactdp.certificates.checking import check
from exactdp.certificates.writer import certificate
from exactdp.model.mdp import MDP
from exactdp.model.result import Result
from exactdp.theorems.confirmation import CERTIFICATE
from exactdp.theorems.evidence import Check, fact


@dataclass(frozen=True, eq=False, repr=False)
class Confirmation(Result, page="confirmation"):
    """A `solution`, and the `checks` that prove it."""

    mdp: MDP
    solution: Result
    checks: list[Check]

    @property
    def verified(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.verified

    def __repr__(self) -> str:
        return f"<Verification of {len(self.checks)} checks: verified={self.verified}>"

    def _columns(self) -> dict[str, list[Any]]:
        return {key: [getattr(check, key) for check in self.checks] for key in ("name", "status", "note")}

    def _numbers(self) -> list[Any]:
        return self.solution._numbers()


def confirm_result(result: Result) -> Confirmation:
    verdict = check(certificate(result))
    faults = fact("faults", int(not verdict.verified), "=", 0)
    note = verdict.message.replace(" of its own model", "")
    return Confirmation(vars(result)["mdp"], result, [Check(CERTIFICATE, (faults,), note)])
