"""Turns a scene graph into a list of placed models.

A node may have many parents, so a small graph can stand for any number of instances. The first
pass meets each node once, to find cycles and count the work. Only then are the paths followed.
"""

from collections.abc import Callable
from typing import NamedTuple

from ...model import Cell
from .._files import Unreadable
from ._document import Document
from ._limits import MAX_INSTANCES, MAX_VISITS
from ._nodes import Z_UP_TO_Y_UP, Node, Rotation, compose


class Instance(NamedTuple):
    """A model whose pivot lies at `shift` in the Y-up scene."""

    model: int
    rotation: Rotation
    shift: Cell
    name: str = ""
    group: str = ""  # the nearest named node above the one that gave `name`


def visible_instances(
    document: Document, frame: int, spend: Callable[[int], None] | None = None
) -> list[Instance]:
    """Return what a frame shows, depth first, with a group's children in their stored order.

    `spend` is told how many nodes that will take, and may raise.
    """
    if not document.nodes:
        if frame >= document.frame_count():
            raise ValueError(f"No frame {frame}: the last is {document.frame_count() - 1}")
        return [Instance(frame, Z_UP_TO_Y_UP, (0, 0, 0))] if document.models else []
    shown, visits = _shown_children(document)
    if spend is not None:
        spend(visits)
    if 0 not in shown and any(len(records) for _, records in document.models):
        document.left_out.add("every model, as each is hidden or not in the scene")
    instances = []
    stack = [(0, Z_UP_TO_Y_UP, (0, 0, 0), "", "")] if 0 in shown else []
    while stack:
        number, rotation, shift, name, group = stack.pop()
        node = document.nodes[number]
        name = node.name or name
        if node.moves:
            turn, offset = node.move_at(frame)
            rotation, shift = compose(rotation, turn), rotation.move(offset, shift)
        elif node.models:
            instances.append(Instance(node.model_at(frame), rotation, shift, name, group))
        if node.is_group:
            name, group = "", name or group
        stack += [(child, rotation, shift, name, group) for child in reversed(shown[number])]
    return instances


def _shown_children(document: Document) -> tuple[dict[int, list[int]], int]:
    """Check the graph. Return the nodes that lead to a visible shape, with such children.

    Also return the work: the nodes that this met, and those on the paths to the shapes.
    """
    totals: dict[int, tuple[int, int]] = {}  # instances and visits at and below a finished node
    shown: dict[int, list[int]] = {}
    entered: set[int] = set()
    stack = [(0, False)]
    while stack:
        number, leaving = stack.pop()
        if number in totals:
            continue
        node = _checked_node(document, number)
        if not leaving:
            if number in entered:
                raise Unreadable(f"the scene graph has a cycle through node {number}")
            entered.add(number)
            stack.append((number, True))
            stack += [(child, False) for child in dict.fromkeys(node.children)]
            continue
        children = [child for child in node.children if child in shown]
        instances = bool(node.models) + sum(totals[child][0] for child in children)
        visits = 1 + sum(totals[child][1] for child in children)
        totals[number] = (min(instances, MAX_INSTANCES + 1), min(visits, MAX_VISITS + 1))
        if instances and not node.hidden and node.layer not in document.hidden_layers:
            shown[number] = children
    if 0 in shown and totals[0][0] > MAX_INSTANCES:
        raise Unreadable(f"the scene graph is over the limit of {MAX_INSTANCES} instances")
    if 0 in shown and totals[0][1] > MAX_VISITS:
        raise Unreadable(f"the scene graph is over the limit of {MAX_VISITS} nodes on its paths")
    return shown, sum(1 + len(document.nodes[n].children) for n in totals) + totals[0][1]


def _checked_node(document: Document, number: int) -> Node:
    node = document.nodes.get(number)
    if node is None:
        raise Unreadable(f"the scene graph needs node {number}, which the file lacks")
    for _, model in node.models:
        if not 0 <= model < len(document.models):
            raise Unreadable(f"node {number} shows model {model}, which the file lacks")
    return node
