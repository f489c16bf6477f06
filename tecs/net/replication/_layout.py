"""Which fields of a component are sent, and how finely. The server tells each client."""

import math
import struct
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from ...ecs import ComponentInfo, Field, Refers, Storage, component_fields, info_of
from ...ecs.snapshots import Packer
from .._bytes import ProtocolError, Reader, Refused, blob, printable, varint
from ._components import SMOOTHED, PlaybackRates

Rows = NDArray[Any]  # of a structured type, with a member for each field that is sent
Slots = NDArray[np.int64]
Lanes = NDArray[np.int64]
Precision = Mapping[type, Mapping[str, float | None]]

MAX_TABLES = 1024
LARGEST_LANE = 2**40
_EXACT = 0.0  # in place of a step, for a field that is never sent roughly
_STEP = struct.Struct("<d")
_USUAL_STEP = 1 / 1024
_TRANSFORM_STEPS = {"position": 1 / 512, "rotation": 1 / 2048, "scale": 1 / 1024}
_STEPS = 1e-30, 1e30


class Layout:
    """A moving value is a row of *lanes*: whole numbers of steps, one for each of its numbers."""

    def __init__(self, info: ComponentInfo, steps: dict[str, float]) -> None:
        self.info = info
        self.steps = steps
        self.is_object = not info.fields and info.storage is not Storage.TAG
        self.fields = [field for field in info.fields if field.name in steps]
        self.columns = [info.fields.index(field) for field in self.fields]
        self.dtype = np.dtype([(f.name, f.dtype.newbyteorder("<"), f.shape) for f in self.fields])
        self.exact_fields = [field.name for field in self.fields if steps[field.name] == _EXACT]
        self._spans: list[tuple[Field, slice]] = []
        self.lanes = 0
        for field in self.fields:
            if steps[field.name] != _EXACT:
                start, self.lanes = self.lanes, self.lanes + math.prod(field.shape)
                self._spans.append((field, slice(start, self.lanes)))

    def quantize(self, rows: Rows, out: Lanes) -> NDArray[np.bool_] | None:
        """Fill `out`. If some rows are not finite or are too large, say which are sound."""
        by_lane = np.empty(out.shape[::-1])  # so that NumPy's inner loops are long
        scaled = by_lane.T
        with np.errstate(all="ignore"):
            for field, span in self._spans:
                values = rows[field.name].reshape(len(rows), span.stop - span.start)
                by_lane[span] = values.T
                by_lane[span] /= self.steps[field.name]
            np.rint(scaled, out=scaled)
            fits = np.abs(scaled) < LARGEST_LANE
        if fits.all():
            out[:] = scaled
            return None
        out[:] = np.where(fits, scaled, 0)
        return np.asarray(fits.all(axis=1))

    def overlay(self, rows: Rows, lanes: Lanes) -> None:
        """Put lanes into exact rows, but keep each number that is as good as its lane."""
        known = np.empty_like(lanes)
        sound = self.quantize(rows, known)
        differs = known != lanes
        if sound is not None:
            differs[~sound] = True
        with np.errstate(all="ignore"):
            for field, span in self._spans:
                shape = (len(rows), *field.shape)
                rough = (lanes[:, span] * self.steps[field.name]).reshape(shape)
                np.copyto(rows[field.name], rough, "unsafe", differs[:, span].reshape(shape))

    def describe(self) -> bytes:
        parts = [blob(self.info.name.encode()), blob(self.info.cls.__module__.encode())]
        parts += [varint(self.is_object), varint(len(self.fields))]
        for field in self.fields:
            parts += [blob(_signature(field).encode()), _STEP.pack(self.steps[field.name])]
        return b"".join(parts)


def _signature(field: Field) -> str:
    return f"{field.name} {field.dtype.newbyteorder('<').str} {list(field.shape)}"


def _is_marked(annotation: Any) -> bool:
    notes = get_args(annotation)
    if get_origin(annotation) is Annotated and any(isinstance(note, Refers) for note in notes):
        return True
    return any(map(_is_marked, notes))


