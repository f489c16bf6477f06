"""How emitters and live particles go into a snapshot, so that a loaded game goes on exactly."""

from typing import Any

import numpy as np

from ...ecs import register_codec
from ...support import AssetError
from .. import _checks as check
from .._material import Image
from ._emitter import ParticleEmitter
from ._layout import ROW_TYPES, SAME_TIME, Rows
from ._pool import Pool


def _save_emitter(emitter: ParticleEmitter) -> dict[str, Any]:
    return {name: value for name, value in vars(emitter).items() if not name.startswith("_")}


def _load_emitter(saved: dict[str, Any]) -> ParticleEmitter:
    if not isinstance(saved.get("texture"), Image | None):  # never a path, which would be opened
        raise AssetError("the texture of an emitter is damaged")
    return ParticleEmitter(**saved)


def _save_pool(pool: Pool) -> dict[str, Any]:
    """Styles are numbered by their keys, so that equal games give equal bytes."""
    rows = {name: array[: pool.count] for name, array in pool.rows._asdict().items()}
    _, first, which = np.unique(pool.styles["key"][rows["style"]], True, True)
    emitters = [pool.emitters[number] for number in rows["style"][first].tolist()]
    rows["style"] = which.astype(np.int32)
    return {"emitters": emitters, "rows": rows, "bursts": pool.bursts, "step": pool.step}


def _load_pool(saved: dict[str, Any]) -> Pool:
    """Kernels index by these rows unchecked."""
    pool, rows = Pool(), Rows(**saved["rows"])
    count, emitters = len(rows.age), saved["emitters"]
    for name, array, (dtype, shape) in zip(Rows._fields, rows, ROW_TYPES, strict=True):
        fits = type(array) is np.ndarray and (array.dtype, array.shape) == (dtype, (count, *shape))
        if not fits:
            raise AssetError(f"the {name} of the particles is damaged")
    if not all(type(emitter) is ParticleEmitter for emitter in emitters):
        raise AssetError("the emitters of the particles are damaged")
    if count and not 0 <= rows.style.min() <= rows.style.max() < len(emitters):
        raise AssetError("the style of the particles is damaged")
    if not (np.isfinite(rows.age) & (rows.life >= SAME_TIME) & (rows.life <= check.LARGEST)).all():
        raise AssetError("the life of the particles is damaged")
    numbers = np.array([pool.style_of(emitter) for emitter in emitters], np.int32)
    pool.reserve(count)
    for target, array in zip(pool.rows, rows._replace(style=numbers[rows.style]), strict=True):
        target[:count] = array
    pool.count = count
    pool.bursts = check.whole("the count of bursts", saved["bursts"], 2**62)
    pool.step = check.number("the step of the particles", saved["step"])
    return pool


register_codec(ParticleEmitter, serialize=_save_emitter, deserialize=_load_emitter)
register_codec(
    Pool, serialize=_save_pool, deserialize=_load_pool, name="tecs.ParticlePool", resource=True
)
