"""A palette as JSON. Roles go by their dataclass fields, so a new field needs no change here."""

import json
from base64 import b64decode, b64encode
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from ... import model
from ...model import Role
from ...world import Palette


def encode_palette(palette: Palette) -> bytes:
    roles, given = palette.roles, palette.allocations()
    runs = [
        # What a run was allocated for; null where that is still the palette's role.
        [base, [None if r == roles[base - 1 + i] else _encode(r) for i, r in enumerate(run)]]
        for run, base in given.runs.items()
    ]
    added = sorted(set(given.added))
    document = {"roles": [_encode(role) for role in roles], "runs": runs, "added": added}
    if given.first:
        document["first"] = [[v, _encode(role)] for v, role in sorted(given.first.items())]
    return json.dumps(document, separators=(",", ":")).encode()


def decode_palette(data: bytes) -> Palette:
    """Raises ValueError if the data is not a palette."""
    try:
        document = json.loads(data)
        roles = [decode_role(entry) for entry in document["roles"]]
        runs = {
            tuple(
                roles[base - 1 + i] if r is None else decode_role(r) for i, r in enumerate(run)
            ): base
            for base, run in document["runs"]
        }
        first = {value: decode_role(role) for value, role in document.get("first", ())}
        return Palette.restore(roles, runs, document["added"], first)
    except (TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ValueError(str(error)) from None


def encode_role(role: Role) -> Any:
    """Return a role as JSON values, which snapshots hold too."""
    return _encode(role)


def decode_role(entry: Any) -> Role:
    role = _decode(entry)
    if not isinstance(role, Role):
        raise ValueError("an entry is not a role")
    return role


def _encode(value: Any) -> Any:
    if value is None or isinstance(value, (str, bool, int, float)):
        return value
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    if isinstance(value, bytes):
        return {"$": "bytes", "data": b64encode(value).decode()}
    if isinstance(value, np.ndarray) and value.dtype == np.uint8:
        return {"$": "uint8", "shape": value.shape, "data": b64encode(value.tobytes()).decode()}
    for kind in type(value).__mro__:
        if _saved_class(kind.__name__) is kind:
            named = {f.name: _encode(getattr(value, f.name)) for f in fields(kind) if f.init}
            return {"$": kind.__name__, **named}
    raise TypeError(f"a role's {type(value).__name__} cannot be saved")


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item) for item in value)
    if not isinstance(value, dict):
        return value
    name = value.pop("$")
    if name in ("bytes", "uint8"):
        data = b64decode(value["data"], validate=True)
        return data if name == "bytes" else np.frombuffer(data, np.uint8).reshape(value["shape"])
    kind = _saved_class(name)
    if kind is None or value.keys() - {f.name for f in fields(kind)}:
        raise ValueError(f"this version cannot read its {name}; it may come from a newer one")
    return kind(**{field: _decode(item) for field, item in value.items()})


def _saved_class(name: str) -> Any:
    """Return the dataclass that `voxolith.model` exports under this name, or None."""
    kind = getattr(model, name) if name in model.__all__ else None
    return kind if is_dataclass(kind) else None
