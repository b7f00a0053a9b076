"""Image files as people have them, read back through /v1/process and compared with other libraries."""

import io
import struct

import cv2
import numpy as np
import pytest
import tifffile
from pictures import decode, encode, swap_red_and_blue, texture
from PIL import Image, ImageOps

PHOTO = cv2.GaussianBlur(texture(211, 173, 1, 3), (0, 0), 2)


def read(api, file, query="", **arguments):
    reply = api.post(f"/v1/process?format=tiff{query}", file, **arguments)
    return tifffile.imread(io.BytesIO(reply.content)) if reply.ok else reply.json()


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def by_pillow(file):
    return np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("RGB"))


def as_rgb(image):
    return np.atleast_3d(image)[..., [0, 0, 0] if image.ndim == 2 or image.shape[2] < 3 else [0, 1, 2]]


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).max()


CASES = [
    ("JPEG", "RGB", {}), ("JPEG", "RGB", {"progressive": True}), ("JPEG", "RGB", {"subsampling": 0}),
    ("JPEG", "RGB", {"restart_marker_blocks": 3}), ("JPEG", "L", {}), ("JPEG", "CMYK", {}),
    ("PNG", "RGB", {}), ("PNG", "RGBA", {}), ("PNG", "P", {}), ("PNG", "LA", {}), ("PNG", "1", {}),
    ("WEBP", "RGB", {}), ("WEBP", "RGBA", {"lossless": True}), ("GIF", "P", {}),
    ("BMP", "RGB", {}), ("BMP", "P", {}), ("BMP", "1", {}), ("PPM", "RGB", {}), ("PPM", "L", {}),
    ("TIFF", "RGB", {"compression": "tiff_lzw"}), ("TIFF", "RGB", {"compression": "jpeg"}), ("TIFF", "P", {}),
    ("TIFF", "CMYK", {}), ("TIFF", "1", {"compression": "group4"}),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "mode", "options"), CASES)
