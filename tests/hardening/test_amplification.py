"""Small files that name one large thing many times."""

import tracemalloc

import numpy as np
import pytest

from tecs import AssetError
from tecs.gfx import models
from tecs.gfx.models.gltf import _document
from tests.tecs.gfx.gltf_files import File, png


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(_document, "_BASE_BUDGET", 1 << 20)


def test_morph_weights_of_many_nodes_count_against_the_budget(tmp_path, small_budget):
    file = File()
    mesh = file.mesh(targets=[{}] * 1000)
    for _ in range(1000):
        file.node(mesh=mesh)
    with pytest.raises(AssetError, match="more memory"):
        models.load(file.save(tmp_path))


@pytest.mark.parametrize("streams", [("COLOR_0",), ("JOINTS_0", "WEIGHTS_0")])
def test_copies_of_shared_vertices_count_against_the_budget(tmp_path, small_budget, streams):
    file, count = File(), 5000
    points, fours = file.accessor(np.ones((count, 3))), file.accessor(np.ones((count, 4)), "uint8")
    attributes = {"POSITION": points} | dict.fromkeys(streams, fours if streams[1:] else points)
    primitives = [
        {"attributes": attributes, "mode": 0, "indices": file.accessor([i], "uint16")}
        for i in range(400)
    ]
    file.node(mesh=file.add("meshes", primitives=primitives))
    with pytest.raises(AssetError, match="more memory"):
        models.load(file.save(tmp_path))


def test_a_file_or_image_that_is_named_many_times_is_held_once(tmp_path):
    noise = png(np.random.default_rng(0).integers(256, size=(256, 256, 4)))
    (tmp_path / "noise.png").write_bytes(noise)
    file = File()
    for i in range(100):
        view = file.add("bufferViews", buffer=i + 1, byteLength=len(noise))
        texture = file.add("textures", source=file.add("images", bufferView=view))
        file.node(
            mesh=file.mesh(material=file.add("materials", emissiveTexture={"index": texture}))
        )
    outside = [{"uri": "noise.png", "byteLength": len(noise)}] * 100
    file.json["buffers"] = [{"byteLength": len(file.data)}, *outside]
    path = file.save(tmp_path)
    tracemalloc.start()
    try:
        model = models.load(path)
        assert tracemalloc.get_traced_memory()[1] < 40 * len(noise)
    finally:
        tracemalloc.stop()
    assert len({id(material.emission_map.image) for material in model.materials}) == 1
