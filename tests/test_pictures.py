"""What each picture holds."""

import json
import re
from pathlib import Path

import pytest

import exactdp
from tests.awkward import AWKWARD, COMMANDS
from tests.helpers import model, run, saved


@pytest.fixture(autouse=True)
def _awkward_file(_scratch_folder):
    saved(AWKWARD)


@pytest.mark.parametrize(
    "command",
    [c for c in COMMANDS if not re.search("free|grade|horizon", c)] + ["solve world_4x3", "regions world_4x3 --over r"],
)
def test_pictures(command):
    # Whether there is a font for Chinese depends on the machine.
    saved(json.dumps(json.loads(Path("model.json").read_bytes()), ensure_ascii=False).replace("前", "é"))
    run(f"{command} --plot picture.svg")
    assert Path("picture.svg").read_bytes().count(b"<path") > 10


def test_the_heat_map_draws_every_tied_arrow():
    best = exactdp.solve(exactdp.load("gridworld_5x5"))
    (arrows,) = exactdp.plot(best).axes[0].collections
    assert sum(map(len, best.optimal_actions.values())) == arrows.N


def test_the_gamblers_ties_are_all_drawn():
    best = exactdp.solve(exactdp.load("gambler"))
    drawn = exactdp.plot(best).axes[1].lines[0].get_xydata().tolist()
    assert [stake for capital, stake in drawn if capital == 51] == [1, 49]


def test_a_picture_finds_a_font_for_each_name_or_says_that_there_is_none(monkeypatch):
    from matplotlib import font_manager

    def picture(name):
        return exactdp.plot(exactdp.solve(model(f"{name} go T 1 1")), "names.png")

    drawn = picture("ⓐ").findobj(lambda part: hasattr(part, "get_fontfamily") and part.get_text() == "ⓐ")
    assert {len(text.get_fontfamily()) for text in drawn} == {2}
    own = [font for font in font_manager.fontManager.ttflist if "mpl-data" in font.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    with pytest.raises(exactdp.InputError, match=r'no font.*"阶"'):
        picture("阶")
