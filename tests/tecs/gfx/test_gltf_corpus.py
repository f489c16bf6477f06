"""Public glTF files against the poses that three.js gives them."""

import importlib.util
from collections import Counter

import numpy as np
import pytest

from tecs import AssetError
from tecs.gfx import models
from tests.corpus import CORPUS, expected, needs_corpus

pytestmark = needs_corpus
EXPECTED = expected("gltf")
CODECS = {"KHR_draco_mesh_compression": "DracoPy", "EXT_meshopt_compression": "meshopt"}
MODES = ["points", "lines", "lines", "lines", "triangles", "triangles", "triangles"]


def error(triangles, pose):
    corners = triangles.reshape(-1, 3)
    centroid = corners.mean(axis=0)
    rms = np.sqrt(((corners - centroid) ** 2).sum(axis=1).mean())
    reach = (corners @ (1, 2, 3)).max() / np.sqrt(14)
    ours = np.hstack([corners.min(axis=0), corners.max(axis=0), centroid, rms, reach])
    theirs = np.hstack([pose[key] for key in ("min", "max", "centroid", "rms", "reach")])
    return np.abs(ours - theirs).max() / np.linalg.norm(np.subtract(pose["max"], pose["min"]))


def assert_enclosed(instance, triangles):
    start = 0
    for primitive in instance.primitives:
        if primitive.mesh.mode == "triangles":
            corners = triangles.reshape(-1, 3)[start : start + len(primitive.mesh.indices)]
            start += len(corners)
            center = (primitive.transform.matrix() @ (*primitive.bounds.center, 1))[:3]
            radius = primitive.bounds.radius * np.abs(primitive.transform.scale).max()
            assert np.linalg.norm(corners - center, axis=1).max() <= radius * 1.0001 + 1e-6


@pytest.mark.parametrize("name", EXPECTED)
def test_model_matches(name):
    want = EXPECTED[name]
    path = CORPUS / "gltf" / want["path"]
    if want.get("mustRefuse"):
        with pytest.raises(AssetError, match=want["extensionsRequired"][0]):
            models.load(path)
        return
    for required in set(want["extensionsRequired"]) & CODECS.keys():
        if importlib.util.find_spec(CODECS[required]) is None:
            pytest.skip("the codecs extra is not installed")
    model = models.load(path)
    instance = model.new_instance()
    modes = Counter(MODES[int(mode)] for mode in Counter(want["modes"]).elements())
    assert Counter(p.mesh.mode for p in instance.primitives) == modes
    assert [clip.name for clip in model.animations] == [
        clip["name"] or f"animation_{i}" for i, clip in enumerate(want["clips"])
    ]
    assert [clip.duration for clip in model.animations] == [c["duration"] for c in want["clips"]]
    triangles = instance.posed_triangles()
    assert triangles.shape == (want["triangles"], 3, 3)
    for pose in [want["rest"], *want.get("poses", [])] if want["rest"] else []:
        if "clip" in pose:
            instance.sample(pose["clip"], pose["time"])
            triangles = instance.posed_triangles()
        assert error(triangles, pose) <= want["tolerance"]
        assert_enclosed(instance, triangles)
