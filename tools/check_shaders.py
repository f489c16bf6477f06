"""Holds the shaders to what any OpenGL 3.3 driver takes, since the tests meet only Mesa's.

    .venv/bin/python tools/check_shaders.py        needs glslang-tools and spirv-tools

It draws a scene of many materials. Each variant that this makes must pass Khronos's reference
compiler, fit the least limits that OpenGL allows, and pass on just what its fragments read.
"""

import logging
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

import voxolith as vx
from tecs.gfx import (
    Clouds,
    Moon,
    ParticleEmitter,
    PointLight3D,
    Renderable3D,
    Stars,
    code_of,
    models,
    shapes,
)
from tecs.panda import _compiling, _driver, _programs
from voxolith import doctor

LEAST = {limit.name: limit.needed for limit in _driver.LIMITS}
_SLOTS = {0x8B5A: 2, 0x8B5B: 3, 0x8B5C: 4}  # of four components, by the type of a matrix
_SAMPLER_TYPES = (*range(0x8B5D, 0x8B65), *range(0x8DC0, 0x8DC6), *range(0x8DC9, 0x8DD9))
_REFLECTED = re.compile(r"^(\S+): offset -?\d+, type (\w+), size (\d+)", re.M)
_INPUT = re.compile(r"%(\w+) = OpVariable \S+ Input")
_TO_SPIRV = ("-G", "--auto-map-locations", "--auto-map-bindings", "--glsl-version", "450")


def light_voxels(app: vx.App) -> None:
    app.voxels.enable_light()
    app.voxels.set(0, -2, 0, app.voxels.blocks.add("sea", liquid=vx.Liquid(), opacity=0.5))


def draw_materials(image: Path, *, lit: bool) -> None:
    maps = ("base_map", "normal_map", "metallic_roughness_map", "occlusion_map", "emission_map")
    every_map = dict.fromkeys(maps, image)
    glass = {"transmission": 1.0, "roughness": 0.0}
    looks = [{name: image} for name in maps]
    looks += [every_map | {"filter": "nearest"}, every_map | {"model": models.MATERIAL_UNLIT}]
    looks += [{"alpha_mode": "mask"}, {"alpha_mode": "mask", "base_map": image}]
    looks += [{"alpha_mode": "blend", "double_sided": True, "base_map": image}]
    looks += [glass, glass | {"transmission_map": image}, glass | {"thickness": 1.0}]
    looks += [every_map | glass | {"thickness": 1.0, "thickness_map": image}]
    if lit:  # those with the most textures, and one of each way of drawing
        looks = [looks[-1] | {"transmission_map": image}, every_map | {"alpha_mode": "blend"}]
        looks += [glass, {"model": models.MATERIAL_UNLIT}]
    with vx.App((32, 32), offscreen=True, quality="high") as app:
        for look in looks:
            app.world.spawn(shapes.sphere(), models.new_material(name="a", **look), Renderable3D)
        bent = "void vertex(inout Vertex v) { v.position.x += sin(TIME); }"
        swaying = models.new_shader_material(name="a", vertex=bent, reach=1)
        app.world.spawn(shapes.box(), swaying, Renderable3D)
        app.world.spawn(PointLight3D(occluded=lit))
        if lit:  # with all that takes a texture
            light_voxels(app)
            app.lighting.environment = models.load_environment("sky", [image] * 6)
            app.world.spawn(ParticleEmitter(burst=1))
            app.step()
        app.frame_all()
        app.capture()


def draw_blocks(image: Path, *, lit: bool) -> None:
    with vx.App((32, 32), offscreen=True, quality="high") as app:
        voxels, blocks = app.voxels, app.voxels.blocks
        voxels.set(0, 0, 0, blocks.add("cube", texture=image))
        voxels.set(1, 0, 0, blocks.add("plant", texture=image, shape="cross"))
        voxels.set(2, 0, 0, blocks.add("water", liquid=vx.Liquid(), opacity=0.5))
        voxels.set(3, 0, 0, voxels.palette.add(vx.Role("plain", "#fff", texture=image)))
        piece = vx.entity_from_region(voxels, vx.Box((0, 0, 0), (4, 1, 1)))
        app.world.spawn(vx.VoxelInstance(piece))
        app.world.spawn(vx.VoxelInstance(piece, ghost=True))
        vx.outline_block(app, (0, 0, 0))
        if lit:
            app.world.spawn(PointLight3D(occluded=True))
            light_voxels(app)
        app.frame_all()
        for _ in range(4):  # the last of them start from kept shadows
            app.capture()


