"""`JointAttachment`: makes any entity follow a joint of a model."""

import operator
from collections import defaultdict

import numpy as np

from ...ecs import Archetype, ChildOf, RelativeTransform3D, Transform3D, World, component
from ...support import log
from . import _layout as at
from ._node_system import NodeSystem
from ._pose_batch import PoseBatch, kernels, write_placements


@component(requires=[RelativeTransform3D], frozen=True, plugin="tecs.gfx.plugin")
class JointAttachment:
    """Puts an entity at a named joint or node, offset by its `RelativeTransform3D`.

    `node` is the id or `EntityKey` of a `ModelNode` entity. The joint's scale applies too. While
    the model or joint is absent the entity stays where it is. Add `ChildOf` to despawn with it.
    """

    node: int | str
    joint: str

    def __post_init__(self) -> None:
        if not isinstance(self.node, int | str | np.integer) or not isinstance(self.joint, str):
            raise TypeError(f"JointAttachment takes an entity id or key and a name, not {self!r}")
        if not isinstance(self.node, str):
            object.__setattr__(self, "node", operator.index(self.node))


class _Group:
    """The rows of one archetype that follow joints of one batch."""

    def __init__(
        self, archetype: Archetype, batch: PoseBatch, pairs: list[tuple[int, int]]
    ) -> None:
        self.archetype, self.batch = archetype, batch
        self.rows, self.joints = np.array(pairs, np.int64).T.copy()
        self.order, self.placed = np.arange(len(pairs)), np.empty(len(pairs) * at.TRS)
        self.seen = (-1, -1, -1)

    def counts(self) -> tuple[int, int, int]:
        count = self.archetype.write_count
        return self.batch.posings, count(RelativeTransform3D), count(Transform3D)


class Attachments:
    def __init__(self, world: World, nodes: NodeSystem) -> None:
        self._world, self._nodes = world, nodes
        self._query = world.new_query(
            JointAttachment, RelativeTransform3D, Transform3D, include_disabled=True
        )
        self._groups: list[_Group] = []
        self._planned = (-1, -1)
        self._reported: set[tuple[int, str]] = set()

    def follow(self) -> bool:
        """Move each attached entity to its joint. Returns whether any of them moved."""
        writes = sum(archetype.write_count(JointAttachment) for archetype in self._query.archetypes)
        if self._planned != (writes, self._nodes.revision):
            self._planned = writes, self._nodes.revision
            self._plan()
        moved = False
        for group in self._groups:
            if group.seen != group.counts():
                archetype, rows = group.archetype, group.rows
                offsets = archetype.arrays(RelativeTransform3D)
                positions, rotations, scales = offsets
                kernels.attach(
                    group.batch.flat_world, group.joints, rows, positions, rotations, scales,
                    group.placed,
                )  # fmt: skip
                moved |= write_placements(archetype, group.placed, group.order, rows)
        for group in self._groups:
            group.seen = group.counts()
        return moved

    def _plan(self) -> None:
        pairs: defaultdict[tuple[Archetype, PoseBatch], list[tuple[int, int]]] = defaultdict(list)
        faults = set()
        for archetype in self._query.archetypes:
            values = zip(
                archetype.entities.tolist(), archetype.objects(JointAttachment), strict=True
            )
            for row, (entity, value) in enumerate(values):
                if (found := self._nodes.find(value.node)) is None:
                    continue
                owner, instance = found
                node = instance.model._node_numbers.get(value.joint)
                if node is None:
                    faults.add((entity, f"{instance.model.path} has no joint {value.joint!r}"))
                elif self._carries(entity, owner):
                    faults.add((entity, "it carries the model that it is attached to"))
                else:
                    matrix = instance._index * instance._batch.world.shape[1] + node
                    pairs[archetype, instance._batch].append((row, matrix))
        self._groups = [_Group(*key, rows) for key, rows in pairs.items()]
        for entity, fault in sorted(faults - self._reported):
            log.warning("The JointAttachment of entity %d has no effect: %s", entity, fault)
        self._reported = faults

    def _carries(self, entity: int, other: int) -> bool:
        """Say whether moving `entity` moves `other`."""
        world, seen = self._world, set()
        while other and other != entity and other not in seen:
            seen.add(other)
            if not world.has(other, RelativeTransform3D):
                return False
            if (attachment := world.get(other, JointAttachment)) is not None:
                other = (self._nodes.find(attachment.node) or (0,))[0]
            else:
                other = (world.targets(other, ChildOf) or (0,))[0]
        return other == entity
