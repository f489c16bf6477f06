"""Builds a skinned low-polygon character from tubes, coloured by a texture of gradient swatches."""

from collections.abc import Sequence

import numpy as np

from tecs.gfx import Mesh, MeshMaterial
from tecs.gfx._material import Image, TextureMap
from tecs.support import quaternion
from voxolith.formats.glb import GlbWriter
from voxolith.model import parse_color

from .skeleton import JOINTS, clips

MORPHS = ("Blink", "Smile")
SWATCH_WIDTH, SWATCH_HEIGHT, SWATCHES = 16, 32, 16

Point = Sequence[float]


class Figure:
    """`swatches` maps a name to "top-colour bottom-colour". Those in `metals` shine."""

    def __init__(self, swatches: dict[str, str], joints: Sequence[str], metals: Sequence[str]):
        self.swatches, self.joints, self.metals = swatches, list(joints), metals
        self.parts: list[dict[str, np.ndarray]] = []

    def tube(
        self,
        swatch: str,
        rings: Sequence[Sequence],
        *,
        sides: int = 10,
        square: float = 0.8,
        turn: Point = (0, 0, 0),
        at: Point = (0, 0, 0),
        smooth: bool = True,
    ) -> dict[str, np.ndarray]:
        """Add a closed tube through rings (y, x, z, x radius, z radius, joints), lowest first.

        A ring is shared equally by its joints, which spaces separate. `square` below one makes
        it boxier. The tube is turned by the rotation vector `turn`, then moved to `at`.
        """
        first, last = rings[0], rings[-1]
        caps = [(*ring[:3], 0, 0, ring[5]) for ring in (first, last)]
        rows = [caps[0], first, *rings, last, caps[1]]  # doubled, to keep the caps' edges sharp
        y, x, z, wide, deep = np.array([row[:5] for row in rows], float).T[..., None]
        angle = (np.arange(sides) + 0.5) * 2 * np.pi / sides
        sin, cos = (
            np.sign(c) * np.abs(c.round(9)) ** square for c in (np.sin(angle), np.cos(angle))
        )
        points = np.stack(np.broadcast_arrays(x + wide * sin, y, z + deep * cos), -1).reshape(-1, 3)
        if any(turn):
            rotation = quaternion.from_axis_angle(turn, np.linalg.norm(turn))
            points = points @ quaternion.to_matrix(rotation).T
        points += at
        grid = np.arange(len(points)).reshape(-1, sides)
        beside = np.roll(grid, -1, axis=1)
        quads = np.stack([grid[:-1], beside[:-1], beside[1:], grid[1:]], -1).reshape(-1, 4)
        corners = points[quads]
        faces = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
        real = np.linalg.norm(faces, axis=1) > 1e-9
        quads, faces = quads[real], faces[real]
        source = np.unique(quads) if smooth else quads.ravel()
        quads = np.searchsorted(source, quads) if smooth else np.arange(quads.size).reshape(-1, 4)
        normals = np.zeros((len(source), 3))
        np.add.at(normals, quads, (faces / np.linalg.norm(faces, axis=1, keepdims=True))[:, None])
        points = points[source]
        triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        edges = points[triangles[:, 1:]] - points[triangles[:, :1]]
        triangles = triangles[np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1) > 1e-9]
        joints, weights = np.zeros((2, len(rows), 4))
        for index, row in enumerate(rows):
            names = row[5].split()
            joints[index, : len(names)] = [self.joints.index(name) for name in names]
            weights[index, : len(names)] = 1 / len(names)
        u = (list(self.swatches).index(swatch) + 0.5) / SWATCHES
        v = 0.05 + 0.9 * (points[:, 1].max() - points[:, 1]) / np.ptp(points[:, 1])
        part = {
            "positions": points,
            "normals": normals / np.linalg.norm(normals, axis=1, keepdims=True),
            "uv0": np.stack([np.full_like(v, u), v], axis=1),
            "joints": joints[source // sides],
            "weights": weights[source // sides],
            "indices": triangles + sum(len(earlier["positions"]) for earlier in self.parts),
        } | {morph: np.zeros_like(points) for morph in MORPHS}
        self.parts.append(part)
        return part

    def rigid(self, swatch: str, joint: str, rings: Sequence[Sequence], **options) -> dict:
        """Add a tube that follows one joint. Its rings name no joints."""
        return self.tube(swatch, [(*ring, joint) for ring in rings], **options)

    def blob(self, swatch: str, joint: str, at: Point, radii: Point, **options) -> dict:
        """Add a rounded lump."""
        x, y, z = radii
        profile = ((-1, 0.45), (-0.5, 0.95), (0.5, 0.95), (1, 0.45))
        rings = [(y * up, 0, 0, x * out, z * out) for up, out in profile]
        return self.rigid(swatch, joint, rings, at=at, **{"sides": 8} | options)

    def block(self, swatch: str, joint: str, at: Point, radii: Point, **options) -> dict:
        """Add a box with sharp edges."""
        x, y, z = radii
        rings = [(-y, 0, 0, x, z), (y, 0, 0, x, z)]
        return self.rigid(swatch, joint, rings, at=at, sides=4, square=0, smooth=False, **options)

    def to_glb(self, name: str) -> bytes:
        writer = GlbWriter()
        nodes: dict[str, int] = {}
        root = writer.add_node("Armature")  # panda3d-gltf needs the mesh and joints under one node
        for joint in self.joints:
            parent, position = JOINTS[joint]
            offset = np.subtract(position, JOINTS[parent][1] if parent else 0).round(6)
            nodes[joint] = writer.add_node(
                joint, parent=nodes.get(parent, root), translation=offset
            )
        places = np.array([JOINTS[joint][1] for joint in self.joints])
        binds = quaternion.affine(-places, (0, 0, 0, 1), (1, 1, 1))
        skin = writer.add_skin(list(nodes.values()), binds, name="Skeleton")
        mesh = writer.add_mesh("Body", [(self._mesh(), self._material(name))], morph_names=MORPHS)
        body = writer.add_node("Body", parent=root, mesh=mesh, skin=skin)
        for clip, tracks in clips(nodes, body).items():
            writer.add_clip(clip, tracks)
        return writer.to_bytes()

    def _mesh(self) -> Mesh:
        types = {"indices": np.uint32, "joints": np.uint16}
        streams = {
            key: np.concatenate([part[key] for part in self.parts]).astype(types.get(key, "f4"))
            for key in self.parts[0]
        }
        streams["indices"] = streams["indices"].ravel()
        streams["morph_targets"] = np.stack([streams.pop(morph) for morph in MORPHS])
        return Mesh("Body", **streams)

    def _material(self, name: str) -> MeshMaterial:
        color = np.full((SWATCH_HEIGHT, SWATCHES, 4), 255, np.uint8)
        finish = color.copy()
        down = np.arange(SWATCH_HEIGHT)[:, None]
        for index, (swatch, ends) in enumerate(self.swatches.items()):
            top, bottom = (np.rint(np.multiply(parse_color(end), 255)) for end in ends.split())
            color[:, index, :3] = top + (bottom - top) * down // (SWATCH_HEIGHT - 1)
            finish[:, index, 1:3] = (100, 150) if swatch in self.metals else (215, 0)
        base, metal = (
            TextureMap(Image(pixels.repeat(SWATCH_WIDTH, axis=1)), wrap_u="clamp", wrap_v="clamp")
            for pixels in (color, finish)
        )
        return MeshMaterial(name, metallic=1, base_map=base, metallic_roughness_map=metal)
