"""A question sheet: a model, and what students are to find."""

from collections.abc import Sequence
from dataclasses import dataclass

from exactdp.base.errors import InputError
from exactdp.model.mdp import MDP, require_model
from exactdp.model.plans import Plan
from exactdp.model.policy import PolicyLike
from exactdp.model.result import Reportable


@dataclass(frozen=True, eq=False)
class QuestionSheet(Reportable, page="sheet"):
    mdp: MDP
    plan: Plan | None
    asked: tuple[str, ...]  # The teacher's own questions, which take the place of the usual one.

    @property
    def blanks(self) -> list[str]:
        """What is asked of each state, as a class's spreadsheet names it."""
        return [] if self.asked else ["V", *["policy"] * (self.plan is None and self.mdp.has_choice)]


def question_sheet(mdp: MDP, policy: PolicyLike = None, *, ask: str | Sequence[str] = ()) -> QuestionSheet:
    """The model with no answers, to `render`. It asks for the optimum, for a policy's values, or what is in `ask`.

    >>> import exactdp
    >>> exactdp.render(exactdp.question_sheet(exactdp.load("race_car")), "csv")
    'id,V(cool),V(warm),policy(cool),policy(warm)'
    """
    require_model(mdp)
    asked = (ask,) if isinstance(ask, str) else tuple(map(str, ask))
    if not asked and not mdp.has_discount:
        advice = "Give --gamma, or --ask a question" if mdp.has_choice else "Say what to find with --ask TEXT"
        raise InputError(f"the model has no discount, so it has no values to ask for. {advice}")
    return QuestionSheet(mdp, None if policy is None else Plan.of(mdp, policy), asked)
