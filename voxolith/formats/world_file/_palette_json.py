"""A palette as JSON. Roles go by their dataclass fields, so a new field needs no change here."""

import json
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import fields
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from tecs.support import log

from ... import model
from ...model import BlockShape, Role, RoleTexture
from ...world import Palette
from ._subclasses import as_subclass, own_fields

_dumps = json.JSONEncoder(separators=(",", ":")).encode
_SUBCLASS = "$subclass"
# The dataclasses of `voxolith.model` that a file may name. Never take one out.
_SAVED_CLASSES = frozenset(
    {"BlockShape", "BlockState", "Bone", "Clip", "Entity", "EntityModel", "Flipbook", "Liquid"}
    | {"Rig", "Role", "RoleMaterial", "RoleTexture", "SparseVoxels", "Track"}
)
# Left out at their defaults, so that the first release reads a file that uses none of them.
_OPTIONAL = frozenset({"block", "sway", "frames", "fps"})

Losses = dict[str, None]  # what could not be kept, each once


def encode_palette(palette: Palette) -> bytes:
    roles, given = palette.roles, palette.allocations()
    losses: Losses = {}
    encode = partial(_encode, losses=losses)
    runs = [
        # What a run was allocated for; null where that is still the palette's role.
        [base, [None if r == roles[base - 1 + i] else encode(r) for i, r in enumerate(run)]]
        for run, base in given.runs.items()
    ]
    # A role at a time, since one long call would keep the game's thread waiting for the GIL.
    shared: dict[Any, int] = {}
    listed = ",".join(_dumps(encode(role, shared=shared if role.block else None)) for role in roles)
    document: dict[str, Any] = {"runs": runs, "added": sorted(set(given.added))}
    if shared:
        document["shared"] = [encode(part) for part in shared]
    if given.first:
        document["first"] = [[v, encode(role)] for v, role in sorted(given.first.items())]
    if given.declared is not None:
        document["declared"] = given.declared
    if given.preset:
        document["preset"] = given.preset
    _report(losses)
    return f'{{"roles":[{listed}],{_dumps(document)[1:]}'.encode()


def decode_palette(data: bytes) -> Palette:
    """Raises ValueError if the data is not a palette."""
    losses: Losses = {}
    try:
        document = json.loads(data)
        shared = [_decode(entry, losses) for entry in document.get("shared", ())]
        decode = partial(_decode_role, losses=losses, shared=shared)
        roles = [decode(entry) for entry in document["roles"]]
        runs = {
            tuple(roles[base - 1 + i] if r is None else decode(r) for i, r in enumerate(run)): base
            for base, run in document["runs"]
        }
        first = {value: decode(role) for value, role in document.get("first", ())}
        declared, preset = document.get("declared"), document.get("preset", ())
        palette = Palette.restore(roles, runs, document["added"], first, declared, preset)
    except (TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ValueError(str(error)) from None
    _report(losses)
    return palette


def encode_role(role: Role) -> Any:
    """Return a role as JSON values, which snapshots hold too."""
    losses: Losses = {}
    entry = _encode(role, losses)
    _report(losses)
    return entry


def decode_role(entry: Any) -> Role:
    losses: Losses = {}
    role = _decode_role(entry, losses)
    _report(losses)
    return role


def _report(losses: Losses) -> None:
    if losses:
        log.warning("Roles lose some of their fields: %s", "; ".join(losses))


def _decode_role(entry: Any, losses: Losses, shared: Sequence[Any] = ()) -> Role:
    role = _decode(entry, losses, shared)
    if not isinstance(role, Role):
        raise ValueError("an entry is not a role")
    return role


def _encode(value: Any, losses: Losses, shared: dict[Any, int] | None = None) -> Any:
    """The states of a block have few textures and shapes between them. `shared` numbers those."""
    if shared is not None and type(value) in (RoleTexture, BlockShape):
        return {"$": "shared", "index": shared.setdefault(value, len(shared))}
    if value is None or isinstance(value, (str, bool, int, float)):
        return value
    if isinstance(value, tuple):
        return [_encode(item, losses) for item in value]
    if isinstance(value, bytes):
        return {"$": "bytes", "data": b64encode(value).decode()}
    if isinstance(value, np.ndarray) and value.dtype == np.uint8:
        return {"$": "uint8", "shape": value.shape, "data": b64encode(value.tobytes()).decode()}
    if isinstance(value, np.integer | np.floating | np.bool_):
        return value.item()
    for kind in type(value).__mro__:
        if _saved_class(kind.__name__) is kind:
            named = {f.name: getattr(value, f.name) for f in fields(kind) if f.init}
            for field in fields(kind):
                if field.name in _OPTIONAL and named[field.name] == field.default:
                    del named[field.name]
            entry = {"$": kind.__name__} | {n: _encode(v, losses, shared) for n, v in named.items()}
            if kind is not type(value):
                entry[_SUBCLASS] = _encode_subclass(value, kind, losses)
            return entry
    raise TypeError(f"a role's {type(value).__name__} cannot be saved")


def _encode_subclass(value: Any, base: type, losses: Losses) -> dict[str, Any]:
    kind, saved = type(value), {}
    for name, held in own_fields(value, base).items():
        label = f"{kind.__qualname__}.{name} is a {type(held).__name__}"
        try:
            saved[name] = _encode(held, losses)
        except TypeError:
            losses[f"{label}, which cannot be saved"] = None
        else:
            if isinstance(held, Enum) or (isinstance(held, tuple) and type(held) is not tuple):
                losses[f"{label}, which is saved as its plain value"] = None
    return {"name": kind.__qualname__, "module": kind.__module__, "fields": saved}


def _decode(value: Any, losses: Losses, shared: Sequence[Any] = ()) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, losses) for item in value)
    if not isinstance(value, dict):
        return value
    name, subclass = value.pop("$"), value.pop(_SUBCLASS, None)
    if name == "shared":
        return shared[value["index"]]
    if name in ("bytes", "uint8"):
        data = b64decode(value["data"], validate=True)
        return data if name == "bytes" else np.frombuffer(data, np.uint8).reshape(value["shape"])
    kind = _saved_class(name)
    if kind is None or value.keys() - {f.name for f in fields(kind)}:
        raise ValueError(f"this version cannot read its {name}; it may come from a newer one")
    given = {field: _decode(item, losses, shared) for field, item in value.items()}
    images = given.values() if kind is RoleTexture else [given.get("texture")]
    if any(isinstance(image, str) for image in images):
        raise ValueError("a texture is a path, where a file holds only pixels")
    plain = kind(**given)
    if subclass is None:
        return plain
    own, module = subclass["name"], subclass["module"]
    saved = {field: _decode(item, losses) for field, item in subclass["fields"].items()}
    try:
        return as_subclass(plain, own, module, saved)
    except LookupError as error:
        if saved:
            losses[f"{own} becomes a plain {name}, without {', '.join(saved)}: {error}"] = None
        return plain


def _saved_class(name: str) -> Any:
    """Return the dataclass of `voxolith.model` that is saved under this name, or None."""
    return getattr(model, name) if name in _SAVED_CLASSES else None
