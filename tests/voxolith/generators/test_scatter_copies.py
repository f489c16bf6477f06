from dataclasses import replace

from voxolith import Role
from voxolith.generators import Scatter, Tree, rock


def test_a_layer_is_copied_with_changes_and_keeps_its_trees():
    things = (Tree(Role("bark", "#543")), rock())
    layer = replace(Scatter(things, chance=0.25), spacing=5)
    assert (layer.entities, layer.chance, layer.spacing) == (things, 0.25, 5)
