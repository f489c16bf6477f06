"""A walking glTF hero wears a .vox helmet and carries a .vox sword."""

from pathlib import Path

import voxolith as vx
from tecs import RelativeTransform3D, Transform3D
from tecs.gfx import Camera3D, JointAttachment, ModelNode, models

ASSETS = Path(__file__).parent.parent / "assets"
GEAR = [
    ("helmet.vox", "Head", RelativeTransform3D((0, 0.45, 0), scale=(0.25, 0.25, 0.25))),
    ("sword.vox", "Hand.R", RelativeTransform3D((-0.04, -0.29, -0.7), (0.5,) * 4, (0.2,) * 3)),
]


def build(app: vx.App) -> None:
    app.voxels.fill(vx.Box((-6, -1, -6), (6, 0, 6)), app.voxels.palette.add("#6a9f4b"))
    hero = app.world.spawn(ModelNode(models.load(ASSETS / "hero.glb"), "Walk"))
    for file, joint, offset in GEAR:
        gear = vx.VoxelInstance(vx.entity_from_vox(ASSETS / file))
        app.world.spawn(gear, JointAttachment(hero, joint), offset)
    app.world.set(app.camera, Transform3D.looking_at((-13, 9, 15), (0, 4, 0)), Camera3D(fov=0.6))


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
