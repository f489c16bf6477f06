"""Typed messages."""

import dataclasses
import enum
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pytest

import tecs
from tecs import net
from tecs.ecs import Refers
from tests.tecs.net.sessions import Session

COLOR = Refers("Color")


class Mood(enum.Enum):
    CALM = "calm"
    WILD = "wild"


class Pair(NamedTuple):
    left: int
    right: str


@dataclasses.dataclass
class Item:
    count: int

    def __post_init__(self):
        if self.count < 0:
            raise ValueError("a count is not negative")


class Tool:
    def __init__(self, name):
        self.name = name


net.register_field(
    Tool, wire=str, to_wire=lambda tool, world: tool.name, from_wire=lambda name, world: Tool(name)
)


@net.message
class Everything:
    cell: tuple[int, int, int] = (0, 0, 0)
    amount: float = 0.0
    either: float | int | None = None
    mood: Mood = Mood.CALM
    side: Literal["left", "right"] = "left"
    items: tuple[Item, ...] = ()
    table: "dict[str, set[bool]] | None" = None
    pair: Pair | bytes = b""


@net.message
class Point:
    target: tecs.EntityRef
    others: list[tecs.EntityRef]
    color: Annotated[int, COLOR] = 0


@net.message
class Swing:
    tool: Tool
    at: tecs.Vec3


def test_messages_go_both_ways_whole_and_in_order():
    session, back = Session(delay=0.03, jitter=0.05, loss=0.15), []
    session.server.on(Everything, lambda peer, message: peer.send(message))
    client, other = session.join(), session.join()
    client.on(Everything, back.append)
    other.on(Everything, back.append)
    rest = Mood.WILD, "right", (Item(2),), {"é": {True}}, Pair(1, "b")
    sent = [Everything((n, -(2**63), 2**63 - 1), n / 3, n, *rest) for n in range(40)]
    for message in sent:
        client.send(message)
        session.step()
    session.until(lambda: len(back) == 40)
    assert back == sent and type(back[1].either) is int and type(back[1].pair) is Pair


def test_arrays_and_registered_classes():
    session, heard = Session(), []
    session.server.on(Swing, lambda peer, message: heard.append(message))
    session.join().send(Swing(Tool("axe"), (1, 2, 3.5)))
    session.until(lambda: heard)
    assert heard[0].tool.name == "axe" and heard[0].at.tolist() == [1, 2, 3.5]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (Everything(cell=(1, 2)), "Everything.cell: expected 3 items"),
        (Everything(cell=(1, 2, 0.5)), "Everything.cell: expected a whole number"),
        (Everything(cell=(1, 2, 2**63)), "64 bits"),
        (Everything(amount=np.nan), "finite"),
        (Everything(mood="calm"), "Everything.mood"),
        (Everything(items="ab"), "Everything.items"),
        (Everything(pair=bytes(2**18)), "the limit is 262144"),
        (Swing(Tool("axe"), (1, 2, 1e39)), "finite"),
        (Item(1), "not a message"),
        (Everything, "not the class"),
    ],
)
def test_a_misfit_raises_at_the_call(message, words):
    with pytest.raises((TypeError, ValueError), match=words):
        Session().start().send(message)


@pytest.mark.parametrize("annotation", [list, object, dict[str, complex], "Missing"])
def test_a_field_that_cannot_be_sent_raises_at_the_class(annotation):
    with pytest.raises(TypeError, match="Bad"):
        net.message(type("Bad", (), {"__annotations__": {"field": annotation}}))


def test_what_arrives_is_checked_and_must_be_the_same_message(caplog):
    session, heard = Session(), []
    session.server.on(Everything, lambda peer, message: heard.append(message))
    forger, stale, unheard = (session.join() for _ in range(3))
    item = Item(1)
    item.count = -1
    forger.send(Everything(items=(item,)))
    stale.send(net.message(type("Everything", (), {}))())
    unheard.send(Swing(Tool("axe"), (0, 0, 0)))
    session.step(4)
    assert "a count is not negative" in forger.error and "different fields" in stale.error
    assert not heard and unheard.connected and "Swing arrived, and no callback" in caplog.text


def test_entities_and_marked_numbers_are_mapped():
    session, got, heard = Session(delay=0.02, loss=0.1), [], []
    world = session.world
    client = session.join(mappings=[net.Mapping(COLOR, lambda n: n + 100, lambda n: n - 100)])
    client.world.batch_spawn(9, tecs.Name("local"))
    client.on(Point, lambda m: got.append((m, client.world.get(m.target, tecs.Name))))
    session.server.on(Point, lambda peer, message: heard.append(message))
    near = world.spawn(net.Replicated, tecs.Name("near"))
    far = world.spawn(net.Replicated, tecs.Transform3D((999, 0, 0)))
    session.server.send(Point(near, [far, 0, near], 5))
    session.until(lambda: got)
    local = client.local_id(near)
    assert local != near and got == [(Point(local, [0, 0, local], 105), "near")]

    client.send(Point(local, [1], 107))
    client._outgoing.converters.clear()  # now it names the server's entities directly
    client.send(Point(far, [near, -5], 1))
    session.until(lambda: len(heard) == 2)
    assert heard == [Point(near, [0], 7), Point(0, [near, 0], 1)]

    session.server.send(Point(near, []))
    world.despawn(near)
    session.until(lambda: len(got) == 2)
    assert got[1][1] == "near" and not client.world.is_alive(local)
