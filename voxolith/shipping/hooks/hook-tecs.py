"""PyInstaller's hook for `tecs`."""

from PyInstaller.utils.hooks import collect_data_files

from voxolith.shipping import _hooks

# A kernel's cache is keyed by its source, and the shaders lie beside theirs.
module_collection_mode = "py"
hiddenimports = _hooks.modules_of("tecs") + _hooks.installed("DracoPy", "meshopt", "opengl_basisu")
datas = _hooks.data_of("tecs") + [(str(_hooks.folder_of("panda3d") / "etc"), "panda3d/etc")]
binaries = _hooks.panda_libraries(_hooks.DISPLAY_AND_SOUND)
hiddenimports.append("fontpkg_inter")
datas += collect_data_files("fontpkg_inter", excludes=["**/*Italic*"])
