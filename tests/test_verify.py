from dataclasses import replace

from hypothesis import assume, given
from hypothesis import strategies as st

import exactdp
from benchmarks.families import build
from exactdp.testing import mdps
from exactdp.theorems import verification
from tests.helpers import ROOT, model, run, run_json


@given(mdps(objective=None, gamma=st.sampled_from([1, 1, "1/2", 0]), horizon=st.none() | st.none() | st.just(2)))
def test_every_solvable_model_verifies(mdp):
    try:
        assert exactdp.verify(mdp).verified
    except exactdp.NoLimitError:
        assume(False)


def test_a_tied_swing_does_not_derail_policy_iteration():
    assert exactdp.verify(model("a go b 1 1", "b back a 1 -1", "b quit T 1 0")).verified


def test_the_front_page():
    shown = run(["verify", str(ROOT / "chain4.json")])
    assert all(text in shown for text in ("48820/1813", "81460/3439", "det = 1813/10000 > 0", "13 passed"))
    assert len(shown.splitlines()) <= 30
    assert len(run("verify chain4 --verbose").splitlines()) > 50


def test_what_does_not_apply_is_not_passed():
    (check,) = (c for c in run_json("verify gridworld_4x4")["checks"] if c["name"] == "contraction")
    assert (check["status"], check["facts"]) == ("not applicable", [])
    assert "γ = 1" in check["note"]


def test_on_a_large_model_the_cubic_parts_are_left_out_by_name():
    checks = {check.name: check for check in exactdp.verify(exactdp.load(build("layers", 400))).checks}
    assert (checks["closed form"].status, checks["certificate"].status) == ("left out", "passed")
    assert "cubic" in checks["closed form"].note


def test_a_wrong_solver_fails_verification(monkeypatch):
    def slightly_wrong(mdp):
        best = exactdp.solve(mdp)
        return replace(best, values={state: value * 1001 / 1000 for state, value in best.values.items()})

    monkeypatch.setattr(verification, "solve", slightly_wrong)
    found = run_json("verify chain4", status=1)
    assert not found["verified"]
    assert [check["status"] for check in found["checks"][:5]] == ["failed"] * 5
    assert "is NOT" in run("verify chain4", status=1)
