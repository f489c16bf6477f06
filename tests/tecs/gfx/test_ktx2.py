"""KTX2 images, written here from UASTC blocks of one colour each, and from ETC1S blocks."""

import struct
import sys

import numpy as np
import pytest

from tecs import AssetError
from tecs.gfx import models
from tecs.support import decode_image
from tests.tecs.gfx.etc1s_files import AAA, GGG, RGB, RRR, etc1s, texels
from tests.tecs.gfx.gltf_files import File, data_uri, png

pytest.importorskip("opengl_basisu")
COLORS = np.array([[(255, 0, 0, 255), (0, 200, 0, 100)], [(1, 2, 3, 4), (9, 9, 250, 0)]], np.uint8)
PIXELS = COLORS.repeat(4, 0).repeat(4, 1)[:6, :7]
BASISU = "KHR_texture_basisu"


def ktx2(zstandard=False, channels=3, metadata=b"", **damage):
    one_color = 0b10111  # the five bits that start such a block
    blocks = b"".join(
        (int(color) << 5 | one_color).to_bytes(16, "little") for color in COLORS.view("<u4").flat
    )
    level = blocks
    if zstandard:  # a frame of one block that is stored as it is
        block_header = (len(blocks) << 3 | 1).to_bytes(3, "little")
        level = b"\x28\xb5\x2f\xfd\x20" + bytes([len(blocks)]) + block_header + blocks
    descriptor = struct.pack("<IIHH", 44, 0, 2, 40) + bytes([166, 1, 2, 0, 3, 3, 0, 0, 16])
    descriptor += bytes(7) + struct.pack("<HBB8xI", 0, 127, channels, 0xFFFFFFFF)
    pair = struct.pack("<I", len(metadata)) + metadata + bytes(-len(metadata) % 4)
    pairs = pair if metadata else b""
    header = {"format": 0, "type_size": 1, "width": 7, "height": 6, "depth": 0, "layers": 0}
    header |= {"faces": 1, "levels": 1, "scheme": 2 if zstandard else 0}
    header |= {"descriptor": 104, "descriptor_size": 44}
    header |= {"pairs": 148 if pairs else 0, "pairs_size": len(pairs), "books": 0, "books_size": 0}
    header |= {"start": 192, "size": len(level), "unpacked": len(blocks)}
    start = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<13I5Q", *(header | damage).values())
    return (start + descriptor + pairs).ljust(192, b"\0") + level


def random_blocks(seed, grey=False):
    """Two rows of three."""
    rng = np.random.default_rng(seed)

    def block():
        color = rng.integers(32, size=3).tolist()
        return color[:1] * 3 if grey else color, int(rng.integers(8)), rng.integers(4, size=(4, 4))

    return [[block() for _ in range(3)] for _ in range(2)]


def model_file(folder, required, image=None, **texture):
    file = File()
    packed = file.add("images", bufferView=file.view(image or ktx2()), mimeType="image/ktx2")
    file.add("images", uri=data_uri(png([[(5, 6, 7)]])))
    file.add("textures", extensions={BASISU: {"source": packed}}, **texture)
    material = file.add("materials", pbrMetallicRoughness={"baseColorTexture": {"index": 0}})
    file.node(mesh=file.mesh(material=material))
    file.json |= {"extensionsUsed": [BASISU], "extensionsRequired": [BASISU] if required else []}
    return file.save(folder)


@pytest.mark.parametrize("zstandard", [False, True])
def test_blocks_come_back_top_row_first_and_cropped(zstandard):
    assert np.array_equal(decode_image(ktx2(zstandard), "x"), PIXELS)


def test_an_image_stored_from_the_bottom_up():
    assert np.array_equal(decode_image(ktx2(metadata=b"KTXorientation\0ru\0"), "x"), PIXELS[::-1])


def test_a_two_channel_image_keeps_green_in_alpha():
    assert decode_image(ktx2(channels=5), "x")[5, 0].tolist() == [1, 4, 0, 255]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ({"format": 37}, "Basis Universal"),
        ({"scheme": 3}, "Basis Universal"),
        ({"faces": 6}, "cube map"),
        ({"layers": 2}, "single flat"),
        ({"width": 0}, "single flat"),
        ({"levels": 40}, "40 mip levels"),
        ({"width": 64}, "wrong size"),
        ({"zstandard": True, "unpacked": 2**40}, "wrong size"),
        ({"zstandard": True, "width": 2**15, "unpacked": 2**18}, "too large"),
        ({"zstandard": True, "size": 20}, "damaged"),
        ({"start": 2**64 - 8}, "cut short"),
        ({"descriptor": 2**32 - 4}, "cut short"),
        ({"books_size": 2**63}, "cut short"),
    ],
)
def test_a_damaged_image_is_refused(damage, words):
    with pytest.raises(AssetError, match=f"^leaf: .*{words}"):
        decode_image(ktx2(**damage), "leaf")


def test_an_image_cut_anywhere_is_refused():
    whole = ktx2()
    for length in range(12, len(whole)):
        with pytest.raises(AssetError, match="cut short"):
            decode_image(whole[:length], "x")


def test_a_model_reads_it_unless_it_has_the_plain_image_too(tmp_path):
    [packed] = models.load(model_file(tmp_path, True)).materials
    [plain] = models.load(model_file(tmp_path, False, source=1)).materials
    assert np.array_equal(packed.base_map.image.pixels, PIXELS)
    assert plain.base_map.image.pixels.tolist() == [[[5, 6, 7, 255]]]


def test_an_etc1s_block_is_a_color_and_four_offsets():
    image = etc1s(4, 1, {RGB: [[((31, 16, 0), 1, [[0, 1, 2, 3]] * 4)]]})  # (255, 132, 0), 5 and 17
    assert decode_image(image, "x").tolist() == [
        [[238, 115, 0, 255], [250, 127, 0, 255], [255, 137, 5, 255], [255, 149, 17, 255]]
    ]


def test_a_model_reads_etc1s_with_alpha(tmp_path):
    color, alpha = random_blocks(1), random_blocks(2, grey=True)
    path = model_file(tmp_path, True, etc1s(11, 6, {RGB: color, AAA: alpha}))
    expected = np.dstack([texels(color), texels(alpha)[..., 0]])[:6, :11]
    assert np.array_equal(models.load(path).materials[0].base_map.image.pixels, expected)


def test_two_channels_of_etc1s_are_red_and_green():
    red, green = random_blocks(3, grey=True), random_blocks(4, grey=True)
    pixels = decode_image(etc1s(12, 8, {RRR: red, GGG: green}), "x")
    assert np.array_equal(pixels[..., 0], texels(red)[..., 0])
    assert np.array_equal(pixels[..., 1], texels(green)[..., 0])
    assert (pixels[..., 2:] == (0, 255)).all()


def test_etc1s_cut_anywhere_or_without_its_codebooks_is_refused():
    whole = etc1s(12, 8, {RGB: random_blocks(5)})
    for length in range(12, len(whole)):
        with pytest.raises(AssetError, match="cut short"):
            decode_image(whole[:length], "x")
    with pytest.raises(AssetError, match="damaged"):
        decode_image(whole[:168] + bytes(4) + whole[172:], "x")


def test_without_the_extra(tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "opengl_basisu", None)
    with pytest.raises(AssetError, match="pip install opengl-basisu"):
        models.load(model_file(tmp_path, True))
    assert models.load(model_file(tmp_path, False)).materials[0].base_map is None
    assert "codecs extra" in caplog.text
