"""Sound without a device, and what OpenAL really mixes."""

import subprocess

import numpy as np
import pytest

from tecs import AssetError, Transform3D
from tests.corpus import ROOT
from tools.assets.sounds import RATE, wav

pytestmark = pytest.mark.voxolith(size=(16, 16), quality="low")
DIG = ROOT / "assets/dig.wav"  # 0.2 s


def test_offscreen_sounds_keep_time_in_silence(voxolith_app, capfd):
    audio, world = voxolith_app.audio, voxolith_app.world
    sheep = world.spawn(Transform3D((1, 2, 3)))
    once, slow = audio.play(DIG), audio.play(str(DIG), pitch=0.5)
    loop = audio.play(DIG, loop=True, entity=sheep)
    world.set(sheep, Transform3D((4, 5, 6)))
    world.update(0.15)
    assert audio.sounds == [once, slow, loop] and loop.position == (4, 5, 6)
    world.update(0.15)
    assert audio.sounds == [slow, loop]
    slow.stop()
    world.despawn(sheep)
    world.update(0)
    assert audio.sounds == [] and capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["bad.wav", "bad.ogg", "bad.mp3"])
@pytest.mark.parametrize("data", [None, b"", b"not a sound" * 50, DIG.read_bytes()[:30]])
def test_a_missing_or_broken_file_raises(voxolith_app, tmp_path, capfd, name, data):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(AssetError, match=name):
        voxolith_app.audio.play(tmp_path / name)
    assert voxolith_app.audio.sounds == [] and capfd.readouterr().err == ""


def test_bad_arguments(voxolith_app):
    for options in ({"volume": 2}, {"pitch": 0}, {"position": (1, 2)}, {"entity": 12345}):
        with pytest.raises(ValueError):
            voxolith_app.audio.play(DIG, **options)
    assert voxolith_app.audio.sounds == []


PLAYER = """
import sys, tecs
with tecs.App((32, 32), quality="low") as app:
    app.world.set(app.camera, tecs.Transform3D.looking_at((1e6, 0, 0), (1e6 + 1, 0, 0)))
    for path, z in zip(sys.argv[1:], (8, -32)):
        app.audio.play(path, position=(1e6, 0, z))
    while app.audio.sounds:
        app.step()
"""


def play(desktop, tmp_path, settings):
    tones = [tmp_path / "440.wav", tmp_path / "1000.wav"]
    for path in tones:
        path.write_bytes(
            wav(0.4 * np.sin(np.arange(RATE // 2) * 2 * np.pi * int(path.stem) / RATE))
        )
    (tmp_path / "openal.conf").write_text(settings)
    env = desktop.env | {"ALSOFT_CONF": str(tmp_path / "openal.conf")}
    game = desktop.start(["-c", PLAYER, *tones], env=env, stderr=subprocess.PIPE)
    errors = game.communicate(timeout=120)[1]
    assert game.returncode == 0, errors
    return [line for line in errors.splitlines() if not line.startswith(("Compiling", "Xlib"))]


def test_a_window_with_no_sound_device_says_nothing(desktop, tmp_path):
    assert play(desktop, tmp_path, "drivers=alsa\n[alsa]\ndevice=absent\n") == []


def test_sounds_are_panned_and_fade_with_distance(desktop, tmp_path):
    output = tmp_path / "mixed.wav"
    settings = "drivers=wave\nchannels=stereo\nsample-type=int16\nfrequency=44100\n"
    assert play(desktop, tmp_path, f"{settings}[wave]\nfile={output}\n") == []
    data = output.read_bytes().partition(b"data")[2][4:]
    mixed = np.frombuffer(data[: len(data) // 4 * 4], "<i2").reshape(-1, 2)
    power, hertz = np.abs(np.fft.rfft(mixed, axis=0)) ** 2, np.fft.rfftfreq(len(mixed), 1 / 44100)
    near, far = (np.sqrt(power[abs(hertz - tone) < 50].sum(axis=0)) for tone in (440, 1000))
    assert near[1] > 2 * near[0] and far[0] > 2 * far[1]
    assert far[0] / near[1] == pytest.approx(0.25, rel=0.15)
