"""One value at a time as bytes, through the snapshot codecs, for another machine."""

import struct
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ..support import AssetError, AssetFolder, assets_only_in
from ._codecs import CODECS, Registry
from ._component import INFOS, ComponentInfo, Storage
from ._consistency import check_objects
from ._container import flatten, unflatten
from ._decoder import GONE, Decoder
from ._field_mapping import FieldMapping
from ._load_effects import loading_for
from ._values import Encoder

if TYPE_CHECKING:
    from ._world import World

_TEXT_SIZE = struct.Struct("<I")


class Unavailable(AssetError):
    """A value is well formed, but needs a class or an asset that this game does not have."""


class _SharingEncoder(Encoder):
    def __init__(self, registry: Registry, number_of: Callable[[Any], int | None]) -> None:
        super().__init__(registry)
        self._number_of = number_of

    def _object(self, value: Any) -> dict[str, Any]:
        number = self._number_of(value)
        return super()._object(value) if number is None else {"shared": number}

    def encode(self, value: Any) -> Any:
        encoded = super().encode(value)
        if type(encoded) is dict and "path" in encoded:
            raise TypeError("a Path means nothing on another machine")
        return encoded


class _SharingDecoder(Decoder):
    def __init__(
        self,
        registry: Registry,
        data: bytes,
        mappings: Sequence[FieldMapping],
        shared: Callable[[int], Any],
    ) -> None:
        self._shared = shared
        [text_size] = _TEXT_SIZE.unpack_from(data)
        self.manifest, arrays = unflatten(data[_TEXT_SIZE.size :], text_size)
        super().__init__(registry, self.manifest, arrays, True, mappings)

    def _object(self, entry: dict[str, Any]) -> Any:
        return self._shared(entry["shared"]) if "shared" in entry else super()._object(entry)

    def decode(self, value: Any, thin: bool = False) -> Any:
        if type(value) is dict and "path" in value:
            raise ValueError("it holds a path")
        return super().decode(value, thin)


class Packer:
    """Packs what a component's column holds in a row or, given no component, any value.

    An object that has a number is not packed, and the other side must know it by that number.
    Files are named within the game's assets, and no other can be reached.
    """

    def __init__(self, world: "World") -> None:
        self._world = world
        self._registry = Registry(())
        self._classes = len(INFOS), len(CODECS)
        self._preferred: set[ComponentInfo] = set()

    def prefer(self, infos: Iterable[ComponentInfo]) -> None:
        """Of several classes with one name and module, take these and the world's own."""
        self._preferred = {*infos, *(info for each in self._world._by_infos for info in each)}
        self._registry = Registry(self._preferred)

    def find_component(self, name: str, module: str) -> ComponentInfo:
        """Raises ValueError unless exactly one component that can be saved fits."""
        info = INFOS.get(self._current().find(name, module).cls)
        if info is None or info.transient:
            raise ValueError(f"{name!r:.80} is not a component that can be saved")
        return info

    def pack(
        self, value: Any, info: ComponentInfo | None, number_of: Callable[[Any], int | None]
    ) -> bytes:
        """Raises TypeError for a value with no codec, and AssetError for a file out of reach."""
        encoder = _SharingEncoder(self._current(), number_of)
        with assets_only_in(self._world.resources.get(AssetFolder)):
            if info is not None and info.storage is Storage.SCALAR and info.serialize:
                value = info.serialize(value)
            try:
                encoded = encoder.encode(value)
            except RecursionError:
                raise TypeError("a value contains itself") from None
        manifest = {"types": encoder.types, "objects": encoder.objects, "value": encoded}
        text, views = flatten(manifest, encoder.arrays)
        return b"".join([_TEXT_SIZE.pack(len(text)), text, *views])

    def unpack(
        self,
        data: bytes,
        info: ComponentInfo | None,
        mappings: Sequence[FieldMapping],
        shared: Callable[[int], Any],
    ) -> Any:
        """Raises Unavailable, or ValueError for anything that is malformed."""
        try:
            with assets_only_in(self._world.resources.get(AssetFolder)), loading_for(self._world):
                decoder = _SharingDecoder(self._current(), data, mappings, shared)
                value = self._value(decoder, decoder.manifest["value"], info)
        except Unavailable:
            raise
        except Exception as error:  # codecs are the game's code, and may raise anything
            raise ValueError(f"a value is malformed ({error!s:.200})") from error
        if value is GONE:
            raise Unavailable("; ".join(decoder.left_out))
        return value

    def _value(self, decoder: Decoder, saved: Any, info: ComponentInfo | None) -> Any:
        if info is None or info.storage is not Storage.SCALAR:
            value = decoder.decode(saved)
            if info is not None and value is not GONE:
                check_objects(info, [value])
            return value
        codec, name = self._registry.by_class[info.cls], info.field_names[0]
        if info.serialize:
            value = decoder.deserialized(codec, decoder.decode(saved))
        else:
            value = decoder.field(codec, saved)
        if value is GONE:
            return value
        if isinstance(value, info.cls):
            return getattr(value, name)
        if info.cls.__field_types__[name] is str and not isinstance(value, str):
            raise ValueError(f"{info.name} holds a string")
        return decoder.mapped(info.cls, {name: value})[name]

    def _current(self) -> Registry:
        if self._classes != (len(INFOS), len(CODECS)):
            self._registry = Registry(self._preferred)
            self._classes = len(INFOS), len(CODECS)
        return self._registry
