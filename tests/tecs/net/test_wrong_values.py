"""Values that are well formed and wrong end a client's connection, and raise nothing."""

from dataclasses import dataclass, field

import numpy as np
import pytest

import tecs
from tecs import net
from tests.tecs.net.sessions import Session, copies


@dataclass
class Stack:
    count: int = 1


tecs.register_codec(Stack, name="wrong_values.Stack")


@tecs.component
class Ledger:
    total: int = 0
    owner: str | None = None
    place: tuple[int, int] = (0, 0)
    way: tecs.Vec3 = (0, 0, 0)
    stacks: dict[str, list[Stack]] = field(default_factory=dict)


@tecs.component
class Titles(tecs.Scalar[list[str]]):
    value: list[str]


def sent(*components):
    session = Session(replicate=[Ledger, Titles])
    session.world.spawn(net.Replicated, *components)
    client = session.join()
    session.until(lambda: client.closed or len(copies(client)))
    return session, client


@pytest.mark.parametrize(
    "value, name",
    [
        (Ledger(total="many"), "Ledger.total"),
        (Ledger(owner=3), "Ledger.owner"),
        (Ledger(place=(1, 2, 3)), "Ledger.place"),
        (Ledger(way="up"), "Ledger.way"),
        (Ledger(stacks={"a": [Stack("one")]}), "Ledger.stacks"),
        (Titles([7]), "Titles.value"),
    ],
)
def test_a_field_of_another_type_is_named(value, name):
    assert name in sent(value)[1].error


def test_what_working_code_is_loose_about_arrives():
    loose = Ledger(np.float32(1.5), None, [1, 2], np.zeros(3), {"a": (Stack(True), None)})
    _, client = sent(loose, Titles(["Sir"]))
    assert client.connected and client.world.get(copies(client)[0], Ledger).total == 1.5


def test_an_error_in_the_games_own_code_is_still_raised():
    session, client = sent(Ledger())
    client.world.add_system(lambda dt: {}["key"])
    with pytest.raises(KeyError):
        session.step()
    assert client.connected


def test_a_caught_error_lets_the_frame_go_on_until_the_catching_stops():
    world, ran = tecs.World(), []
    world.add_system(lambda dt: 1 / 0)
    world.add_system(ran.append)
    stop = world.catch_errors(lambda error: isinstance(error, ZeroDivisionError))
    world.update(0.5)
    stop()
    with pytest.raises(ZeroDivisionError):
        world.update(0.25)
    assert ran == [0.5]
