"""A shader material's uniforms, in arrays that Panda3D reads in place at every draw."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ..gfx import MaterialShader


def _storage(glsl_type: str, value: NDArray[Any]) -> tuple[Any, NDArray[Any]]:
    """Return an array for Panda3D, and a view of it that is indexed like `value`."""
    if not glsl_type.startswith("mat"):
        array = (p3d.PTA_float if value.dtype.kind == "f" else p3d.PTA_int).empty_array(value.size)
        return array, np.asarray(memoryview(array)).reshape(value.shape)
    side = value.shape[-1]
    count = value.size // side**2
    # Panda3D takes a lone mat3 from the corner of a 4x4 matrix.
    array = (p3d.PTA_LMatrix3f if side == 3 and count > 1 else p3d.PTA_LMatrix4f).empty_array(count)
    columns = np.asarray(memoryview(array))
    return array, columns[:, :side, :side].swapaxes(1, 2)


class ShaderInputs:
    """Changing a uniform makes no new render state."""

    def __init__(self, shader: MaterialShader) -> None:
        self._uniforms = uniforms = shader.uniforms
        self._revision = -1
        self.arrays: dict[str, Any] = {}
        self._views: dict[str, NDArray[Any]] = {}
        for name, value in uniforms.arrays.items():
            self.arrays[name], self._views[name] = _storage(uniforms.type_of(name), value)
        self.sync()

    def sync(self) -> None:
        uniforms = self._uniforms
        if uniforms.revision == self._revision:
            return
        self._revision = uniforms.revision
        for name, view in self._views.items():
            view[...] = uniforms.arrays[name]
