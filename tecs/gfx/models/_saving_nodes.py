"""How a `ModelNode` goes into a snapshot: its file, its clip, and any retuned materials."""

import weakref
from typing import Any

from ...ecs import register_codec
from ...support import AssetError, found_path, saved_paths
from ..animation import Model, ModelNode
from ._library import load

_tuned: weakref.WeakValueDictionary[tuple[int, str], Model] = weakref.WeakValueDictionary()
_TUNABLE = ("name", "model", "metallic", "roughness")


def _save(node: ModelNode) -> dict[str, Any]:
    model, instance = node.model, node.instance
    if model.source is None:
        raise TypeError("A ModelNode can be saved only if its model came from a file")
    clip = instance.animation
    saved = {
        **saved_paths(model.source),
        "clip": clip,
        "clip_name": None if clip is None else model.animations[clip].name,
        **{name: getattr(instance, name) for name in ("time", "speed", "loop", "playing")},
    }
    if model.original is not None:
        saved["materials"] = [[getattr(m, name) for name in _TUNABLE] for m in model.materials]
    return saved


def _restore(saved: dict[str, Any]) -> ModelNode:
    path = found_path(saved)
    model = load(path)
    if (materials := saved.get("materials")) is not None:
        if len(materials) != len(model.materials):
            raise AssetError(f"{path} no longer has the materials that were saved")
        key, rows = (model.id, repr(materials)), iter(materials)

        def tune(info: Any) -> None:
            info.name, info.model, info.metallic, info.roughness = next(rows)

        model = _tuned.get(key) or _tuned.setdefault(key, load(path, material=tune))
    named = [i for i, clip in enumerate(model.animations) if clip.name == saved["clip_name"]]
    clip = saved["clip"] if saved["clip"] in named else saved["clip_name"]
    node = ModelNode(model, clip, time=saved["time"], loop=False)  # the end must not wrap to 0
    for name in ("speed", "loop", "playing"):
        setattr(node.instance, name, saved[name])
    return node


register_codec(ModelNode, serialize=_save, deserialize=_restore)
