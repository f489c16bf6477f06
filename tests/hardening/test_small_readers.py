"""Seeded damage for the readers and stored classes that the fuzzer's own samples do not reach."""

import io
import json
import shutil
import tomllib
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import PIL.Image
import pytest

import voxolith as vx
import voxolith.net  # it declares the components of players
from tecs import AssetError
from tecs.gfx import models
from tecs.gfx._glsl import code_of, read_glsl
from tecs.net._identity import KeyStore
from tecs.support import decode_image
from tecs.support._images import FORMATS
from tecs.ui import Settings
from tests import test_released  # noqa: F401 (it declares the stored game's components)
from tests.corpus import ROOT
from tests.tecs.gfx import etc1s_files, gltf_files
from tools.fuzz import formats
from tools.fuzz.cases import case_of, mutated
from voxolith.editor.session import Session
from voxolith.editor.session._autosaves import Autosaves
from voxolith.formats.world_file import load_all
from voxolith.scene import _edits_file, _library

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # absurd numbers overflow
RELEASED = ROOT / "tests" / "released"


def fuzz(sample, write, read, count, refusal=AssetError):
    """Read a sound case and then damaged ones. Any exception but `refusal` fails the test."""
    read(write(sample))
    rng, outcomes = Random(0), Counter()
    for _ in range(count):
        try:
            data = write(mutated(sample, rng))
        except formats.UNWRITABLE:
            continue
        try:
            read(data)
        except refusal:
            outcomes["refused"] += 1
        else:
            outcomes["used"] += 1
    return outcomes


def fuzz_bytes(data, read, count, refusal=AssetError):
    return fuzz(case_of([], [data]), lambda case: case.scarred(case.blobs[0]), read, count, refusal)


def json_bytes(case):
    return case.scarred(json.dumps(case.tree).encode())


def read_pixels(data):
    pixels = decode_image(data, "x", max_side=64)
    assert pixels.dtype == np.uint8 and pixels.shape[2:] == (4,) and pixels.size


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "game"))
    with vx.App(headless=True) as app:
        yield app


@pytest.mark.parametrize("kind", FORMATS)
def test_raster_images(kind):
    file = io.BytesIO()
    PIL.Image.fromarray(np.arange(90, dtype=np.uint8).reshape(5, 6, 3)).save(file, kind)
    assert len(fuzz_bytes(file.getvalue(), read_pixels, 200)) == 2


@pytest.mark.parametrize("payload", ["uastc", "zstandard", "etc1s"])
def test_ktx2_images(payload):
    from tests.tecs.gfx.test_ktx2 import ktx2, random_blocks  # it skips without the extra

    if payload == "etc1s":
        data = etc1s_files.etc1s(11, 6, {etc1s_files.RGB: random_blocks(1)})
    else:
        data = ktx2(zstandard=payload == "zstandard")
    assert len(fuzz_bytes(data, read_pixels, 500)) == 2


def test_meshopt_buffers(tmp_path):
    from tests.tecs.gfx.test_gltf_meshopt import compress  # likewise

    file = gltf_files.File()
    file.node(mesh=file.mesh())
    compress(
        file, file.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"], gltf_files.TRIANGLE
    )
    paths = (tmp_path / f"{number}.glb" for number in range(10**6))  # that no cache has seen

    def read(data):
        (path := next(paths)).write_bytes(data)
        models.load(path)

    assert len(fuzz(formats.glb_case(file.glb()), formats.glb_bytes, read, 200)) == 2


def test_sounds(app):
    paths = (Path(f"{number}.wav") for number in range(10**6))

    def read(data):
        (path := next(paths)).write_bytes(data)
        app.audio.play(path).stop()

    assert len(fuzz_bytes((ROOT / "assets" / "dig.wav").read_bytes()[:160], read, 100)) == 2