def test_files_read_as_pillow_reads_them_and_cut_ones_are_refused(api, kind, mode, options):
    file = saved(Image.fromarray(PHOTO).convert(mode), kind, **options)
    assert distance(as_rgb(read(api, file)), by_pillow(file)) <= 2
    assert read(api, file[: len(file) * 2 // 3], expect=400)["code"] in ("truncated_image", "bad_image")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_rotation_is_applied(api, kind):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        file = saved(Image.fromarray(PHOTO), kind, exif=exif)
        assert distance(read(api, file), by_pillow(file)) <= 2


@pytest.mark.parametrize("kind", ["WEBP", "GIF", "PNG"])
def test_an_animation_gives_its_first_frame(api, kind):
    file = saved(Image.fromarray(PHOTO), kind, save_all=True, append_images=[Image.fromarray(~PHOTO)])
    assert distance(as_rgb(read(api, file)), by_pillow(file)) <= 2


def test_a_first_frame_may_cover_part_of_a_webp(api):
    frame = np.zeros((60, 80, 4), np.uint8)
    frame[20:, 30:] = 255
    file = saved(Image.fromarray(frame), "WEBP", save_all=True, append_images=[Image.fromarray(~frame)], lossless=True)
    assert np.array_equal(read(api, file)[..., 3], frame[..., 3])


def test_a_tiffs_preview_is_never_taken_for_the_image(api):
    def with_preview(**options):
        with tifffile.TiffWriter(file := io.BytesIO()) as writer:
            writer.write(PHOTO[::4, ::4], subfiletype=1, **options)
            writer.write(PHOTO)
        return file.getvalue()

    assert np.array_equal(read(api, with_preview()), PHOTO)
    assert "raw file" in read(api, with_preview(subifds=1), expect=415)["detail"]
    tifffile.imwrite(overview := io.BytesIO(), PHOTO, subfiletype=1)
    assert np.array_equal(read(api, overview.getvalue()), PHOTO)


@pytest.mark.parametrize("options", [{}, {"imagej": True, "truncate": True}, {"volumetric": True}])
def test_a_tiff_stack_is_refused(api, options):
    tifffile.imwrite(file := io.BytesIO(), np.zeros((5, 20, 30), np.uint8), **options)
    assert "one page" in read(api, file.getvalue(), expect=415)["detail"]


@pytest.mark.parametrize(("mode", "compression"), [("RGB", "jpeg"), ("YCbCr", "jpeg"), ("1", "group4")])
def test_a_tiff_whose_strip_ends_early_is_refused(api, mode, compression):
    file = bytearray(saved(Image.fromarray(PHOTO[:64]).convert(mode), "TIFF", compression=compression))
    counts = tifffile.TiffFile(io.BytesIO(file)).pages[0].tags["StripByteCounts"]
    struct.pack_into("<H", file, counts.valueoffset, counts.value[0] // 2)
    assert read(api, bytes(file), expect=400)["code"] == "bad_image"


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("RGB", "tiff_adobe_deflate"), ("P", "tiff_adobe_deflate"), ("RGB", "tiff_lzw"), ("RGB", "packbits"),
     ("1", "group3"), ("1", "group4"), ("1", "tiff_ccitt")],
)  # fmt: skip
def test_a_tiff_whose_last_strip_ends_in_zeros_is_refused(api, mode, compression):
    """As a download that stopped leaves a file whose space was reserved."""
    image = Image.fromarray(texture(211, 173, 1, 3)).convert(mode)
    file = bytearray(saved(image, "TIFF", compression=compression, strip_size=2000))
    assert distance(as_rgb(read(api, bytes(file))), by_pillow(bytes(file))) <= 2
    page = tifffile.TiffFile(io.BytesIO(file)).pages[0]
    lost, end = page.databytecounts[-1] // 2, page.dataoffsets[-1] + page.databytecounts[-1]
    file[end - lost : end] = bytes(lost)
    assert read(api, bytes(file), expect=400)["code"] == "bad_image"


@pytest.mark.parametrize("compression", ["tiff_adobe_deflate", "jpeg"])
def test_a_tiff_whose_strip_has_another_size_shows_nothing_of_an_earlier_image(api, compression):
    file = bytearray(saved(Image.fromarray(PHOTO[:64]), "TIFF", compression=compression))
    width = tifffile.TiffFile(io.BytesIO(file)).pages[0].tags["ImageWidth"]
    struct.pack_into("<H", file, width.valueoffset, 400 if compression == "jpeg" else 100)
    assert read(api, bytes(file), expect=400)["code"] == "bad_image"


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(("depth", "no_data"), [(np.uint16, None), (np.uint8, 255), (np.int16, -9999)])
def test_the_tiles_that_a_sparse_tiff_leaves_out_have_no_data(api, compression, depth, no_data):
    image = np.full((16, 48), no_data or 0, depth)
    image[:, 16:32] = np.arange(16)
    tags = [(42113, "s", 0, str(no_data))] if no_data else []
    tifffile.imwrite(file := io.BytesIO(), image, tile=(16, 16), compression=compression, extratags=tags)
    expected = read(api, file.getvalue())
    file.seek(0)
    for tag in map(tifffile.TiffFile(file).pages[0].tags.get, ("TileOffsets", "TileByteCounts")):
        tag.overwrite((0, tag.value[1], 0))
    assert np.array_equal(read(api, file.getvalue()), expected, equal_nan=True)


def test_a_tiffs_bits_may_be_in_reverse_order(api):
    file = saved(Image.fromarray(PHOTO), "TIFF", compression="tiff_adobe_deflate", tiffinfo={266: 2})
    assert np.array_equal(read(api, file), PHOTO)


def test_a_tiffs_alpha_is_divided_out_or_refused(api):
    tifffile.imwrite(file := io.BytesIO(), np.uint8([[[20, 0, 51, 51], [1, 2, 3, 255]]]), extrasamples=["assocalpha"])
    assert read(api, file.getvalue()).tolist() == [[[100, 0, 255, 51], [1, 2, 3, 255]]]
    assert "alpha" in read(api, saved(Image.new("PA", (9, 9)), "TIFF"), expect=415)["detail"]


def test_a_tiffs_last_strip_may_be_padded(api):
    image = np.full((32, 50), 9, np.uint8)
    tifffile.imwrite(file := io.BytesIO(), image, rowsperstrip=16, compression="zlib")
    file.seek(0)
    tifffile.TiffFile(file).pages[0].tags["ImageLength"].overwrite(20)
    assert np.array_equal(read(api, file.getvalue()), image[:20])


@pytest.mark.parametrize("interlace", [False, True])
def test_a_gif_keeps_its_transparency_and_must_hold_all_its_rows(api, interlace):
    file = saved(Image.fromarray(PHOTO).convert("P"), "GIF", interlace=interlace, transparency=7, optimize=False)
    expected = np.array(Image.open(io.BytesIO(file)).convert("RGBA"))
    assert np.array_equal(read(api, file), expected * (expected[..., 3:] > 0))
    taller = file.replace(struct.pack("<HH", 211, 173), struct.pack("<HH", 211, 200), 2)
    assert read(api, taller, expect=400)["code"] == "bad_image"


def test_a_cut_jpeg_with_an_end_marker_shows_nothing_of_an_earlier_one(api):
    file = encode(texture(640, 480, 2, 3), "jpg")
    read(api, file)
    assert read(api, file[: len(file) // 2] + b"\xff\xd9", expect=400)["code"] == "bad_image"


def test_data_after_a_jpeg_is_ignored(api):
    """Phones append a video to a motion photo."""
    file = encode(PHOTO, "jpg")
    assert distance(read(api, file + b"\0\0\0\x18ftypmp42" * 99), decode(file)) <= 1


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">"},
        {"tile": (32, 48), "compression": "zlib"},
        {"planarconfig": "separate"},
        {"bigtiff": True},
    ],
)
@pytest.mark.parametrize("depth", [np.uint16, np.float32, np.int8, np.int16, np.int32, np.uint32, np.float64])
def test_tiff_bands_keep_their_values(api, options, depth):
    least, most = (np.iinfo(depth).min, np.iinfo(depth).max) if np.issubdtype(depth, np.integer) else (-6e4, 6e4)
    bands, file = np.random.default_rng(0).uniform(least, most, (70, 90, 5)).astype(depth), io.BytesIO()
    stored = bands.transpose(2, 0, 1) if "planarconfig" in options else bands
    tifffile.imwrite(file, stored, photometric="minisblack", **{"planarconfig": "contig"} | options)
    assert np.array_equal(read(api, file.getvalue()), bands.astype(np.float32))


