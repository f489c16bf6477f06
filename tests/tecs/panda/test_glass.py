"""Transmission and specular-glossiness, from glTF's records to the pixel."""

import math

import numpy as np
import pytest

from tecs import Transform3D
from tecs.gfx import Fog, ModelNode, Renderable3D, models
from tests.drawing import assert_shows, look, spawn_box, square, sun_only, unlit
from tests.tecs.gfx.gltf_files import File, data_uri, png

pytestmark = pytest.mark.voxolith(size=(65, 65), quality="low")
CORNERS = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, -1, 0), (1, 1, 0), (-1, 1, 0)])
CLEAR = {"metallicFactor": 0, "roughnessFactor": 0}


def pane(folder, texel=None, pbr=CLEAR, **extensions):
    """A square that faces +Z, whose file requires these `KHR_materials_` extensions."""
    file = File()
    named = {f"KHR_materials_{name}": record for name, record in extensions.items()}
    file.json["extensionsRequired"] = file.json["extensionsUsed"] = list(named)
    if texel is not None:
        file.add("textures", source=file.add("images", uri=data_uri(png([[texel]]))))
    material = file.add("materials", pbrMetallicRoughness=pbr, extensions=named)
    file.node(mesh=file.mesh(CORNERS, material=material))
    return ModelNode(models.load(file.save(folder)))


def glass(app, z=0, scale=1, **options):
    material = models.new_material(name="glass", **{"transmission": 1, "roughness": 0} | options)
    return app.world.spawn(
        square(), material, Renderable3D, Transform3D((0, 0, z), scale=[scale] * 3)
    )


@pytest.fixture
def app(voxolith_app):
    """No light falls on anything, and the camera looks down -Z."""
    sun_only(voxolith_app, color=(0, 0, 0))
    look(voxolith_app, (0, 0, 3))
    return voxolith_app


def wall(app, *color):
    return spawn_box(app, (0, 0, -3), unlit(*color), scale=(40, 40, 1))


def middle(app):
    return app.capture().color[32, 32]


def test_specular_glossiness(app, tmp_path):
    sun_only(app)
    record = {"diffuseFactor": [0.5, 0.25, 0, 1], "specularFactor": [0.2, 0.4, 0.1]}
    record |= {"glossinessFactor": 0.5, "specularGlossinessTexture": {"index": 0}}
    app.world.spawn(pane(tmp_path, (255, 188, 255, 102), pbrSpecularGlossiness=record))
    specular = np.array([0.2, 0.4 * 0.503, 0.1])  # 188 in sRGB
    lobe = 1 / (4 * (1 - 0.5 * 0.4) ** 4)  # GGX, head on
    assert_shows(middle(app), np.array([0.5, 0.25, 0]) * (1 - specular.max()) + specular * lobe)


@pytest.mark.parametrize("roughness", [0, 0.3])
def test_glass_tints_what_is_behind_it(app, tmp_path, roughness):
    wall(app, 0.5, 0.5, 0.25)
    pbr = {"baseColorFactor": [1, 0.5, 1, 1], "metallicFactor": 0, "roughnessFactor": roughness}
    clear = {"transmissionFactor": 0.5, "transmissionTexture": {"index": 0}}
    entity = app.world.spawn(pane(tmp_path, (204, 0, 0), pbr, transmission=clear, ior={"ior": 2}))
    frame = app.capture()
    assert_shows(frame.color[32, 32], np.array([0.5, 0.25, 0.25]) * 0.4 * (1 - 1 / 9))
    assert frame.entity[32, 32] == entity and frame.depth[32, 32] == pytest.approx(3)


def test_a_volume_absorbs_along_its_scaled_thickness(app, tmp_path):
    wall(app, 1, 1, 1)
    volume = {"thicknessFactor": 1, "thicknessTexture": {"index": 0}}
    volume |= {"attenuationColor": [0.5, 0.8, 1], "attenuationDistance": 0.4}
    model = pane(tmp_path, (0, 102, 0), transmission={"transmissionFactor": 1}, volume=volume)
    app.world.spawn(model, Transform3D(scale=(2, 2, 2)))
    assert_shows(middle(app), np.array([0.25, 0.64, 1]) * 0.96)


