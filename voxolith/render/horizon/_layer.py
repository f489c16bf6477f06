"""The renderer's layer for far terrain. It does nothing until a horizon is asked for."""

from collections.abc import Callable
from pathlib import Path

from tecs.cameras import Eye
from tecs.panda.plugins import SHADOW_PASSES, Layer, Program, Ray, Stage, View, report_as

from ... import components
from ...horizon import FarTerrain, Horizon, Source, StoredSource, StreamedSource
from ...horizon import layout as at
from ...streaming import Streamer
from ...world import CHUNK, BrickWorld, Point
from .._chunks import Chunks
from ._layout import INDEX_STEP, RECENT
from ._looks import LOOK_TEXELS, Looks
from ._outlook import Outlook
from ._quad_buffers import QuadBuffers

PROGRAM = Program.of(
    Path(__file__).parent / "shaders" / "far_terrain.glsl",
    **at.FIELD_BITS,
    BESIDE_NEAR=at.BESIDE_NEAR,
    LOOK_TEXELS=LOOK_TEXELS,
    INDEX_STEP=INDEX_STEP,
    RECENT=RECENT,
)
_HAZE = 1.5  # the air's optical depth at the horizon
# Up to the limit, a cube is about three pixels wide at most, in a view of 60 degrees.
_DETAIL_PER_PIXEL = 128 / 360
_LEAST_DETAIL, _MOST_DETAIL = 24.0, 192.0


def _detail_for(view: View) -> float:
    return min(max(view.size[1] * _DETAIL_PER_PIXEL, _LEAST_DETAIL), _MOST_DETAIL)


def _places(view: View, streamer: Streamer | None) -> list[Point]:
    """Return the eye, and the middle of the focus's chunk if that is something else."""
    x, y, z = view.perspective.eye.tolist()
    places = [(x, y, z)]
    if streamer is not None and streamer.focus is not None and (place := streamer.place()):
        x, y, z = ((part + 0.5) * CHUNK for part in place[0])
        places.append((x, y, z))
    return places


class _Scenery:
    """One source's far terrain, and its nodes."""

    def __init__(self, stage: Stage, source: Source, distance: float) -> None:
        self.root = stage.root.attach_new_node("far terrain")
        self.root.hide(SHADOW_PASSES)
        stage.assign_program(self.root, PROGRAM)
        self.looks = Looks(stage.uploads, source.voxels.palette)
        self.root.set_shader_input("u_looks", self.looks.buffer.texture)
        self.quads = QuadBuffers(stage, self.root)
        self.terrain = FarTerrain(source, distance, self.quads)
        self.entity, self.radius, self.haze = 0, 0.0, 0.0
        self.is_hidden = False
        self.outlook = Outlook()

    def close(self) -> None:
        self.terrain.close()
        self.root.remove_node()


class HorizonLayer(Layer):
    """It must come after `chunks`, as it draws what they leave out in the same frame."""

    opaque = True

    def __init__(self, stage: Stage, chunks: Chunks, voxels: Callable[[], BrickWorld]) -> None:
        self._stage, self._chunks, self._voxels = stage, chunks, voxels
        self._resources = resources = stage.world.resources
        self._settings = resources[Horizon]
        self._marker = resources[components.VoxelsEntity]
        self._following: tuple[object, ...] = ()
        self._scenery: _Scenery | None = None
        self._settings.backlog = lambda: self._scenery is not None and self._scenery.terrain.busy
        resources[Eye].horizon = lambda: self._settings.distance or 0.0

    def sync(self, view: View, *, settle: bool) -> None:
        distance, radius = self._settings.distance, self._settings.radius
        if distance is None or radius is None:
            self.close()
            return
        streamer = self._resources.get(Streamer)
        scenery = self._scenery_for(streamer, distance)
        if radius != scenery.radius:
            scenery.radius = radius
            scenery.root.set_shader_input("u_near_radius", radius)
        places, near = _places(view, streamer), self._chunks.mesher.shown_keys()
        detail = self._settings.detail or _detail_for(view)
        try:
            if scenery.terrain.update(places, radius, detail, near, wait=settle):
                scenery.outlook.forget()
            sight = scenery.outlook.renew(view, self._stage.origin, distance, exactly=settle)
            if sight is not None:
                scenery.quads.draw(scenery.terrain.list_runs(sight))
        except BaseException:
            scenery.outlook.forget()
            raise
        self._sync_looks(scenery, distance)

    def _scenery_for(self, streamer: Streamer | None, distance: float) -> _Scenery:
        following = streamer, self._voxels(), distance
        if self._scenery is None or following != self._following:
            self.close()
            source = StoredSource(self._voxels()) if streamer is None else StreamedSource(streamer)
            self._following, self._scenery = following, _Scenery(self._stage, source, distance)
        return self._scenery

    def _sync_looks(self, scenery: _Scenery, distance: float) -> None:
        scenery.looks.follow()
        self.glows = scenery.looks.glows
        if (entity := self._chunks.entity) != scenery.entity:
            scenery.entity = entity
            report_as(scenery.root, entity)
        if (hidden := self._marker.is_hidden) != scenery.is_hidden:
            scenery.is_hidden = hidden
            (scenery.root.stash if hidden else scenery.root.unstash)()
        if (haze := self._settings.haze) != scenery.haze:
            scenery.haze, self._stage.has_haze = haze, bool(haze)
            self._stage.uniforms["fog_range"][2:] = (_HAZE * haze, 1 / distance) if haze else 0

    def programs(self) -> list[Program]:
        return [] if self._settings.distance is None else [PROGRAM]

    def extent(self) -> None:
        return None

    def cast(self, ray: Ray) -> None:
        return None

    def close(self) -> None:
        if self._scenery is not None:
            self._scenery.close()
            self._scenery, self._following, self.glows = None, (), False
            self._stage.uniforms["fog_range"][2:] = 0
            self._stage.has_haze = False
