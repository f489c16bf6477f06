"""The components of replication, and those of the engine's that it sends unasked."""

import numpy as np

from ... import gfx
from ...ecs import ChildOf, Disabled, EntityKey, Name, RelativeTransform3D, Transform3D, component


@component(name="tecs.Replicated")
class Replicated:
    """Has a server send this entity to the clients that are near it. A child needs its own."""


@component(name="tecs.Remote", transient=True)
class Remote:
    """Marks, on a client, an entity that is a copy of the server's."""


@component(name="tecs.PlaybackRates", transient=True)
class PlaybackRates:
    """Describes the part of an animation's state that travels as numbers. No entity has it."""

    speed: np.float64 = np.float64(1)
    blend: np.float64 = np.float64(0)


SMOOTHED = (Transform3D, RelativeTransform3D)
# The first three are in this order because what is sent of a transform depends on the hierarchy.
ENGINE_COMPONENTS = (
    ChildOf,
    RelativeTransform3D,
    Transform3D,
    Name,
    EntityKey,
    Disabled,
    gfx.Bounds3D,
    gfx.DrawOptions,
    gfx.HealthBar,
    gfx.JointAttachment,
    gfx.Label3D,
    gfx.LevelsOfDetail,
    gfx.Mesh,
    gfx.MeshInstances,
    gfx.MeshMaterial,
    gfx.MeshMorph,
    gfx.MeshSkin,
    gfx.ModelNode,
    gfx.MorphNormals,
    gfx.ParticleEmitter,
    gfx.PickTag,
    gfx.PointLight3D,
    gfx.Renderable3D,
    gfx.ShaderValue,
    gfx.SkinBinding,
    gfx.SpotLight3D,
    gfx.Tint,
    gfx.UvTransform,
    PlaybackRates,
)
ENGINE_SHARED = (gfx.Mesh, gfx.MeshMaterial, gfx.Image)
