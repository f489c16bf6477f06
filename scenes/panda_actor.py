"""A Panda3D `Actor`, loaded by panda3d-gltf, stands in the world through a `SceneNode`."""

from pathlib import Path

import gltf
from direct.actor.Actor import Actor
from panda3d.core import Filename, NodePath

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import Camera3D
from tecs.panda import SceneNode

KNIGHT = Path(__file__).parent.parent / "assets" / "knight.glb"


def build(app: vx.App) -> None:
    app.voxels.fill(vx.Box((-6, -1, -6), (6, 0, 6)), app.voxels.palette.add("#6a9f4b"))
    actor = Actor(NodePath(gltf.load_model(Filename.from_os_specific(str(KNIGHT)))))
    actor.loop("Walk")
    app.world.spawn(SceneNode(actor))
    app.world.set(app.camera, Transform3D.looking_at((11, 9, 16), (0, 4, 0)), Camera3D(fov=0.6))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
