"""Gathers the licences of all that a build bundles."""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

_LICENSE_FILE = re.compile(r"(licen[cs]e|copying|notice|ofl)[\w.-]*(?<!\.py)(?<!\.pyc)", re.I)
_ALWAYS = ("voxolith", "pyinstaller")  # one may be an editable install; the other is the program
_PANDA_PARTS = {
    "libCg": "NVIDIA's Cg runtime, which NVIDIA's Cg Toolkit licence lets you pass on",
    "cg.": "NVIDIA's Cg runtime, which NVIDIA's Cg Toolkit licence lets you pass on",
    "libp3openal_audio": "OpenAL Soft, under the GNU LGPL: https://openal-soft.org",
    "libp3ffmpeg": "FFmpeg, under the GNU LGPL: https://ffmpeg.org/legal.html",
    "libp3assimp": "Assimp, under a BSD licence: https://www.assimp.org",
    "libpandabullet": "Bullet, under the zlib licence: https://pybullet.org",
}


def write_licenses(bundled: list[str], folder: Path) -> None:
    """Give each bundled package a folder of its licence files, and list all in `README.txt`."""
    folder.mkdir()
    left = {os.path.realpath(file) for file in bundled}
    lines = [_python(folder)]
    packages = {package.name.lower(): package for package in metadata.distributions()}
    for name, package in sorted(packages.items()):
        root = os.path.realpath(str(package.locate_file("")))
        own = left & {os.path.normpath(os.path.join(root, file)) for file in package.files or ()}
        if own or name in _ALWAYS:
            left -= own
            lines.append(_package(package, folder / name))
            lines += _parts_of_panda(own) if name == "panda3d" else []
    libraries = [Path(file) for file in sorted(left) if _is_system_library(Path(file))]
    lines += [_system_library(library, folder) for library in libraries]
    heading = "This game includes the software below. Each folder here holds one's licence.\n\n"
    (folder / "README.txt").write_text(heading + "\n".join(lines) + "\n", encoding="utf-8")


def _keep(files: list[Path], folder: Path) -> str:
    """Copy licence files, and return what the list says of them."""
    for number, file in enumerate(files):
        folder.mkdir(exist_ok=True)
        name = f"{number}-{file.name}" if (folder / file.name).exists() else file.name
        shutil.copyfile(file, folder / name)
    return f"see {folder.name}/" if files else "it came with no licence file"


def _python(folder: Path) -> str:
    homes = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    files = [file for home in homes for file in home.glob("LICENSE*.txt")]
    return f"Python {platform.python_version()}: PSF-2.0; {_keep(files, folder / 'python')}"


def _package(package: metadata.Distribution, folder: Path) -> str:
    files = [
        Path(str(package.locate_file(file)))
        for file in package.files or ()
        if _LICENSE_FILE.fullmatch(file.name) or file.parts[1:2] == ("licenses",)
    ]
    facts = package.metadata
    stated = [*facts.get_all("License-Expression", []), *facts.get_all("License", [])]
    stated += [
        line.split(" :: ")[-1] for line in facts.get_all("Classifier", []) if "License" in line
    ]
    names = [name + "; " for name in stated if "\n" not in name]
    kept = _keep([file for file in files if file.is_file()], folder)
    return f"{package.name} {package.version}: {''.join(names[:1])}{kept}"


def _parts_of_panda(files: set[str]) -> list[str]:
    names = [Path(file).name for file in files]
    parts = [
        text for start, text in _PANDA_PARTS.items() if any(n.startswith(start) for n in names)
    ]
    return [f"    with {text}" for text in parts]


def _is_system_library(file: Path) -> bool:
    is_library = re.search(r"\.(so(\.\d+)*|dll|dylib)$", file.name, re.I)
    is_pythons = "python" in file.name.lower()
    return bool(is_library) and not is_pythons


def _system_library(library: Path, folder: Path) -> str:
    """Python's own needs, such as SQLite. Debian and its kin keep a licence for each."""
    files = []
    if shutil.which("dpkg"):
        search = ["dpkg", "--search", f"*/{library.name}"]
        owner = subprocess.run(search, capture_output=True, text=True).stdout.partition(":")[0]
        files = [file for file in [Path("/usr/share/doc", owner, "copyright")] if file.is_file()]
    if not files:
        return f"{library.name}: it came with Python, whose manual gives its licence"
    return f"{library.name}: {_keep(files, folder / library.name.partition('.')[0])}"
