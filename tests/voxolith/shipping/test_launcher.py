"""The start of a built game, run here from source with the folder that a build would give it."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.corpus import ROOT
from voxolith.launcher._kernel_cache import pack
from voxolith.launcher._processors import runnable_targets, targets_for

LAUNCH = """
import sys
sys._MEIPASS = sys.argv.pop()
del __builtins__.exit, __builtins__.quit  # as when frozen
{before}
from voxolith.launcher import main
main()
"""
KERNEL = """
import numba, os
@numba.njit(cache=True)
def twice(x):
    return 2 * x
twice(1)
print(os.environ["NUMBA_CPU_NAME"], sum(twice.stats.cache_hits.values()), twice.stats.cache_path)
"""
# How Windows starts a program that has no console. A real dialog would wait for a click.
WINDOWED = """
import os, voxolith.launcher._crash_log as crash_log, voxolith.launcher._main as start
crash_log.show_dialog = start.show_dialog = lambda title, text, *_: os.write(2, text.encode())
sys.stderr = None
"""
NO_STREAMS = WINDOWED + "sys.stdout = None"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it moves the cache by a variable")


def play(tmp_path, game=None, folder="built", before="", arguments=()):
    root = tmp_path / folder
    if game is not None:
        (root / "game" / "mine").mkdir(parents=True)
        (root / "game" / "mine" / "game.py").write_text(game)
        facts = {"name": "Voxolith test", "id": "1", "folder": "mine"}
        (root / "voxolith-build.json").write_text(json.dumps(facts))
    homes = {"TECS_USER_FOLDER": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    command = [sys.executable, "-c", LAUNCH.format(before=before), *arguments, root]
    env = os.environ | homes | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=100)


def logs(tmp_path):
    return [file.read_text() for file in (tmp_path / "Voxolith test" / "logs").iterdir()]


def test_the_game_runs_as_main_in_its_folder_and_a_quiet_run_leaves_no_log(tmp_path):
    done = play(tmp_path, "import os; print(__name__, os.path.samefile(__file__, 'game.py'))")
    assert (done.stdout, done.stderr, logs(tmp_path)) == ("__main__ True\n", "", [])


@pytest.mark.parametrize(
    ("game", "fails", "logged"),
    [
        ("\n1 / 0", True, 'game.py", line 2'),
        ("import threading; threading.Thread(target=lambda: 1 / 0).start()", False, "ZeroDivision"),
        ("import os; os.abort()", True, "Fatal Python error"),
        ("import logging; logging.getLogger('tecs').warning('no sound')", False, "no sound"),
        ("import logging; logging.basicConfig(); logging.warning('no %s', 'map')", False, "no map"),
        ("import sys; sys.exit('no level')", True, "no level"),
    ],
)
def test_a_crash_leaves_a_log(tmp_path, game, fails, logged):
    done = play(tmp_path, game)
    (log,) = logs(tmp_path)
    assert bool(done.returncode) == fails and logged in log


@pytest.mark.parametrize(("game", "status"), [("exit()", 0), ("quit(3)", 3)])
def test_exit_and_quit_end_the_game(tmp_path, game, status):
    done = play(tmp_path, game)
    assert (done.returncode, done.stderr, logs(tmp_path)) == (status, "", [])


def test_with_no_console_printing_leaves_no_log(tmp_path):
    done = play(tmp_path, "print('one'); print('\\u6d1e')", before=NO_STREAMS)
    assert (done.returncode, done.stderr, logs(tmp_path)) == (0, "", [])


@pytest.mark.parametrize("ending", ["raise OSError('no level')", "exit('no level')"])
def test_with_no_console_a_failure_is_shown_and_logged_after_what_was_printed(tmp_path, ending):
    done = play(tmp_path, f"print('loading'); {ending}", before=NO_STREAMS)
    (log,) = logs(tmp_path)
    assert done.returncode == 1 and done.stderr.startswith("no level")
    assert log.index("loading\n") < log.rindex("no level")


def test_with_no_console_output_that_was_sent_to_a_file_goes_there(tmp_path):
    before = WINDOWED + "sys.stdout.reconfigure(encoding='cp1252')"
    assert play(tmp_path, "print('a \\u6d1e')", before=before).stdout == "a \\u6d1e\n"


def test_with_no_console_the_doctor_says_where_its_report_is(tmp_path):
    doctor = "\nimport voxolith.doctor; voxolith.doctor.report = lambda say: say('ok') or True"
    done = play(tmp_path, "", before=NO_STREAMS + doctor, arguments=["--doctor"])
    report = tmp_path / "Voxolith test" / "doctor.txt"
    assert done.returncode == 0 and report.read_text() == "ok\n" and str(report) in done.stderr


@on_linux
def test_shipped_kernels_are_found_after_a_move_and_new_ones_go_elsewhere(tmp_path):
    target, hits, _ = play(tmp_path, KERNEL).stdout.split(maxsplit=2)
    assert (target, hits) == ("generic", "0")  # all that is safe, with nothing shipped
    (cache,) = (tmp_path / "cache" / "Voxolith test" / "kernels").iterdir()
    pack(cache, tmp_path / "built" / "kernels" / f"{target}.zip.xz")
    shutil.rmtree(cache)
    (tmp_path / "built").rename(tmp_path / "môved here")
    assert play(tmp_path, folder="môved here").stdout.startswith(f"generic 1 {cache}")
    quickest = runnable_targets()[0]
    pack(cache, tmp_path / "môved here" / "kernels" / f"{quickest}.zip.xz")
    assert play(tmp_path, folder="môved here").stdout.startswith(quickest)


def test_the_quick_kernels_need_every_feature_of_their_level():
    haswell = (
        "cx16 popcnt sahf sse3 ssse3 sse4.1 sse4.2 avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave"
    )
    features = dict.fromkeys(haswell.split(), True)
    assert targets_for(features) == ["x86-64-v3", "generic"]
    for name in features:
        assert targets_for(features | {name: False}) == ["generic"]
