"""Roles: what a voxel value means."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RoleMaterial:
    """How a role looks beyond its colour. The default is matt and opaque."""

    metallic: float = 0.0
    roughness: float = 1.0
    emission: float = 0.0  # emitted light, as a multiple of the colour
    opacity: float = 1.0  # below one it is blended, and what lies behind it stays visible
    unlit: bool = False  # shows the colour as it is, with no light, shadow or occlusion


@dataclass(frozen=True)
class Role:
    """One kind of voxel. `color` is sRGB, three floats from 0 to 1."""

    id: str
    color: tuple[float, float, float]
    name: str = ""
    material: RoleMaterial | None = None
