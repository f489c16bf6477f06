"""A file taken apart, so that it can be damaged behind its checksums, compression and syntax.

`case_of` takes out slashes and no fault adds one, so a case names only files in the working folder.
"""

import copy
import json
import marshal
import struct
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

_WHOLE = [-1, 0, 1, 2, 3, 4, 7, 255, 256, 257, 65535, 65536, 2**31 - 1, -(2**31), 2**63, 10**400]
_REAL = [0.0, 0.5, -0.5, 1e-30, 1e9, 3e38, -3e38, 1e300, float("inf"), float("nan")]
_TEXT = ["", "x", "-1", "nan", "9e99", "0 0", "2147483647 0 -2147483648", "\0", "\ud800", "a" * 300]
_OTHER = [None, True, False, [], [0], [[]], {}]
_PATCHES = [
    *(bytes([n]) for n in (0, 1, 2, 127, 128, 255)),
    *(struct.pack("<i", n) for n in (0, 1, -1, 256, 65536, 2**31 - 1, -(2**31))),
    *(struct.pack("<f", x) for x in (1e-30, 3e38, float("inf"), float("nan"))),
    *(struct.pack("<d", x) for x in (1e300, float("inf"), float("nan"))),
]


class Case(NamedTuple):
    tree: Any  # the structure, as JSON values
    blobs: list[bytes]  # the bulk data, unpacked
    scars: list[tuple[int, bytes]]  # for the finished file: a patch at a place, or b"" to cut there

    def pack(self) -> bytes:
        return marshal.dumps(tuple(self))

    @classmethod
    def unpack(cls, data: bytes) -> "Case":
        return cls(*marshal.loads(data))

    def scarred(self, data: bytes, reach: int | None = None) -> bytes:
        """Apply the scars. Patches fall within the first `reach` bytes."""
        for place, patch in self.scars:
            if patch:
                data = _patched(data, place % (reach or len(data) or 1), patch)
            else:
                data = data[: place % (len(data) or 1)]
        return data


def case_of(tree: Any, blobs: Any = ()) -> Case:
    tree = json.loads(json.dumps(tree))
    for owner, key in list(_places(tree)):
        if isinstance(owner[key], str):
            owner[key] = owner[key].translate(dict.fromkeys(b"/\\%", "_")).replace("..", "_")
    return Case(tree, list(map(bytes, blobs)), [])


def mutated(case: Case, rng: Random) -> Case:
    """Return a copy with one to three faults."""
    case = Case.unpack(case.pack())
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        roll = rng.random()
        if roll < 0.04:
            case.scars.append((rng.getrandbits(24), rng.choice([b"", rng.randbytes(1), b"\xff"])))
        elif roll < 0.3 and case.blobs:
            index = rng.randrange(len(case.blobs))
            case.blobs[index] = _damaged(case.blobs[index], rng)
        elif places := list(_places(case.tree)):
            _change(places, rng)
    return case


def _places(node: Any) -> Iterator[tuple[Any, Any]]:
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])


def _change(places: list[tuple[Any, Any]], rng: Random) -> None:
    (owner, key), (donor, its_key) = rng.choice(places), rng.choice(places)
    old, roll = owner[key], rng.random()
    if roll < 0.1:
        del owner[key]
    elif roll < 0.2 and isinstance(owner, list):
        owner.insert(key, copy.deepcopy(old))
    elif roll < 0.2:
        owner[str(its_key)] = copy.deepcopy(donor[its_key])
    elif roll < 0.35:
        owner[key] = copy.deepcopy(rng.choice(rng.choice([_WHOLE, _REAL, _TEXT, _OTHER])))
    elif roll < 0.75 and type(old) is int:
        owner[key] = rng.choice([old + 1, old - 1, rng.randrange(16), rng.choice(_WHOLE)])
    elif roll < 0.75 and type(old) is float:
        owner[key] = rng.choice([-old, old * 1000, *_REAL])
    elif roll < 0.5 and type(old) is str:
        owner[key] = rng.choice(_TEXT)
    else:
        alike = [o[k] for o, k in places if type(o[k]) is type(old)]
        owner[key] = copy.deepcopy(rng.choice(alike))


def _damaged(blob: bytes, rng: Random) -> bytes:
    patch, roll = rng.choice([rng.randbytes(1), rng.choice(_PATCHES)]), rng.random()
    place = rng.randrange(min(len(blob), rng.choice([128, len(blob)])) + 1)
    if roll < 0.1:
        return blob[:place] if roll < 0.05 else blob + patch
    return _patched(blob, place - place % len(patch), patch)


def _patched(data: bytes, place: int, patch: bytes) -> bytes:
    return (data[:place] + patch + data[place + len(patch) :])[: len(data)]
