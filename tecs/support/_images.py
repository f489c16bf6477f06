"""Image files to RGBA pixels, with a size limit and one kind of error."""

import io
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _ktx2
from ._errors import AssetError

# Plain rasters only: some of Pillow's other readers run outside programs.
FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TGA")
MAX_SIDE = 16384
MAX_PIXELS = 8192 * 8192


def read_image(path: str | os.PathLike[str], max_side: int = MAX_SIDE) -> NDArray[np.uint8]:
    """Decode an image file. Raises `AssetError` if it is missing, damaged or too large."""
    file = Path(path)
    try:
        if file.exists() and not file.is_file():
            raise AssetError(f"{file}: not a file")
        data = file.read_bytes()
    except (OSError, ValueError) as error:
        raise AssetError(f"{file}: {getattr(error, 'strerror', None) or error}") from error
    return decode_image(data, str(file), max_side)


def decode_image(data: bytes, what: str, max_side: int = MAX_SIDE) -> NDArray[np.uint8]:
    """Decode the bytes of an image file, ignoring colour profiles and EXIF turns as glTF asks.

    Raises `AssetError`, beginning with `what`. The size is checked before any pixel is decoded.
    """
    if data.startswith(_ktx2.MAGIC):
        pixels = _decode_ktx2(data, what, max_side)
    else:
        pixels = _decode_raster(data, what, max_side)
    pixels.flags.writeable = False
    return pixels


def _is_too_large(size: tuple[int, int], max_side: int) -> bool:
    return max(size) > max_side or size[0] * size[1] > MAX_PIXELS


def _too_large(what: str, max_side: int) -> AssetError:
    return AssetError(
        f"{what}: the image is too large (the limits are {max_side} pixels a side "
        f"and {MAX_PIXELS:,} in all)"
    )


def _decode_ktx2(data: bytes, what: str, max_side: int) -> NDArray[np.uint8]:
    try:
        image = _ktx2.Ktx2(data)
        if _is_too_large(image.size, max_side):
            raise _too_large(what, max_side)
        return image.pixels()
    except ValueError as error:
        raise AssetError(f"{what}: {error}") from None


def _decode_raster(data: bytes, what: str, max_side: int) -> NDArray[np.uint8]:
    import PIL.Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with PIL.Image.open(io.BytesIO(data), formats=FORMATS) as picture:
                if _is_too_large(picture.size, max_side):
                    raise PIL.Image.DecompressionBombError
                return _rgba(picture)
    except PIL.Image.DecompressionBombError:
        raise _too_large(what, max_side) from None
    except PIL.UnidentifiedImageError:
        raise AssetError(f"{what}: not a readable image ({', '.join(FORMATS)}, KTX2)") from None
    except Exception as error:  # Pillow's decoders raise many types
        raise AssetError(f"{what}: the image is damaged ({error})") from error


def _rgba(picture: Any) -> NDArray[np.uint8]:
    if not picture.mode.startswith("I"):
        return np.asarray(picture if picture.mode == "RGBA" else picture.convert("RGBA"))
    # Pillow's own conversion clips 16-bit grey where it should scale it.
    grey = np.asarray(picture).astype(np.uint32)
    pixels = np.empty((*grey.shape, 4), np.uint8)
    pixels[..., :3] = ((grey + 128) // 257)[..., None]
    pixels[..., 3] = np.where(grey == picture.info.get("transparency", -1), 0, 255)
    return pixels
