"""Five heroes blend from standing to running, swing a sword on a layer, and watch the camera."""

from pathlib import Path

import numpy as np

import voxolith as vx
from tecs import RelativeTransform3D, Transform3D
from tecs.gfx import Camera3D, ClipEnded, Crowd, JointAttachment, ModelNode, models

ASSETS = Path(__file__).parent.parent / "assets"
GAIT = {"Idle": 0, "Walk": 3.6, "Run": 11.2}  # the speed that each clip was made for
GRIP = RelativeTransform3D((-0.04, -0.29, -0.7), (0.5,) * 4, (0.2,) * 3)
EYE = (0, 10, 44)


def build(app: vx.App) -> None:
    world = app.world
    app.voxels.fill(vx.Box((-24, -1, -6), (24, 0, 6)), app.voxels.palette.add("#6a9f4b"))
    hero = models.load(ASSETS / "hero.glb").with_clips(models.load(ASSETS / "chop.glb"))
    places = Transform3D(np.arange(-2, 3)[:, None] * (9, 0, 0) - (1, 0, 0), (0, 0.5, 0, 0.866))
    crowd = Crowd(world, world.batch_spawn(5, ModelNode(hero, GAIT), places))
    sword = vx.VoxelInstance(vx.entity_from_vox(ASSETS / "sword.vox"))
    for entity in crowd.entities:
        world.spawn(sword, JointAttachment(entity, "Hand.R"), GRIP)

    def swing(who: Crowd) -> None:
        who.play("Chop", layer="arms", loop=False, fade=0.1)

    crowd.set_blend(np.linspace(0, 11.2, 5))
    crowd.look_at("Head", EYE, limit=1.1)
    crowd.add_layer("arms", "Spine")
    swing(crowd)
    crowd.set_time([0.1, 0.3, 0, 0.2, 0.1], layer="arms")
    world.observe(ClipEnded, lambda event: swing(Crowd(world, event.entities)))
    world.set(app.camera, Transform3D.looking_at(EYE, (0, 4.5, 0)), Camera3D(fov=0.62))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
