"""A stamped .vox house and a walking glTF hero share one lit world."""

from pathlib import Path

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import ModelNode, models

ASSETS = Path(__file__).parent.parent / "assets"


def build(app: vx.App) -> None:
    lawn = app.voxels.palette.add("#6a9f4b")
    app.voxels.fill(vx.Box((-32, -1, -24), (32, 0, 26)), lawn)
    app.voxels.stamp(vx.entity_from_vox(ASSETS / "house.vox"), (-4, 0, -4))
    tree = vx.entity_from_vox(ASSETS / "tree.vox")
    app.world.spawn(vx.VoxelInstance(tree), vx.instance_transform(tree.model, (21, 0, -12), 5))
    app.world.spawn(ModelNode(models.load(ASSETS / "hero.glb"), "Walk"), Transform3D((10, 0, 17)))
    app.frame_all()


if __name__ == "__main__":
    with vx.App() as app:
        build(app)
        app.run()
