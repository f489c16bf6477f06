"""The linear, floating-point buffer that the scene is drawn into, and its way to the screen."""

from typing import Any

from panda3d import core as p3d

from ._buffers import close_target, geom_node, render_target, vertexless_geom
from ._programs import SHADERS, Program
from ._uniforms import Uniforms

_BLOOM_LEVELS = 5


def full_screen(region: Any, uniforms: Uniforms) -> Any:
    """Return a triangle that covers a display region."""
    root = p3d.NodePath("screen")
    region.camera = root.attach_new_node(p3d.Camera("screen", p3d.OrthographicLens()))
    triangle = geom_node(root, vertexless_geom(3))
    triangle.set_depth_test(False)
    triangle.set_depth_write(False)
    triangle.set_shader_input("u_frame", uniforms.input)
    return triangle


class Post:
    """`region` is where the scene is drawn. Bloom's buffers are made when it is first needed."""

    def __init__(self, window: Any, uniforms: Uniforms, camera: Any, samples: int) -> None:
        self._window, self._uniforms = window, uniforms
        self._size = (window.get_x_size(), window.get_y_size())
        self._scene, self._image = render_target(
            window, "scene", self._size, -30, color_bits=16, depth_bits=24, samples=samples
        )
        self._scene.set_clear_depth_active(True)
        self.region = self._linear = self._scene.make_display_region()
        self._direct = window.make_display_region()
        self._tone_mapping = window.make_display_region()
        self._linear.camera = self._direct.camera = camera
        self._direct.set_clear_depth_active(True)
        self._direct.active = False
        uniforms["tonemap"][3] = 0
        self._screen = full_screen(self._tone_mapping, uniforms)
        self._screen.set_shader_input("u_image", self._image)
        self._steps: list[tuple[Any, int]] = []  # each buffer, and how often its size is halved
        self._blooms: bool | None = None
        self.set_bloom(False)

    def resize(self, size: tuple[int, int]) -> None:
        if size != self._size:
            self._size = size
            for target, level in [(self._scene, 0), *self._steps]:
                target.set_size(*self._halved(level))

    def set_direct(self, on: bool) -> None:
        """Draw straight to the window, which saves a pass but cannot blend in linear light."""
        if on != (self.region is self._direct):
            self.region = self._direct if on else self._linear
            self._direct.active = self._uniforms["tonemap"][3] = on
            self._scene.active = self._tone_mapping.active = not on

    def set_bloom(self, on: bool) -> None:
        if on == self._blooms:
            return
        self._blooms = on
        if on and not self._steps:
            self._build_bloom()
        for target, _ in self._steps:
            target.active = on
        self._screen.set_shader(Program.of(SHADERS / "tonemap.glsl", BLOOM=on).shader())

    def _halved(self, level: int) -> tuple[int, int]:
        return max(self._size[0] >> level, 1), max(self._size[1] >> level, 1)

    def _build_bloom(self) -> None:
        """Halve the emitted light again and again, then add the levels back up, blurring each."""

        def step(level: int, stage: str, **images: Any) -> Any:
            sort = -29 + len(self._steps)
            target, image = render_target(
                self._window, "bloom", self._halved(level), sort, color_bits=16
            )
            triangle = full_screen(target.make_display_region(), self._uniforms)
            triangle.set_shader(Program.of(SHADERS / "bloom.glsl", **{stage: True}).shader())
            triangle.set_shader_inputs(**images)
            self._steps.append((target, level))
            return image

        halves = [step(1, "EXTRACT", u_image=self._image)]
        for level in range(2, _BLOOM_LEVELS + 1):
            halves.append(step(level, "SHRINK", u_image=halves[-1]))
        glow = halves[-1]
        for level in range(_BLOOM_LEVELS - 1, 1, -1):
            glow = step(level, "GROW", u_image=glow, u_finer=halves[level - 1])
        self._screen.set_shader_input("u_glow", glow)

    def close(self) -> None:
        for target, _ in [(self._scene, 0), *self._steps]:
            close_target(target)
        for region in (self._direct, self._tone_mapping):
            self._window.remove_display_region(region)
