import io
import struct
import zlib

import numpy as np
import PIL.Image
import pytest

from tecs import AssetError
from tecs.support._images import decode_image, read_image

pytestmark = pytest.mark.filterwarnings("error")
PIXELS = np.random.default_rng(0).integers(1, 256, (5, 7, 4), np.uint8)


def encoded(picture, format="PNG", **options):
    out = io.BytesIO()
    picture.save(out, format, **options)
    return out.getvalue()


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TGA"])
def test_pixels_come_back_top_row_first(format):
    image = decode_image(encoded(PIL.Image.fromarray(PIXELS), format, lossless=True), "x")
    assert np.array_equal(image, PIXELS)
    assert not image.flags.writeable


def test_jpeg_is_opaque():
    image = decode_image(encoded(PIL.Image.new("RGB", (9, 4), (200, 90, 30)), "JPEG"), "x")
    np.testing.assert_allclose(image[2, 8], (200, 90, 30, 255), atol=2)


def test_palette_with_transparency():
    picture = PIL.Image.frombytes("P", (2, 1), bytes([1, 0]))
    picture.putpalette([10, 20, 30, 40, 50, 60])
    image = decode_image(encoded(picture, transparency=bytes([7, 200])), "x")
    assert image.tolist() == [[[40, 50, 60, 200], [10, 20, 30, 7]]]


def test_grey_of_8_and_16_bits():
    for grey in (np.array([[0, 100, 255]], np.uint8), np.array([[0, 25700, 65535]], np.uint16)):
        image = decode_image(encoded(PIL.Image.fromarray(grey), transparency=0), "x")
        assert image.tolist() == [[[0, 0, 0, 0], [100, 100, 100, 255], [255] * 4]]


@pytest.mark.parametrize("size", [(20000, 1), (10000, 10000), (60000, 60000)])
def test_size_is_checked_before_decoding(size):
    data = bytearray(encoded(PIL.Image.fromarray(PIXELS)))
    data[16:24] = struct.pack(">II", *size)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(AssetError, match="huge: the image is too large"):
        decode_image(bytes(data), "huge")


def test_damaged_and_unlisted_files_raise_asset_error(tmp_path):
    picture = PIL.Image.fromarray(PIXELS)
    for data in (b"", b"words", encoded(picture)[:90], encoded(picture, "TIFF")):
        with pytest.raises(AssetError, match=r"^image 3: "):
            decode_image(data, "image 3")
    for path in (tmp_path, tmp_path / "absent.png"):
        with pytest.raises(AssetError, match=path.name):
            read_image(path)
