"""A check for each drawing pass, against values that follow from the scene by hand."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tecs import Transform3D
from tecs.gfx import (
    QUALITIES,
    Label3D,
    MeshInstances,
    MeshSkin,
    ParticleEmitter,
    PointLight3D,
    Renderable3D,
    Tint,
    models,
    shapes,
)

from ..components import VoxelInstance
from ..formats import entity_from_region
from ..model import Role, RoleMaterial, RoleTexture
from ..world import Box
from ._sheet import DISTANCE, Sheet

Check = Callable[[Sheet], None]
RED, GREEN, BLUE, WHITE, BLACK = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 0, 0)
_MIDDLE, _OUTSIDE = (0.2, 0.2, 0), (4.5, 4.5, 0)


def _wall(sheet: Sheet, color: Any, front: int = 0, half: int = 3, **material: Any) -> Box:
    """Build a square of voxels whose face lies at z = `front`."""
    voxels = sheet.app.voxels
    box = Box((-half, -half, front - 1), (half, half, front))
    role = Role(f"wall {front}", color, material=RoleMaterial(**material))
    voxels.fill(box, voxels.palette.add(role))
    return box


def _card(sheet: Sheet, center: Any, side: float, *more: object, **material: Any) -> int:
    """Spawn a thin square that faces the camera."""
    look = models.new_material(name="voxolith.doctor", **material)
    place = Transform3D(center, scale=(side, side, 0.001))
    return sheet.app.world.spawn(shapes.box(), look, Renderable3D, place, *more)


def voxels_at_each_quality(sheet: Sheet) -> None:
    _wall(sheet, GREEN, unlit=True)
    for quality in QUALITIES:
        sheet.app.quality = quality
        sheet.draw()
        sheet.expect_color(_MIDDLE, GREEN)
        sheet.expect_color(_OUTSIDE, BLACK)


def voxel_textures(sheet: Sheet) -> None:
    voxels = sheet.app.voxels
    texture = RoleTexture(np.full((2, 2, 4), (0, 0, 255, 255), np.uint8))
    role = Role("textured", WHITE, material=RoleMaterial(unlit=True), texture=texture)
    voxels.fill(Box((-3, -3, -1), (3, 3, 0)), voxels.palette.add(role))
    sheet.draw()
    sheet.expect_color(_MIDDLE, BLUE)


def voxel_instances(sheet: Sheet) -> None:
    box = _wall(sheet, RED, unlit=True)
    entity = entity_from_region(sheet.app.voxels, box)
    sheet.app.voxels.fill(box, 0)
    sheet.app.world.spawn(VoxelInstance(entity), Transform3D((0, -3, 0)))
    sheet.draw()
    sheet.expect_color(_MIDDLE, RED)


def depth_and_ids(sheet: Sheet) -> None:
    _wall(sheet, GREEN, unlit=True)
    card = _card(sheet, (0, 0, 2), 2, model=models.MATERIAL_UNLIT)
    frame = sheet.draw()
    for point, entity in (((0, 0, 2), card), ((2.5, 2.5, 0), sheet.app.voxels_entity)):
        pixel = sheet.pixel(point)
        sheet.expect(f"the depth at {point}", frame.depth[pixel], DISTANCE - point[2], 0.01)
        sheet.expect(f"the id at {point}", frame.entity[pixel], entity)


def instancing(sheet: Sheet) -> None:
    copies = MeshInstances(3)
    copies.position[:] = [(-3, 0, 0), (0, 0, 0), (3, 0, 0)]
    look = models.new_material(name="voxolith.doctor", model=models.MATERIAL_UNLIT)
    sheet.app.world.spawn(shapes.box(), look, Renderable3D, Tint((*BLUE, 1)), copies)
    mover = _card(sheet, (0, 0, 0), 1, model=models.MATERIAL_UNLIT, base_color=RED)
    for height in (2, -2, 3):  # each frame sends the buffers anew
        sheet.app.world.set(mover, Transform3D((0, height, 0)))
        sheet.draw()
        sheet.expect_color((0, height, 0), RED)
    for x in (-3, 0, 3):
        sheet.expect_color((x, 0, 0), BLUE)


def skinning(sheet: Sheet) -> None:
    vertices = np.zeros((3, 12))
    vertices[:, :2] = [(-1, -1), (1, -1), (0, 1)]
    bound = {"joints": np.zeros((3, 4), int), "weights": np.tile((1, 0, 0, 0), (3, 1))}
    mesh, _ = models.new_mesh(name="voxolith.doctor", vertices=vertices, indices=(0, 1, 2), **bound)
    joint = np.eye(4)
    joint[0, 3] = 3
    look = models.new_material(name="voxolith.doctor", model=models.MATERIAL_UNLIT)
    sheet.app.world.spawn(mesh, look, Renderable3D, MeshSkin([joint]))
    sheet.draw()
    sheet.expect_color((3, 0, 0), WHITE)
    sheet.expect_color((0, 0, 0), BLACK)


def sun_and_shadows(sheet: Sheet) -> None:
    light = sheet.app.lighting
    light.sun_direction, light.sun_color, light.sun_intensity = (1, 0, 1), WHITE, 1
    _card(sheet, (0, 0, 0), 9, model=models.MATERIAL_LAMBERT)
    _card(sheet, (2, 0, 2), 2, model=models.MATERIAL_LAMBERT)
    sheet.draw()
    sheet.expect_color((-3, 3, 0), [0.5**0.5] * 3)
    sheet.expect_color((0, 0, 0), BLACK)


def point_lights(sheet: Sheet) -> None:
    _card(sheet, (0, 0, 0), 9, model=models.MATERIAL_LAMBERT)
    sheet.app.world.spawn(PointLight3D(RED, intensity=8, range=1000), Transform3D((0, 0, 4)))
    sheet.draw()
    sheet.expect_color((0, 0, 0), (8 / 4**2, 0, 0))


def blending(sheet: Sheet) -> None:
    """A card behind the world's glass needs the pass that draws the depth of that glass."""
    _wall(sheet, RED, front=2, half=2, unlit=True, opacity=0.5)
    blended = {"model": models.MATERIAL_UNLIT, "alpha_mode": "blend"}
    _card(sheet, (0, 0, 0), 8, base_color=(*GREEN, 0.5), **blended)
    sheet.draw()
    sheet.expect_color(_MIDDLE, (0.5, 0.25, 0))
    sheet.expect_color((3.5, 0, 0), (0, 0.5, 0))