def test_a_volume_bends_light_by_snells_law(app):
    stripes = "void surface(inout Surface s) { s.color.rgb = vec3(0.5 + 0.2 * s.position.x); }"
    ramp = models.new_shader_material(name="ramp", surface=stripes, model=models.MATERIAL_UNLIT)
    spawn_box(app, (0, 0, -2.5), ramp, scale=(40, 40, 1))
    glass(app, thickness=2, model=models.MATERIAL_LAMBERT)
    look(app, (-3, 0, 4))
    sine = 0.6 / 1.5
    assert_shows(middle(app), 0.5 + 0.2 * 2 * math.tan(math.asin(sine)))


def test_roughness_blurs_as_far_as_the_glass_bends(app):
    wall(app, 0, 0, 0)
    spawn_box(app, (-10, 0, -2), unlit(1, 1, 1), scale=(20, 40, 0.1))
    seen = []
    for options in ({}, {"roughness": 0.6}, {"roughness": 0.6, "ior": 1}):
        entity = glass(app, **options)
        seen.append(app.capture().color[32, [29, 35], 0].tolist())
        app.world.despawn(entity)
    assert seen[0] == [250, 0] and seen[2] == [255, 0]
    assert 240 > seen[1][0] > seen[1][1] > 60


def test_clear_panes_show_each_other_and_blended_things(app):
    wall(app, 1, 1, 1)
    spawn_box(app, (0, 0, -1.8), unlit(0, 0, 0, 0.5, alpha_mode="blend"))
    glass(app, z=1, base_color=(0.5, 1, 1))
    glass(app, z=0, base_color=(1, 0.25, 1))
    assert_shows(middle(app), np.array([0.5, 0.25, 1]) * 0.5 * 0.96**2)
    glass(app, z=2, thickness=0.1)
    assert_shows(middle(app), np.array([0.5, 0.25, 1]) * 0.5 * 0.96**3)


@pytest.mark.parametrize("thickness", [0, 0.1])
def test_coverage_and_fog(app, thickness):
    wall(app, 1, 1, 0)
    glass(app, base_color=(0, 1, 1, 0.5), alpha_mode="blend", thickness=thickness)
    assert_shows(middle(app), (0.5, 0.98, 0))
    app.lighting.fog = Fog(0, 11, (0, 0, 1))
    before, between = 3 / 11, 2.5 / 11  # the shares of fog on each side of the glass
    assert_shows(middle(app), (0.25, 0.49, before + 0.98 * between))


@pytest.mark.voxolith(quality="medium")
@pytest.mark.parametrize("thickness", [0, 0.1])
def test_the_sun_shines_through_clear_glass_alone(app, thickness):
    camera = look(app, (0, 0, 6))
    sun_only(app, (0, 0.6, 0.8))
    plaster = models.new_material(name="plaster", model=models.MATERIAL_LAMBERT)
    spawn_box(app, (0, 0, -4.5), plaster, scale=(20, 20, 1))
    for transmission, light in ((1, 0.8), (0.2, 0)):
        entity = glass(app, transmission=transmission, thickness=thickness)
        assert_shows(app.capture().color[camera.at((0, -3, -4))], light)
        app.world.despawn(entity)


def test_the_backdrop_is_drawn_only_while_it_is_needed(app):
    def passes():
        app.step()
        return [w.name for w in app.base.graphics_engine.windows if w.active].count("backdrop")

    glass(app)
    assert passes() == 0
    glass(app, thickness=1)
    assert passes() == 1
    look(app, (0, 0, 9), (0, 0, 20))
    assert passes() == 0


def test_an_ior_without_glass_is_reported_as_left_out(tmp_path, caplog):
    assert pane(tmp_path, ior={"ior": 1.2}).model.materials[0].ior == 1.5
    assert "KHR_materials_ior" in caplog.text


@pytest.mark.parametrize(
    "option",
    [
        {"transmission": 2},
        {"ior": 0.5},
        {"thickness": -1},
        {"attenuation_distance": 0},
        {"attenuation_color": (2, 0, 0)},
        {"filter": "cubic"},
    ],
)
def test_a_bad_option_is_refused(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        models.new_material(name="refused", **option)
