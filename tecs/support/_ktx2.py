"""KTX 2 images with a Basis Universal payload, through the package of the `codecs` extra.

The native transcoder takes its sizes from the file, so each is checked here before it sees them.
"""

import importlib
import importlib.util
import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
_PACKAGE = "opengl_basisu"
_HEADER, _LEVEL = struct.Struct("<12s13I2Q"), struct.Struct("<3Q")
_ETC1S, _UASTC = 163, 166  # colour models
_PLAIN, _BASIS_LZ, _ZSTANDARD = 0, 1, 2  # supercompression schemes
_BLOCK_SIDE, _UASTC_BLOCK_BYTES = 4, 16
# In the data format descriptor: the colour model, the first sample's channel, a sample's size.
_MODEL_AT, _CHANNEL_AT, _SAMPLE_BYTES = 12, 31, 16
_ONE_SAMPLE_BYTES = 44
# The channels of two-channel images, which the transcoder returns with green in alpha.
_ETC1S_GGG, _UASTC_RRRG = 4, 5


class _Header(NamedTuple):
    magic: bytes
    vk_format: int
    type_size: int
    width: int
    height: int
    depth: int
    layers: int
    faces: int
    levels: int
    scheme: int
    descriptor_at: int
    descriptor_bytes: int
    metadata_at: int
    metadata_bytes: int
    codebooks_at: int
    codebooks_bytes: int


def can_decode_ktx2() -> bool:
    return importlib.util.find_spec(_PACKAGE) is not None


class Ktx2:
    """One file, checked. Raises `ValueError` with the cause."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._header = header = _Header(*_HEADER.unpack(self._part(0, _HEADER.size)))
        self.size = header.width, header.height
        if not (header.width and header.height) or header.depth or header.layers > 1:
            raise ValueError("a KTX2 image must be a single flat picture")
        if header.faces != 1:
            raise ValueError("a KTX2 image must be a single flat picture, not a cube map")
        if not 1 <= header.levels <= max(self.size).bit_length():
            raise ValueError(f"the KTX2 image cannot have {header.levels} mip levels")
        self._metadata = self._part(header.metadata_at, header.metadata_bytes)
        self._part(header.codebooks_at, header.codebooks_bytes)
        descriptor = self._part(header.descriptor_at, header.descriptor_bytes)
        model = descriptor[_MODEL_AT] if len(descriptor) >= _ONE_SAMPLE_BYTES else None
        schemes = {_ETC1S: (_BASIS_LZ,), _UASTC: (_PLAIN, _ZSTANDARD)}.get(model or 0, ())
        if header.vk_format or header.scheme not in schemes:
            raise ValueError("a KTX2 image must hold Basis Universal data, ETC1S or UASTC")
        channels = [channel & 15 for channel in descriptor[_CHANNEL_AT::_SAMPLE_BYTES]]
        self._green_in_alpha = channels[-1] == (_ETC1S_GGG if model == _ETC1S else _UASTC_RRRG)
        self._check_levels(model == _UASTC)

    def _part(self, start: int, length: int) -> bytes:
        if start + length > len(self._data):
            raise ValueError("the KTX2 image is cut short")
        return self._data[start : start + length]

    def _check_levels(self, is_uastc: bool) -> None:
        header = self._header
        index = self._part(_HEADER.size, header.levels * _LEVEL.size)
        for level, (start, length, unpacked) in enumerate(_LEVEL.iter_unpack(index)):
            if not length or start + length > len(self._data):
                raise ValueError("the KTX2 image is cut short")
            across, down = (-(-max(side >> level, 1) // _BLOCK_SIDE) for side in self.size)
            held = unpacked if header.scheme == _ZSTANDARD else length
            if is_uastc and held != across * down * _UASTC_BLOCK_BYTES:
                raise ValueError(f"level {level} of the KTX2 image has the wrong size")

    def pixels(self) -> NDArray[np.uint8]:
        """Return the largest level as RGBA, top row first."""
        try:
            library = importlib.import_module(_PACKAGE)
        except ImportError:
            raise ValueError(
                "a KTX2 image needs the codecs extra: pip install opengl-basisu"
            ) from None
        try:
            pixels = library.open(self._data).transcode(library.Target.RGBA8).data
        except (ValueError, RuntimeError, MemoryError) as error:
            raise ValueError(f"the KTX2 image is damaged ({error})") from None
        if self._green_in_alpha:
            pixels[..., 1] = pixels[..., 3]
            pixels[..., 2:] = (0, 255)
        if b"KTXorientation\0ru" in self._metadata:
            pixels = pixels[::-1]
        return np.ascontiguousarray(pixels)
