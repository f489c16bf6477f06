"""What a server and a client have in common: a world, its two systems, and callbacks."""

from collections.abc import Callable, Iterable
from typing import Self

from ..ecs import HasWorld, Phase, SnapshotLoaded, World, world_of
from ._limits import Limits
from ._link import Link, chosen_link
from ._mapping import Mapping, checked_mappings
from ._messages import Callbacks, Inbox
from ._protocol import check_kind

RECEIVE, SEND, CLOSE = "tecs.net.receive", "tecs.net.send", "tecs.net.close"


def checked_classes(what: str, classes: Iterable[type]) -> list[type]:
    if isinstance(classes, type):
        raise TypeError(f"{what} takes a list: write {what}=[{classes.__name__}]")
    return list(classes)


class Endpoint:
    closed: bool

    def __init__(
        self, app: World | HasWorld, limits: Limits, link: Link | None, mappings: Iterable[Mapping]
    ) -> None:
        self.world = world_of(app)
        if not isinstance(limits, Limits):
            raise TypeError(f"limits is a net.Limits, not {limits!r:.60}")
        other = self.world.resources.get(Endpoint)
        if other is not None and not other.closed:
            raise RuntimeError(
                f"This world already has a {type(other).__name__} that is open: close that first"
            )
        self.limits = limits
        self.closed = False
        self._link = chosen_link(link)
        self._mappings = checked_mappings(mappings)
        self._inbox = Inbox()
        self._byte_callbacks: Callbacks[int] = Callbacks()

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _on_bytes(self, kind: int, callback: Callable[..., object]) -> Callable[[], None]:
        check_kind(kind)
        return self._byte_callbacks.add(kind, callback)

    def _install(self, kind: type) -> None:
        """The systems outlive an endpoint, for others to be ordered against, and serve the next."""
        world = self.world
        for known_as in (Endpoint, kind, type(self)):
            world.resources.add(self, known_as)
        world.add_plugin(_add_systems)

    def _receive(self, dt: float) -> None:
        raise NotImplementedError

    def _send(self, dt: float) -> None:
        raise NotImplementedError

    def _loaded(self) -> None:
        raise NotImplementedError


def _add_systems(world: World) -> None:
    def is_open() -> bool:
        return Endpoint in world.resources and not world.resources[Endpoint].closed

    def receive(dt: float) -> None:
        world.resources[Endpoint]._receive(dt)

    def send(dt: float) -> None:
        world.resources[Endpoint]._send(dt)

    def close(dt: float) -> None:
        world.resources[Endpoint].close()

    def loaded(event: SnapshotLoaded) -> None:
        if is_open():
            world.resources[Endpoint]._loaded()

    world.add_system(receive, phase=Phase.FIRST, name=RECEIVE, run_if=is_open, real_time=True)
    world.add_system(send, phase=Phase.LAST, name=SEND, run_if=is_open, real_time=True, late=True)
    world.add_system(close, phase=Phase.SHUTDOWN, name=CLOSE, run_if=is_open)
    world.observe(SnapshotLoaded, loaded)
