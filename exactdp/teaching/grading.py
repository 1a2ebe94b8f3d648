"""Marking an answer against the optimum, or against a given policy."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, tee
from os import PathLike
from typing import Any

from exactdp.base.errors import InputError, at, quote, unknown
from exactdp.formats.json_text import read_file
from exactdp.model.display import Displayable
from exactdp.model.expressions import Expression
from exactdp.model.mdp import MDP
from exactdp.model.numbers import both_texts
from exactdp.model.policy import PolicyLike, keyed_by_name, resolve
from exactdp.planning.results import Evaluation, Solution
from exactdp.planning.solver import evaluate, solve
from exactdp.symbolic.closed_form import closed_form
from exactdp.teaching.answers import Finding, Written, read_written
from exactdp.teaching.decisions import mark_actions, mark_policy
from exactdp.teaching.slips import Slip, slips

PARTS = ("values", "q_values", "policy", "optimal_actions")
# Keys that need no marking, so that the output of solve or evaluate is itself an answer.
_UNMARKED = ("name", "description", "$schema", "start_value", "cycles", "float_noise")
_Entries = dict[int, Written]


@dataclass(frozen=True)
class Marks(Displayable):
    """A finding for each item given, and any slips that would explain the wrong ones."""

    findings: list[Finding]
    slips: list[str]

    @property
    def correct(self) -> bool:
        return all(finding.correct for finding in self.findings)

    def __bool__(self) -> bool:
        return self.correct


@dataclass(frozen=True)
class ClassMarks(Displayable):
    """The marks of several answers by name; a text in their place says why that answer could not be read."""

    answers: dict[str, Marks | str]


def _answered(parts: Mapping[Any, Any], depth: int = 3) -> dict[Any, Any]:
    """The answer without the items that were left blank."""
    kept = {
        key: item
        for key, item in parts.items()
        if item is not None and not (isinstance(item, str) and not item.strip())
    }
    return {
        key: _answered(item, depth - 1) if depth and isinstance(item, Mapping) else item for key, item in kept.items()
    }


class Marker:
    """Marks any number of answers to one exercise, working out the truth and the slips only once."""

    def __init__(self, mdp: MDP, policy: PolicyLike = None) -> None:
        self.mdp, self.policy = mdp, policy
        self.followed = None if policy is None else resolve(mdp, policy)
        self.truth: Solution | Evaluation = solve(mdp) if self.followed is None else evaluate(mdp, self.followed)

    @cached_property
    def _slips(self) -> Iterator[Slip]:
        return tee(slips(self.mdp, self.followed, self.truth.vector, self.truth.q_vector), 1)[0]

    def mark(self, answer: str | PathLike[str] | Mapping[str, Any]) -> Marks:
        with at("answer"):
            parts = keyed_by_name(read_file(answer) if isinstance(answer, str | PathLike) else answer, "part")
            for key in parts:
                if key not in PARTS + _UNMARKED:
                    raise unknown("key", key, PARTS)
            parts = _answered(parts)
            values, q = self._read_values(parts.get("values", {})), self._read_q(parts.get("q_values", {}))
            findings = self._mark_numbers(values, q)
            wrong_numbers = not all(finding.correct for finding in findings)
            with at("policy"):
                findings += mark_policy(self.truth, parts.get("policy", {}))
            with at("optimal_actions"):
                findings += mark_actions(self.truth, parts.get("optimal_actions", {}))
            if not findings:
                raise InputError('there is nothing to mark. Give "values", "q_values" or "policy"')
        return Marks(findings, self._recognise(values, q) if wrong_numbers else [])

    def _read_values(self, raw: object) -> _Entries:
        entries = {}
        with at("values"):
            for state, number in keyed_by_name(raw, "state").items():
                index = self.mdp.state_index(state)
                with at(f"state {quote(state)}"):
                    entries[index] = read_written(number, self.mdp.bindings)
        return entries

    def _read_q(self, raw: object) -> _Entries:
        entries = {}
        with at("q_values"):
            for state, own in keyed_by_name(raw, "state").items():
                index = self.mdp.state_index(state)
                for action, number in keyed_by_name(own, "action").items():
                    choice = self.mdp.choice_index(index, action)
                    with at(self.mdp.describe_choice(choice)):
                        entries[choice] = read_written(number, self.mdp.bindings)
        return entries

    def _mark_numbers(self, values: _Entries, q: _Entries) -> list[Finding]:
        mdp, form = self.mdp, None
        expressions = [w.value for w in (*values.values(), *q.values()) if isinstance(w.value, Expression)]
        if names := sorted(set().union(*(expression.names for expression in expressions))):
            form = closed_form(mdp, self.truth.policy if self.policy is None else self.policy, free=names)

        def finding(part: str, index: int, written: Written) -> Finding:
            is_q = part == "q_values"
            if form is not None and isinstance(written.value, Expression):
                truth = (form.q_formulas if is_q else form.formulas)[index]
                right = written.value.evaluate(form.mdp.bindings) == truth
            else:
                truth = (self.truth.q_vector if is_q else self.truth.vector)[index]
                right = written.matches(truth)
            state, action = (mdp.choice_state[index], mdp.choice_names[index]) if is_q else (index, None)
            return Finding(
                part, mdp.states[state], action, written.text, right, f"the true value is {both_texts(truth)}"
            )

        return [
            finding(part, *item) for part, entries in (("values", values), ("q_values", q)) for item in entries.items()
        ]

    def _recognise(self, values: _Entries, q: _Entries) -> list[str]:
        """The first slip that gives every number in a part of the answer that has a wrong one."""
        found = []
        for position, entries, truth in ((1, values, self.truth.vector), (2, q, self.truth.q_vector if q else None)):
            if any(isinstance(w.value, Expression) for w in entries.values()) or truth is None or self.truth.cycles:
                continue
            if not all(written.matches(truth[i]) for i, written in entries.items()):
                matching = (s for s in copy(self._slips) if all(w.matches(s[position][i]) for i, w in entries.items()))
                found += [slip[0] for slip in islice(matching, 1)]
        return list(dict.fromkeys(found))


def grade(mdp: MDP, answer: str | PathLike[str] | Mapping[str, Any], *, policy: PolicyLike = None) -> Marks:
    """Mark an answer, or its file: any of `values`, `q_values` and `policy`, whole or in part.

    >>> import exactdp
    >>> marks = exactdp.grade(exactdp.load("chain4"), {"values": {"s1": 4.75, "s4": 6.25}})
    >>> marks.correct, marks.slips
    (False, ['this is sweep 2 of value iteration'])
    """
    return Marker(mdp, policy).mark(answer)


def grade_all(mdp: MDP, paths: list[str], *, policy: PolicyLike = None) -> ClassMarks:
    marker, answers = Marker(mdp, policy), dict[str, Marks | str]()
    for path in paths:
        try:
            answers[path] = marker.mark(path)
        except InputError as error:
            answers[path] = str(error)
    return ClassMarks(answers)