def test_no_data_in_signed_samples_becomes_nan(api):
    tifffile.imwrite(file := io.BytesIO(), np.int16([[-9999, -5, 7]]), extratags=[(42113, "s", 0, "-9999")])
    assert np.array_equal(read(api, file.getvalue()), [[np.nan, -5, 7]], equal_nan=True)


@pytest.mark.parametrize("ending", ["png", "ppm"])
def test_sixteen_bits_are_kept(api, ending):
    deep = PHOTO.astype(np.uint16) * 251
    assert np.array_equal(read(api, encode(deep, ending)), deep)


def test_raw_frames(api):
    nv12 = np.random.default_rng(0).integers(16, 235, (60, 64), np.uint8)
    assert distance(read(api, nv12.tobytes(), "&raw=nv12:64x40"), cv2.cvtColor(nv12, cv2.COLOR_YUV2RGB_NV12)) <= 1
    assert np.array_equal(read(api, nv12.tobytes(), "&raw=gray:64x60"), nv12)
    assert np.array_equal(read(api, nv12.tobytes(), "&raw=rgba:16x60"), nv12.reshape(60, 16, 4))


@pytest.mark.parametrize(
    ("start", "named"),
    [
        (b"\0\0\0\x18ftypheic", "HEIC"),
        (b"\0\0\0\x1cftypavif", "AVIF"),
        (b"%PDF-1.7", "PDF"),
        (b"hello", "no known"),
        (b"II*\0\x10\0\0\0CR\2", "Canon raw"),
        (b"RIFF1234AVI ", "AVI"),
        (b"photos/a.jpg" * 30, "put @"),
    ],
)
def test_other_formats_are_named(api, start, named):
    assert named in read(api, start + bytes(99), expect=415)["detail"]


def test_real_files(api, data):
    endings = (".png", ".jpg", ".bmp", ".pgm", ".ppm", ".tiff", ".webp")
    files = [path for path in sorted(data.glob("formats/*/*")) if path.suffix in endings]
    assert len(files) > 200
    for path in files:
        if path.name.startswith("x") or path.name == "monkey12.jpg":
            read(api, path.read_bytes(), expect=(400, 415))
            continue
        expected = swap_red_and_blue(cv2.imread(str(path), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH))
        assert distance(as_rgb(read(api, path.read_bytes())), expected) <= 2, path