def test_shader_includes(tmp_path):
    (tmp_path / "wind.glsl").write_text("/* a gust */ float gust;\n")

    def read(data):
        (tmp_path / "a.glsl").write_bytes(data.translate(None, b"/\\"))
        code_of(read_glsl(tmp_path / "a.glsl"))

    assert len(fuzz_bytes(b'#include "wind.glsl"\nfloat x;\n', read, 300)) == 2


def test_settings_never_keep_a_game_from_starting(tmp_path):
    chosen = {"quality": "low", "volume": 0.5, "fullscreen": False, "view_distance": 64.0}
    chosen |= {"bindings": {"jump": ["raw-j", "pad_a"]}, "data": {"invert": True}}
    with vx.App(headless=True) as app:

        def read(data):
            (tmp_path / "settings.json").write_bytes(data)
            settings = Settings(app, tmp_path / "settings.json", actions=["jump"])
            settings.show().close()
            assert 0 <= settings.volume <= 1 and 32 <= settings.view_distance <= 512

        assert fuzz(case_of(chosen), json_bytes, read, 100, refusal=())["used"]


def test_key_files(tmp_path):
    def read(data):
        (tmp_path / "client.key").write_bytes(data)
        assert len(KeyStore(tmp_path).secret("client.key")) == 32

    assert len(fuzz_bytes(b"ab" * 32 + b"\n", read, 200, refusal=ValueError)) == 2


def test_the_edits_of_stamps(app, monkeypatch):
    voxels, generator, snapshot = load_all("quarry.edits.vxw")

    def read(data):
        found = voxels, generator, _edits_file._MAGIC + data
        monkeypatch.setattr(_edits_file, "load_all", lambda path: found)
        _edits_file.read_edits({"source": Path("quarry.edits.vxw")})

    sample = case_of([])._replace(tree=_edits_file._document(snapshot))  # base64 needs its slashes
    assert len(fuzz(sample, json_bytes, read, 100)) == 2


@pytest.mark.parametrize("name", ["night.toml", "quarry.toml"])
def test_scene_files(app, name):
    def read(data):
        Path("damaged.toml").write_bytes(data)
        vx.load_scene(app, "damaged.toml")

    sample = case_of(tomllib.loads(Path(name).read_text()))
    assert len(fuzz(sample, formats.toml_bytes, read, 30)) == 2


@pytest.mark.parametrize(
    "name", sorted({path.stem for path in RELEASED.glob("*.snapshot")} - {"entities"})
)
def test_stored_classes(app, name):
    app.blocks.add("stairs")
    surface = "uniform vec3 wind; uniform int gusts; void surface(inout Surface s) {}"
    models.new_shader_material(
        name="reeds", surface=surface, uniforms={"wind": (0, 0, 0), "gusts": 0}
    )

    def read(data):
        app.world.load_snapshot(data)
        app.world.save_snapshot()

    sample = formats.snapshot_case(Path(f"{name}.snapshot").read_bytes())
    assert len(fuzz(sample, formats.snapshot_bytes, read, 60)) == 2


def test_morph_names(tmp_path):
    tree = {"meshes": [{"name": "face", "extras": {"targetNames": ["smile", "blink"]}}, {}]}
    found = set()

    def read(data):
        (tmp_path / "a.gltf").write_bytes(data)
        names = _library._target_names(tmp_path / "a.gltf")
        assert all(isinstance(targets, list) for targets in names.values())
        found.add(len(names))

    fuzz(case_of(tree, []), json_bytes, read, 300, refusal=())
    assert {0, 2} <= found


def test_the_editors_autosaves(tmp_path):
    with vx.App(headless=True) as app:
        session = Session(app, state=tmp_path)
        session.new()
        session.add_light((0, 9, 0))
        session.add_voxels((0, 2, 0), session.add_color("#102030"))
        session.update(60)
        (path,) = (tmp_path / "autosave").glob("*.json")
        autosaves = Autosaves(None, path.parent)
        autosaves.recovery = path

        def read(data):
            path.write_bytes(data)
            autosaves.read("level", {})

        assert len(fuzz(case_of(json.loads(path.read_bytes()), []), json_bytes, read, 200)) == 2
