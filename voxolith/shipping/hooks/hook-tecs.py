"""PyInstaller's hook for `tecs`."""

from voxolith.shipping import _hooks

# A kernel's cache is keyed by its source, and the shaders lie beside theirs.
module_collection_mode = "py"
hiddenimports = _hooks.modules_of("tecs") + _hooks.modules_of("fontpkg_inter")
hiddenimports += _hooks.installed("DracoPy", "meshopt", "opengl_basisu")
datas = _hooks.data_of("tecs") + [(str(_hooks.folder_of("panda3d") / "etc"), "panda3d/etc")]
datas += [entry for entry in _hooks.data_of("fontpkg_inter") if "Italic" not in entry[0]]
binaries = _hooks.panda_libraries(_hooks.DISPLAY_AND_SOUND)
