"""PyInstaller's hook for `voxolith`."""

from voxolith.shipping import _hooks

module_collection_mode = "py"
hiddenimports = _hooks.modules_of("voxolith")
datas = _hooks.data_of("voxolith")