def antialiasing(sheet: Sheet) -> None:
    card = _card(sheet, (0, 0, 0), 5, model=models.MATERIAL_UNLIT)
    sheet.app.world.set(card, Transform3D((0, 0, 0), (0, 0, 0.28, 0.96), (5, 5, 0.001)))
    green = sheet.draw().color[..., 1]
    if not ((green > 60) & (green < 240)).any():
        sheet.faults.append("a slanted edge has no pixel that is partly covered")


def bloom(sheet: Sheet) -> None:
    _wall(sheet, WHITE, half=1, emission=8)
    beside = (1.6, 0, 0)
    sheet.draw()
    sheet.expect_color(beside, BLACK)
    sheet.app.lighting.bloom = 1
    if sheet.draw().color[sheet.pixel(beside)].min() < 30:
        sheet.faults.append("a bright lamp has no glow around it")


def sky_and_exposure(sheet: Sheet) -> None:
    light = sheet.app.lighting
    light.sky_color = light.horizon_color = (0.1, 0.2, 0.3)
    light.exposure = 2
    sheet.draw()
    sheet.expect_color((0, 3, 0), (0.2, 0.4, 0.6))


def glass(sheet: Sheet) -> None:
    """Thin glass is blended by two sources, and thick glass reads a picture of what is behind."""
    _wall(sheet, WHITE, unlit=True)
    clear = {"transmission": 1.0, "roughness": 0.0}
    _card(sheet, (-1.5, 0, 1), 2, base_color=RED, **clear)
    _card(sheet, (1.5, 0, 1), 2, base_color=BLUE, thickness=0.1, **clear)
    sheet.draw()
    passed = 1 - 0.04  # the rest is reflected, at an index of 1.5
    sheet.expect_color((-1.5, 0, 1), (passed, 0, 0))
    sheet.expect_color((1.5, 0, 1), (0, 0, passed))


def shader_materials(sheet: Sheet) -> None:
    look = models.new_shader_material(
        name="voxolith.doctor",
        vertex="void vertex(inout Vertex v) { v.position.x += 3.0; }",
        surface="void surface(inout Surface s) { s.emission = vec3(0.0, 1.0, 0.0); }",
        reach=3,
    )
    sheet.app.world.spawn(shapes.box(), look, Renderable3D)
    sheet.draw()
    sheet.expect_color((3, 0, 0), GREEN)
    sheet.expect_color((0, 0, 0), BLACK)


def particles_and_labels(sheet: Sheet) -> None:
    cube = ParticleEmitter(burst=1, speed=0, shape="cube", size=2, color="#0000ff", lit=False)
    sheet.app.world.spawn(cube, Transform3D((0, -3, 0)))
    sheet.app.world.spawn(Label3D("HHH"), Transform3D((0, 0, 7)))
    sheet.app.step()
    frame = sheet.draw()
    sheet.expect_color((0, -3, 0), BLUE)
    if frame.color[..., 0].max() < 128:
        sheet.faults.append("the label does not show")


def menus(sheet: Sheet) -> None:
    from tecs import ui

    sheet.app.ui.show(ui.Image(np.full((32, 32, 4), (0, 255, 0, 255), np.uint8)))
    sheet.draw()
    sheet.expect_color((0, 0, 0), GREEN)


def overlay(sheet: Sheet) -> None:
    sheet.app.hud.image("patch", np.full((32, 32, 4), (255, 0, 0, 255), np.uint8), anchor="center")
    sheet.draw()
    sheet.expect_color((0, 0, 0), RED)


CHECKS: tuple[Check, ...] = (
    voxels_at_each_quality,
    voxel_textures,
    voxel_instances,
    depth_and_ids,
    instancing,
    skinning,
    sun_and_shadows,
    point_lights,
    blending,
    antialiasing,
    bloom,
    sky_and_exposure,
    glass,
    shader_materials,
    particles_and_labels,
    menus,
    overlay,
)