def layout_of(cls: type, precision: Mapping[str, float | None]) -> Layout:
    """Raises TypeError or ValueError for a class or a precision that cannot be sent."""
    if not isinstance(cls, type):
        raise TypeError(f"replicate takes component classes, not {cls!r:.60}")
    info = info_of(cls)
    if info.transient and cls is not PlaybackRates:
        raise ValueError(f"{info.name} is transient, so it cannot be replicated")
    described = {field.name: field for field in component_fields(cls)}
    steps = {}
    for field in info.fields:
        if info.relation or _is_marked(described[field.name].annotation):
            steps[field.name] = _EXACT
        elif cls in SMOOTHED:
            steps[field.name] = _TRANSFORM_STEPS[field.name]
        else:
            steps[field.name] = _USUAL_STEP if field.dtype.kind == "f" else 1.0
    for name, step in precision.items():
        if name not in steps:
            raise ValueError(f"precision names {name!r}, which is no numeric field of {info.name}")
        if step is None:
            if cls in SMOOTHED or info.relation or not described[name].has_default:
                raise ValueError(f"{info.name}.{name} cannot be left out")
            del steps[name]
        elif not isinstance(step, int | float | np.number) or not _STEPS[0] <= step <= _STEPS[1]:
            raise ValueError(f"The precision of {info.name}.{name} is above zero, not {step!r}")
        elif steps[name] == _EXACT or np.dtype(described[name].dtype).kind != "f":
            raise ValueError(f"{info.name}.{name} is always sent exactly")
        else:
            steps[name] = float(step)
    return Layout(info, steps)


def describe_all(layouts: Sequence[Layout]) -> bytes:
    return varint(len(layouts)) + b"".join(layout.describe() for layout in layouts)


def read_layouts(reader: Reader, packer: Packer, allowed: set[type] | None) -> list[Layout]:
    """Raises Refused, with a sentence, where this game's components are not the server's."""
    layouts = [_read_layout(reader, packer, allowed) for _ in range(reader.varint(MAX_TABLES))]
    if len({layout.info for layout in layouts}) != len(layouts):
        raise ProtocolError("a component is listed twice")
    return layouts


def _read_layout(reader: Reader, packer: Packer, allowed: set[type] | None) -> Layout:
    name, module = reader.text(200), reader.text(200)
    info = info_of(PlaybackRates)
    try:
        if name != info.name:
            info = packer.find_component(name, module)
    except ValueError:
        lack = f"The server sends the component {printable(name)}, which this game does not have."
        raise Refused(lack) from None
    if allowed is not None and info.cls not in allowed:
        raise Refused(f"The server sends the component {info.name}, which is not in replicate.")
    is_object = bool(reader.varint(1))
    sent = {reader.text(300): reader.unpack(_STEP)[0] for _ in range(reader.varint(1024))}
    ours = layout_of(info.cls, {})
    steps = {f.name: sent[_signature(f)] for f in info.fields if _signature(f) in sent}
    optional = {field.name for field in component_fields(info.cls) if field.has_default}
    if info.cls in (*SMOOTHED, PlaybackRates) or info.relation:
        optional = set()
    same_order = list(sent) == [_signature(f) for f in info.fields if f.name in steps]
    if is_object != ours.is_object or not same_order or ours.steps.keys() - steps.keys() - optional:
        raise Refused(f"The server's component {info.name} has other fields than this game's.")
    for field, step in steps.items():
        if step != _EXACT and (ours.steps[field] == _EXACT or not _STEPS[0] <= step <= _STEPS[1]):
            raise Refused(f"The server sends {info.name}.{field} in a way that this game cannot.")
    return Layout(info, steps)


def grown(array: NDArray[Any], length: int, fill: object = 0) -> NDArray[Any]:
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    if fill != 0:
        larger[:] = fill
    larger[: len(array)] = array
    return larger


def slots_bytes(slots: Slots) -> bytes:
    """Write ascending slots as their gaps, which compress to almost nothing."""
    if not len(slots):
        return varint(0)
    return varint(len(slots)) + (np.diff(slots, prepend=-1) - 1).astype("<u4").tobytes()


def read_slots(reader: Reader, limit: int) -> Slots:
    """Return distinct, ascending slots, all below `limit`."""
    gaps = reader.array("<u4", reader.varint(limit))
    slots = np.cumsum(gaps.astype(np.int64) + 1) - 1
    if len(slots) and slots[-1] >= limit:
        raise ProtocolError("an entity's slot is out of range")
    return slots
