"""Packs the installed engine as a wheel, so that a project carries its own copy."""

import base64
import hashlib
import io
import zipfile
from importlib import metadata
from pathlib import Path

import tecs

_TAG = "py3-none-any"
_WHEEL = f"Wheel-Version: 1.0\nGenerator: voxolith\nRoot-Is-Purelib: true\nTag: {_TAG}\n"


def engine_wheel() -> tuple[str, bytes]:
    """Return the wheel's file name and contents."""
    try:
        installed = metadata.distribution("voxolith")
    except metadata.PackageNotFoundError:
        raise ValueError("Voxolith is not installed: run `pip install .` in its folder") from None
    stem = f"voxolith-{installed.version}"
    files = {}
    for package in (Path(tecs.__file__).parent, Path(__file__).parents[1]):
        for path in sorted(package.rglob("*")):
            if path.is_file() and "__pycache__" not in path.relative_to(package).parts:
                files[path.relative_to(package.parent).as_posix()] = path.read_bytes()
    facts = {
        "METADATA": installed.read_text("METADATA") or _from_egg_info(installed),
        "entry_points.txt": installed.read_text("entry_points.txt") or "",
        "WHEEL": _WHEEL,
    }
    files |= {f"{stem}.dist-info/{name}": text.encode() for name, text in facts.items()}
    record = f"{stem}.dist-info/RECORD"
    lines = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[record] = "".join([*lines, f"{record},,\n"]).encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as wheel:
        for name, data in files.items():
            wheel.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return f"{stem}-{_TAG}.whl", packed.getvalue()


def _from_egg_info(installed: metadata.Distribution) -> str:
    """An editable install leaves this older form in the checkout."""
    return installed.read_text("PKG-INFO") or ""


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