def draw_sky() -> None:
    """Also from under water and from a streamed cave, which each have a pass; and far terrain."""
    for quality in ("low", "high"):
        with vx.App((32, 32), offscreen=True, quality=quality) as app:
            app.lighting.stars, app.lighting.moon, app.lighting.clouds = Stars(), Moon(), Clouds()
            app.stream(lambda box: np.ones(box.size, np.uint16), radius=16)
            app.capture()
            water = app.blocks.add("water", liquid=vx.Liquid(), opacity=0.5)
            app.voxels.fill(vx.Box((-40, -20, -40), (40, 20, 40)), water)
            app.voxels.enable_light()
            app.capture()
            app.streamer.close()
            app.horizon.enable(64, radius=1)
            app.frame((-400,) * 3, (400,) * 3)
            app.capture()
            app.voxels.disable_light()
            app.capture()


def variants(folder: Path) -> list[_compiling.Sources]:
    made = []

    def make_and_keep(sources: _compiling.Sources) -> object:
        made.append(sources)
        return _compiling.make_shader(sources)

    _programs.make_shader = make_and_keep
    Image.fromarray(np.full((2, 2, 4), 255, np.uint8)).save(folder / "map.png")
    for lit in (False, True):
        draw_materials(folder / "map.png", lit=lit)
        draw_blocks(folder / "map.png", lit=lit)
    draw_sky()
    doctor.report(lambda line: None)
    return made


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        raise ValueError(done.stdout + done.stderr)
    return done.stdout


def check_limits(file: Path, stage: str) -> None:
    """Count as the most wasteful driver would, with four components for every uniform."""
    said = run("glslangValidator", "-l", "-q", "--reflect-all-io-variables", file)
    uniforms, _, rest = said.partition("Uniform block reflection:")
    used = {f"{stage} uniform components": 0, f"{stage} textures": 0}
    for _, kind, size in _REFLECTED.findall(uniforms):
        if int(kind, 16) in _SAMPLER_TYPES:
            used[f"{stage} textures"] += 1
        else:
            used[f"{stage} uniform components"] += 4 * _SLOTS.get(int(kind, 16), 1) * int(size)
    if stage == "vertex":
        inputs, _, outputs = rest.partition("Pipeline output reflection:")
        used["vertex attributes"] = len(_REFLECTED.findall(inputs))
        used["vertex output components"] = 4 * len(_REFLECTED.findall(outputs))
    for name, count in used.items():
        if count > LEAST[name]:
            raise ValueError(f"it needs {count} {name}, and a driver may have only {LEAST[name]}")


def read_inputs(file: Path) -> set[str]:
    """Return the inputs of a fragment shader that are left when dead code has gone."""
    binary = file.with_suffix(".spv")
    run("glslangValidator", *_TO_SPIRV, "-o", binary, file)
    run("spirv-opt", "-O", "--remove-unused-interface-variables", "-O", "-o", binary, binary)
    return {name for name in _INPUT.findall(run("spirv-dis", binary)) if name.startswith("v_")}


def check(sources: _compiling.Sources, folder: Path) -> None:
    folder.mkdir()
    vertex, fragment = folder / "a.vert", folder / "a.frag"
    vertex.write_text(code_of(sources.vertex))
    fragment.write_text(code := code_of(sources.fragment))
    run("glslangValidator", "-l", vertex, fragment)
    check_limits(vertex, "vertex")
    check_limits(fragment, "fragment")
    passed = set(re.findall(r"\bout \w+ (v_\w+) *;", run("glslangValidator", "-E", vertex)))
    # Let it have every varying, to see which it would read.
    fragment.write_text(re.sub(r"#if .*(\n.*VARYING.*\n#else\n)", r"#if 1\1", code))
    read = read_inputs(fragment)
    if read - passed:
        raise ValueError(f"it reads {sorted(read - passed)}, which is not passed on")
    if passed - read and "OWN_SURFACE" not in sources.variant:
        raise ValueError(f"it passes on {sorted(passed - read)}, which is not read")


def main() -> int:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as pool:
        made = variants(Path(name))
        checks = [pool.submit(check, each, Path(name, str(i))) for i, each in enumerate(made)]
        faults = [(each, done.exception()) for each, done in zip(made, checks, strict=True)]
    faults = [(sources, fault) for sources, fault in faults if fault is not None]
    for sources, fault in faults:
        print(f"FAILED: {Path(sources.name).name} ({sources.variant}): {fault}")
    print(f"{len(made) - len(faults)} of {len(made)} shader variants are sound.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
