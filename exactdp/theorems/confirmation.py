"""Confirming an answer's values, policy and optimal actions with the checker, which shares no code with the solver."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cmp_to_key
from typing import Any

from exactdp.base.arrays import collector_paused
from exactdp.base.errors import InputError, listing, quote
from exactdp.certificates import checker, models
from exactdp.certificates.actions import TooSlow, TotalRewardActions
from exactdp.certificates.writer import VERSION, answer_of, claim_of_values
from exactdp.loading import load
from exactdp.numbers.rationals import size_in_digits
from exactdp.questions.asking import solve
from exactdp.questions.horizon import FiniteHorizon
from exactdp.questions.results import Solution
from exactdp.questions.total import TotalReward
from exactdp.theorems.evidence import Check, fact, left_out

CERTIFICATE, ACTIONS = "certificate", "optimal actions"
# Past this many digits in all stages, it is quicker to redo them than to write them out and read them.
_STORED_DIGITS = 1_000_000
# About a minute each: digits handled in backward induction, and outcomes visited in searches.
_INDUCTION_BUDGET, _SEARCH_BUDGET = 10**10, 10**8


@dataclass(frozen=True)
class _Proved:
    how: str
    is_optimal: Callable[[str, str], bool]


def _by_induction(solution: Solution, document: dict[str, Any]) -> _Proved:
    """Find the values after the first decision in the checker's arithmetic, and let it check that decision."""
    model = checker.Model.read(document, document["transitions"])
    later = dict.fromkeys(model.states, checker.ZERO)
    for _ in range(document["horizon"] - 1):
        ahead = checker.Means(later)
        later = later | {
            state: max((model.lookahead(state, action, ahead) for action in actions), key=cmp_to_key(checker.excess))
            for state, actions in model.moves.items()
        }
    checker.check_backup(model, answer_of(solution), later)
    return _Proved("every stage redone by the independent checker", lambda *choice: choice in model.ties)


def _proof(solution: Solution) -> dict[str, Any]:
    return {"version": VERSION} | claim_of_values(solution)


def _proved(solution: Solution) -> _Proved:
    """Raises Rejected if the values or the policy are wrong, and TooSlow if that would take too long to find out."""
    mdp = solution.mdp
    if isinstance(solution.question, FiniteHorizon):
        steps = solution.question.steps
        # The answer under test may be wrong, so its own length says nothing of the work.
        growth = size_in_digits(mdp.discount) + max(map(size_in_digits, mdp.transitions.probability.entries))
        digits = steps * (steps * growth // 2 + 100)
        if digits * len(mdp.transitions.target) > _INDUCTION_BUDGET:
            raise TooSlow
        if digits * mdp.num_nonterminal > _STORED_DIGITS:
            return _by_induction(solution, models.for_values(mdp))
    proof = _proof(solution)
    model, how = checker.check(proof), "a proof of values and policy, by the independent checker"
    if solution.question != TotalReward():
        return _Proved(how, lambda *choice: choice in model.ties)
    actions = TotalRewardActions(model, proof, lambda forced: _proof(solve(load(forced))), _SEARCH_BUDGET)
    return _Proved(how, actions.is_optimal)


def _verdict(name: str, note: str, faults: int) -> Check:
    return Check(name, (fact("faults", faults, "=", 0),), note)


def _compare_actions(solution: Solution, proved: _Proved) -> Check:
    mdp = solution.mdp
    try:
        found = {s: [a for a in mdp.actions(s) if proved.is_optimal(s, a)] for s in mdp.nonterminal_states}
    except TooSlow:
        return left_out(ACTIONS, "too many tied actions would each need a search of the model")
    except (checker.Rejected, InputError) as fault:
        return _verdict(ACTIONS, f"the solver could not prove what one action is worth: {fault}", 1)
    claimed = solution.optimal_actions
    wrong = [state for state in found | claimed if sorted(claimed.get(state, ())) != sorted(found.get(state, ()))]
    if wrong:
        return _verdict(ACTIONS, f"in {quote(wrong[0])} they are {listing(found.get(wrong[0], ()))}", len(wrong))
    listed = f"{sum(map(len, found.values())):,} of {len(mdp.choice_names):,}"
    return _verdict(ACTIONS, f"the checker finds the same {listed}, and no others", 0)


def confirm(solution: Solution, policies: dict[str, Solution]) -> tuple[Check, Check]:
    """One check of the values and the policy, and one of the optimal actions.

    `policies` are the solved reward processes of the policies whose values are shown too.
    """
    subject = ""
    try:
        with collector_paused():
            proved = _proved(solution)
            for name, process in policies.items():
                subject = f"the values of {quote(name)}: "
                _proved(process)
            return _verdict(CERTIFICATE, proved.how, 0), _compare_actions(solution, proved)
    except TooSlow:
        values = left_out(CERTIFICATE, f"{subject}too slow for {solution.mdp.horizon:,} stages")
    except checker.Rejected as fault:
        values = _verdict(CERTIFICATE, f"{subject}{str(fault)[:500]}", 1)
    return values, left_out(ACTIONS, "they rest on the values")
