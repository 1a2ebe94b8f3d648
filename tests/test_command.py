"""The command as a process: pipes, signals, terminals and missing extras."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, document, run, run_json, saved

COMMAND = [sys.executable, str(ROOT / "cli.py")]


def test_standard_input_and_settings():
    text = json.dumps(document("a x T 1 r", parameters={"r": 1}))
    assert json.loads(run("solve - --set r=-1/3 --format json", input=text))["values"]["a"] == "-1/3"
    assert "NAME=VALUE" in run("solve - --set r", status=2, input=text)
    assert 'unknown parameter "q"' in run("solve - --set q=1", status=2, input=text)


def test_a_policy_file_may_be_the_output_of_solve():
    saved(run("solve chain4 --format json"), "best.json")
    saved({"s1": "wait", "s2": "next", "s3": "next", "s4": {"next": 1.0}}, "mine.json")
    assert {run_json(f"evaluate chain4 --policy {name}.json")["values"]["s1"] for name in ("best", "mine")} == {
        "48820/1813"
    }


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("solve chain4 --certificate nowhere/proof.json", "cannot write nowhere/proof.json"),
        ("solve chain4 --plot picture.doc", ".png, .svg or .pdf"),
        ("solve .", "cannot read"),
        ("solve chain4 --digits 99999999", "over the limit"),
        ("trace chain4 --steps 99999999", "over the limit"),
        ("evaluate taxicab", "say which policy"),
        ("solve chain4 --average --q", "does not go with"),
    ],
)
def test_refusals(command, said):
    assert said in run(command, status=2)


def test_a_terminal_that_is_not_utf8():
    done = subprocess.run(
        [*COMMAND, "verify", "gridworld_4x4"], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"I - gammaP invertible" in done.stdout
    assert b"\x1b" not in done.stdout
    assert b"\\u" not in done.stdout


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen([*COMMAND, "examples", "gambler"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_long_work_shows_progress_and_ctrl_c_ends_it_cleanly():
    saved("precious", "picture.png")
    screen, terminal = os.openpty()
    arguments = ["solve", "gridworld_5x5", "--horizon", "100000", "--plot", "picture.png"]
    with subprocess.Popen(
        [*COMMAND, *arguments], stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        seen = b""
        while b"stage" not in seen:
            seen += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    os.write(terminal, b"end")
    while not seen.endswith(b"end"):
        seen += os.read(screen, 10_000)
    assert b"backward induction: stage" in seen
    assert b"Traceback" not in seen
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("picture.png", "precious")]


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)


def test_a_small_job_loads_nothing_heavy():
    script = "import sys, atexit; atexit.register(lambda: print({'sympy', 'scipy', 'matplotlib'} & set(sys.modules)))\n"
    assert python(script + "from exactdp.cli.commands import app; app(['verify', 'chain4'])").stdout.endswith(
        "13 passed.\nset()\n"
    )


@pytest.mark.parametrize(
    ("use", "extra"),
    [
        ("app(['solve', 'chain4', '--plot', 'x.png'])", "plot"),
        ("app(['import', 'gymnasium', 'FrozenLake-v1'])", "gym"),
        ("from exactdp.testing import assert_values_close; from exactdp.testing import mdps", "testing"),
    ],
)
def test_a_missing_extra_is_named(use, extra):
    hide = "import sys; sys.modules.update(matplotlib=None, gymnasium=None, hypothesis=None)\n"
    assert f'the "{extra}" extra' in python(f"{hide}from exactdp.cli.commands import app\n{use}").stderr
