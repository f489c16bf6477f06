"""Loads each model once, notices when its files change, and queues it for upload."""

import dataclasses
import os
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path

from ...support import note_asset
from .._material import MATERIAL_LAMBERT, MATERIAL_METALLIC_ROUGHNESS, MATERIAL_UNLIT, MeshMaterial
from .._mesh import Mesh
from ..animation import Model
from .gltf import Stamp, read_gltf, stamp_of

_models: weakref.WeakValueDictionary[str, Model] = weakref.WeakValueDictionary()
_stamps: weakref.WeakKeyDictionary[Model, dict[Path, Stamp]] = weakref.WeakKeyDictionary()
_uploads: dict[int, weakref.ref[Model]] = {}  # by id, the oldest first
_origins: weakref.WeakKeyDictionary[Mesh | MeshMaterial, tuple[str, int]]
_origins = weakref.WeakKeyDictionary()


@dataclasses.dataclass(slots=True)
class MaterialInfo:
    """What the `material` callback of `load` may change. The factors run from zero to one."""

    name: str
    model: int
    metallic: float
    roughness: float


def load(
    path: str | os.PathLike[str], *, material: Callable[[MaterialInfo], object] | None = None
) -> Model:
    """Return the model in a .gltf or .glb file. Buffers and images are found beside it.

    A path gives the same `Model` for as long as anything holds it and its files are unchanged.
    `material` is called once for each material, to change it in place; the result is then a new
    `Model` that shares the geometry, images and clips.

    Raises AssetError for a file that cannot be read, and ValueError for an empty path.
    """
    label = os.fspath(path)
    if not isinstance(label, str) or not (material is None or callable(material)):
        raise TypeError("load takes a path, and optionally a function as material")
    if not label or "\0" in label:
        raise ValueError(f"A model needs a path, not {label!r}")
    absolute = Path(label).absolute()
    # The file itself may be a link whose buffers lie beside the link.
    source = str(Path(os.path.realpath(absolute.parent), absolute.name))
    note_asset(source)
    model = _models.get(source)
    if model is None or is_stale(model):
        model, stamps = read_gltf(Path(source), label)
        model.source, _models[source], _stamps[model] = source, model, stamps
        _note_origins(source, model.meshes)
        _note_origins(source, model.materials)
        if material is None:
            _queue_upload(model)
    if material is None:
        return model
    tuned = model.with_materials({m: _retuned(m, material) for m in model.materials})
    _note_origins(source, tuned.materials)
    _queue_upload(tuned)
    return tuned


def _note_origins(source: str, items: Sequence[Mesh | MeshMaterial]) -> None:
    _origins.update({item: (source, index) for index, item in enumerate(items)})


def _retuned(material: MeshMaterial, tune: Callable[[MaterialInfo], object]) -> MeshMaterial:
    info = MaterialInfo(material.name, material.model, material.metallic, material.roughness)
    tune(info)
    if not isinstance(info.name, str):
        raise TypeError(f"A material's name must be a string, not {info.name!r}")
    if info.model not in (MATERIAL_METALLIC_ROUGHNESS, MATERIAL_UNLIT, MATERIAL_LAMBERT):
        raise ValueError(f"Material {info.name!r}: model {info.model!r} is no MATERIAL_* constant")
    if not (0 <= info.metallic <= 1 and 0 <= info.roughness <= 1):
        raise ValueError(f"Material {info.name!r}: metallic and roughness run from zero to one")
    return dataclasses.replace(material, **dataclasses.asdict(info))


def _queue_upload(model: Model) -> None:
    number = model.id
    _uploads[number] = weakref.ref(model, lambda _: _uploads.pop(number, None))


def next_upload() -> Model | None:
    """Take the oldest newly loaded model off the queue, or return None if it is empty.

    The renderer calls this to upload models before they are seen. It uploads whatever it misses
    on first use, so draining the queue does no harm. The queue keeps no model alive.
    """
    while _uploads and (number := next(iter(_uploads), None)) is not None:
        reference = _uploads.pop(number, None)
        if reference and (model := reference()) is not None:
            return model
    return None


def is_stale(model: Model) -> bool:
    """Return whether any file that the model was read from has changed or gone."""
    if (made := model.borrowing) is not None:
        return is_stale(made.body) or any(is_stale(donor.model) for donor in made.donors)
    try:
        stamps = _stamps.get(model.original or model, {})
        return any(stamp_of(path) != stamp for path, stamp in stamps.items())
    except OSError:
        return True


def origin_of(item: Mesh | MeshMaterial) -> tuple[str, int] | None:
    """Return the file of a loaded mesh or material, and its index in `meshes` or `materials`."""
    return _origins.get(item)
