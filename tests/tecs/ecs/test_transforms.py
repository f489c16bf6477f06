import numpy as np
import pytest

from tecs import (
    ChildOf,
    Disabled,
    Interpolated,
    Name,
    Phase,
    RelativeTransform3D,
    Transform3D,
    World,
)
from tecs.ecs._builtin import DrawnTransform3D
from tecs.support.quaternion import affine, from_axis_angle

STEP = 1 / 60


def expected(world, entity):
    if not world.has(entity, Transform3D):
        return np.eye(4)
    if not (world.has(entity, ChildOf) and world.has(entity, RelativeTransform3D)):
        return world.get(entity, Transform3D).matrix()
    local = world.get(entity, RelativeTransform3D)
    parent = expected(world, world.get(entity, ChildOf).parent)
    return parent @ affine(local.position, local.rotation, local.scale)


def test_a_changing_forest_equals_the_product_of_matrices():
    rng, world = np.random.default_rng(3), World()

    def pose(kind):
        scale = rng.choice([-1, 1], 3) * rng.uniform(0.8, 1.2)
        return kind(rng.normal(size=3), from_axis_angle(rng.normal(size=3), rng.normal()), scale)

    ids = rng.permutation(world.batch_spawn(25))  # parents come first here, and not by id
    for _ in range(250):
        i = rng.integers(len(ids))
        match rng.integers(6):
            case 0 | 1 if i:
                world.set(ids[i], ChildOf(ids[rng.integers(i)]), pose(RelativeTransform3D))
            case 2:
                world.set(ids[i], pose(Transform3D))
            case 3:
                world.set(ids[i], [Name, Disabled, Interpolated][rng.integers(3)])
            case 4:
                world.remove(ids[i], [ChildOf, Name, Interpolated][rng.integers(3)])
        world.update(STEP * rng.uniform(0, 2))
        for entity in ids:
            for kind in (Transform3D, DrawnTransform3D):
                if t := world.get(entity, kind):
                    found = affine(t.position, t.rotation, t.scale)
                    assert np.abs(found - expected(world, entity)).max() < 1e-4


def test_a_still_world_marks_nothing():
    world = World()
    world.spawn(ChildOf(world.spawn(Interpolated)), RelativeTransform3D((1, 0, 0)))
    world.update(STEP)
    archetypes = list(world.new_query(DrawnTransform3D))

    def counts():
        return [a.write_count(c) for a in archetypes for c in (Transform3D, DrawnTransform3D)]

    before = counts()
    world.update(STEP * 1.3)
    assert len(before) == 4 and counts() == before


@pytest.fixture
def world():
    """Each step moves whatever is Interpolated by one along x, and its turn is x radians."""
    world = World()

    def step(dt):
        for archetype in world.new_query(Interpolated):
            kind = RelativeTransform3D if archetype.has(ChildOf) else Transform3D
            t = archetype.get_mut(kind)
            t.position += (1, 0, 0)
            t.rotation = -from_axis_angle((0, 0, 1), t.position[:, 0])

    world.add_system(step, phase=Phase.FIXED_UPDATE, name="step")
    return world


def drawn(world, entity):
    return world.get(entity, DrawnTransform3D).position.tolist()


def test_drawing_lies_between_the_last_two_steps_for_descendants_too(world):
    root = world.spawn(Interpolated)
    child = world.spawn(ChildOf(root), RelativeTransform3D((1, 0, 0)))
    grandchild = world.spawn(ChildOf(child), RelativeTransform3D((1, 0, 0)))
    walker = world.spawn(ChildOf(world.spawn(Transform3D((0, 5, 0)))), RelativeTransform3D)
    world.set(walker, Interpolated)
    for steps, x in ((2.25, 1.25), (0.5, 1.75), (0.5, 2.25)):
        world.update(STEP * steps)
        assert drawn(world, root) == pytest.approx([x, 0, 0])
        assert drawn(world, walker) == pytest.approx([x, 5, 0])
        assert drawn(world, grandchild) == pytest.approx(
            [x + 2 * np.cos(x), 2 * np.sin(x), 0], 1e-5
        )
    world.remove_system("step")
    world.update(STEP)
    assert drawn(world, root) == [3, 0, 0]
    world.remove(root, Interpolated)
    world.refresh()
    assert world.new_query(DrawnTransform3D).entities().tolist() == [walker]


def test_spawns_teleports_and_loads_do_not_smear(world):
    old = world.spawn(Interpolated)
    world.update(STEP * 1.5)
    new = world.spawn(Interpolated, Transform3D((50, 0, 0)))
    world.get_mut(old, Transform3D).position = (100, 0, 0)
    world.refresh()
    assert (drawn(world, old), drawn(world, new)) == ([100, 0, 0], [50, 0, 0])
    world.update(STEP)
    assert drawn(world, old) == pytest.approx([100.5, 0, 0])
    world.load_snapshot(world.save_snapshot())
    world.refresh()
    assert drawn(world, old) == [101, 0, 0]


def test_a_child_that_another_system_places_is_a_root():
    world = World()
    placed = world.spawn(ChildOf(world.spawn()), RelativeTransform3D, Name, Interpolated)
    below = world.spawn(ChildOf(placed), RelativeTransform3D((1, 0, 0)))
    world.refresh()
    world._transforms.leave_alone(Name)
    world.set(placed, Transform3D((0, 7, 0)))
    world.refresh()
    assert (drawn(world, placed), drawn(world, below)) == ([0, 7, 0], [1, 7, 0])


def test_looking_at():
    with pytest.raises(ValueError, match="for up"):
        Transform3D.looking_at((1, 2, 3), (4, 2, 7), (0, np.nan, 0))
    m = Transform3D.looking_at((1, 2, 3), (4, 2, 7)).matrix()
    assert m @ (0, 1, -5, 1) == pytest.approx([4, 3, 7, 1], 1e-6)
