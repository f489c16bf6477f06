"""Buffer textures that NumPy fills, and render targets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ..support import GraphicsError

_FORMATS = {
    ("f", 4): (p3d.Texture.T_float, p3d.Texture.F_rgba32),
    ("i", 1): (p3d.Texture.T_int, p3d.Texture.F_r32i),
    ("i", 2): (p3d.Texture.T_int, p3d.Texture.F_rg32i),
    ("i", 4): (p3d.Texture.T_int, p3d.Texture.F_rgba32i),
}
_DYNAMIC = p3d.GeomEnums.UH_dynamic
_CLOCK = p3d.ClockObject.get_global_clock()


class Uploads:
    """Counts the bytes that are handed to Panda3D for the GPU."""

    def __init__(self) -> None:
        self.total = 0
        self.most_texels = 2**31 - 1  # in one buffer; the renderer puts the driver's limit here


class Buffer:
    """A buffer texture of 32-bit texels. `array` is its memory; `upload` sends all of it.

    Make one that changes every frame `rotating`. Each frame's upload then goes to fresh storage,
    and never waits for the GPU to finish with the last. Its `textureSize` may be one too many.
    Raises `GraphicsError` when it outgrows the driver's limit.
    """

    def __init__(
        self,
        uploads: Uploads,
        dtype: type,
        channels: int,
        texels: int = 1,
        *,
        rotating: bool = False,
    ) -> None:
        self.texture = p3d.Texture("buffer")
        self._uploads, self._dtype, self._channels = uploads, np.dtype(dtype), channels
        self._spare = 1 if rotating else 0  # texels
        self._frame = -1
        self.resize(texels)

    @classmethod
    def holding(cls, uploads: Uploads, texels: NDArray[Any]) -> "Buffer":
        """Return a buffer of these (n, channels) texels, uploaded."""
        return cls(uploads, texels.dtype.type, texels.shape[1], len(texels)).fill(texels)

    def resize(self, texels: int) -> None:
        """Replace `array` with zeros."""
        texels = max(texels, 1)
        if texels + self._spare > self._uploads.most_texels:
            raise GraphicsError(
                f"The scene needs a buffer of {texels:,} texels, and this graphics driver's hold "
                f"{self._uploads.most_texels:,}. Draw fewer copies, or smaller models."
            )
        kind, layout = _FORMATS[self._dtype.kind, self._channels]
        self.texture.setup_buffer_texture(texels + self._spare, kind, layout, _DYNAMIC)
        memory = np.frombuffer(memoryview(self.texture.modify_ram_image()), self._dtype)
        self.array: NDArray[Any] = memory.reshape(-1, self._channels)[:texels]

    def fit(self, texels: int) -> None:
        """Make room for `texels`, with a little to spare. The contents may be lost."""
        if not texels <= len(self.array) <= texels * 2 + 64:
            room = self._uploads.most_texels - self._spare
            self.resize(max(texels, min(texels + texels // 8, room)))

    def upload(self) -> None:
        image = self.texture.modify_ram_image()
        self._uploads.total += self.array.nbytes
        if self._spare and (frame := _CLOCK.frame_count) != self._frame:
            self._frame = frame
            self._rotate(image)

    def _rotate(self, image: Any) -> None:
        """Add or drop the spare texel. The memory stays where it is.

        Panda3D overwrites a buffer of the same size in place. One of another size it specifies
        anew, and the driver then rotates the storage behind the same texture. So no node changes.
        """
        texels, size, texel = len(self.array), self.array.nbytes, 4 * self._channels
        if len(image) > size:
            image.set_subdata(size, texel, b"")
            self.texture.x_size = texels
        else:
            image.set_subdata(size, 0, bytes(texel))
            self.texture.x_size = texels + 1
        self.texture.set_ram_image(image)

    def fill(self, texels: NDArray[Any]) -> "Buffer":
        """Upload exactly these texels."""
        if max(len(texels), 1) != len(self.array):
            self.resize(len(texels))
        self.array[: len(texels)] = texels
        self.upload()
        return self


def render_target(
    window: Any,
    name: str,
    size: tuple[int, int],
    sort: int,
    *,
    color_bits: int = 0,
    depth_bits: int = 0,
    samples: int = 0,
) -> tuple[Any, Any]:
    """Return a buffer and its texture: float RGBA, or depth if it has no colour."""
    if max(size) > (limit := window.get_gsg().max_texture_dimension):
        raise GraphicsError(
            f"The {name} buffer needs {size} pixels, and this graphics driver's have at most "
            f"{limit} a side. Choose a lower quality, or a smaller window."
        )
    wanted = p3d.FrameBufferProperties()
    wanted.rgb_color = wanted.float_color = color_bits > 0
    wanted.set_rgba_bits(color_bits, color_bits, color_bits, color_bits)
    wanted.depth_bits, wanted.multisamples = depth_bits, samples
    flags = p3d.GraphicsPipe.BF_refuse_window | p3d.GraphicsPipe.BF_resizeable
    if samples:  # a driver may offer fewer, or none
        flags |= p3d.GraphicsPipe.BF_fb_props_optional
    properties = p3d.WindowProperties.size(*size)
    target = window.engine.make_output(
        window.pipe, name, sort, wanted, properties, flags, window.get_gsg(), window.get_host()
    )
    if target is None:
        raise GraphicsError(f"The graphics driver cannot make the {name} buffer of {size} pixels")
    texture = p3d.Texture(name)
    texture.wrap_u = texture.wrap_v = p3d.SamplerState.WM_clamp
    texture.minfilter = texture.magfilter = p3d.SamplerState.FT_linear
    plane = p3d.GraphicsOutput.RTP_color if color_bits else p3d.GraphicsOutput.RTP_depth
    target.add_render_texture(texture, p3d.GraphicsOutput.RTM_bind_or_copy, plane)
    target.disable_clears()
    return target, texture


def close_target(target: Any) -> None:
    """Remove a buffer, and free its textures now and not when Python collects their holders."""
    for i in range(target.count_textures()):
        target.get_texture(i).release_all()
    target.engine.remove_window(target)


def vertexless_geom(vertices: int, bounds: Any = None) -> Any:
    """Return triangles with no vertex data, for a shader that works from `gl_VertexID`.

    Panda3D culls them by `bounds`, or never.
    """
    static = p3d.GeomEnums.UH_static
    geom = p3d.Geom(p3d.GeomVertexData("", p3d.GeomVertexFormat.get_empty(), static))
    triangles = p3d.GeomTriangles(static)
    triangles.set_nonindexed_vertices(0, vertices)
    geom.add_primitive(triangles)
    geom.set_bounds(bounds or p3d.OmniBoundingVolume())
    return geom


def geom_node(parent: Any, geom: Any) -> Any:
    node = p3d.GeomNode("")
    node.add_geom(geom)
    node.set_bounds(geom.get_bounds())
    node.set_final(True)
    return parent.attach_new_node(node)
