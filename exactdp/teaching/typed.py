"""One cell of a class's answers, as a student types it. Students differ, so no cell is read by its neighbours."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from exactdp.base.errors import InputError, listing, quote
from exactdp.formats.cells import is_date, mixed_fraction, read_cell_name
from exactdp.model.mdp import MDP
from exactdp.model.parts import ARROWS
from exactdp.numbers.expressions import plain_spelling
from exactdp.numbers.literals import number_text
from exactdp.teaching.answers import UNANSWERED, read_written

UNREADABLE = "not a number or a formula"
_NO_ANSWER = re.compile(r"(?i)n/?a|none|no idea|无|未作答|[-–—?./]*")
_YES, _NO = "yes y true 1 是 是的 对 正确 √ ✓", "no n false 0 否 不是 错 错误 × ✗"
_FLAGS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_SHARE = re.compile(r"(.{1,200}?)[\s:：=]+([0-9.][0-9.,/%]*)")
_PREFIX = re.compile(r"(?i)(?:[\w*]+(?:\([^()]*\))?\s*[=≈]|[=≈~≅]|about|约等于|大?约|approx\.?)\s*")


@dataclass(frozen=True)
class Typed:
    """`meant` can be marked. Otherwise it is a blank, or has a `fault` and is left to the teacher."""

    text: str
    meant: Any = None
    fault: str = ""

    @property
    def complaint(self) -> str:
        return f"{quote(self.text)} is {self.fault}" if self.fault else UNANSWERED


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def typed_number(cell: Any, constants: Collection[str]) -> Typed:
    text = number_text(cell)
    if _NO_ANSWER.fullmatch(folded(text)):
        return Typed("")
    bare = plain_spelling(text).removesuffix("。").replace("。", ".")  # A Chinese keyboard types 。 for a point.
    bare = bare[match.end() :] if (match := _PREFIX.match(bare)) else bare
    if is_date(bare):
        return Typed(text, fault="a date, which a spreadsheet may have made of a fraction")
    if re.fullmatch(r"\([0-9.,]+\)", bare):
        return Typed(text, fault="in brackets, as a spreadsheet may show a negative number")
    if re.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}%?", bare):
        return Typed(text, fault=f"either {bare.replace(',', '.')} or {bare.replace(',', '')}")
    if re.fullmatch(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?", bare):
        bare = bare.replace(",", "")
    elif re.fullmatch(r"[-+]?[1-9][0-9]{0,2}([. ][0-9]{3})+,[0-9]+|[-+]?[0-9]*,[0-9]+ ?(%|[eE][-+]?[0-9]+)?", bare):
        bare = re.sub("[. ]", "", bare).replace(",", ".")
    elif mixed := mixed_fraction(bare):
        bare = mixed
    try:
        read_written(bare, constants)
    except InputError:
        return Typed(text, fault=UNREADABLE)
    return Typed(text, bare)


def typed_flag(cell: Any) -> Typed:
    text = str(cell).strip()
    if (flag := _FLAGS.get(re.sub(r"\.0*$", "", folded(text)))) is not None:
        return Typed(text, flag)
    return Typed("") if _NO_ANSWER.fullmatch(folded(text)) else Typed(text, fault="neither yes nor no")


def typed_action(cell: Any, mdp: MDP, state: str) -> Typed:
    text, actions = "" if cell == "" else read_cell_name(cell), mdp.actions(state)
    if text in actions:
        return Typed(text, text)
    arrows = mdp.layout.arrows if mdp.layout else {}

    def matching(word: str) -> list[str]:
        return [
            action
            for action in actions
            if folded(word).strip(" .。\"'“”‘’「」") in (folded(action), arrows.get(action))
        ] or [action for action in actions if folded(word) in ARROWS and arrows.get(action) == ARROWS[folded(word)]]

    # A randomised decision, as the reports write it: wait 1/3, go 2/3.
    shares = [_SHARE.fullmatch(piece.strip()) for piece in re.split(r"[;；，]|,(?![0-9])", text)]
    mix = [(own[0], typed_number(m[2], ()).meant) for m in shares if m and len(own := matching(m[1])) == 1]
    if mix and not matching(text):
        if len(dict(mix)) == len(shares) > 1 and all(chance for _, chance in mix):
            return Typed(text, dict(mix))
        return Typed(text, fault="not one action, nor several with their chances")
    named = matching(text) or [
        action for word in re.split(r"[,;/，；／、或]| or | and ", text) for action in matching(word)
    ]
    if len(set(named)) > 1:
        return Typed(text, fault=f"several actions: {listing(named)}")
    if matching(text):
        return Typed(text, named[0])
    return Typed("") if _NO_ANSWER.fullmatch(folded(text)) else Typed(text, fault=f"not an action of {quote(state)}")
