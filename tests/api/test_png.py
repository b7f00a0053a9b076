"""Which PNG files are read, and which are refused as damaged."""

import struct
import zlib

import numpy as np
import pytest


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def noise(width, height):
    return np.random.default_rng(width).integers(0, 64, (height, width), np.uint8)


def stream_of(image):
    return zlib.compress(np.pad(image, ((0, 0), (1, 0))).tobytes())


def png(image, *chunks):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *image.shape[::-1], 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + chunk(b"IEND", b"")


def read(api, file, **arguments):
    return api.post("/v1/process?format=raw", file, **arguments)


@pytest.mark.parametrize("size", [(1, 1), (700, 300)])
def test_rows_may_be_cut_into_any_chunks(api, size):
    image = noise(*size)
    stream = stream_of(image)
    for cuts in ([stream], [stream[:1], b"", stream[1:-2], stream[-2:]]):
        file = png(image, chunk(b"tEXt", b"a\0b"), *(chunk(b"IDAT", cut) for cut in cuts), chunk(b"tEXt", b"c\0d"))
        assert read(api, file + b"trailing bytes").content == image.tobytes()


def test_every_changed_byte_is_refused(api):
    image = noise(6, 5)
    file = png(image, chunk(b"IDAT", stream_of(image)))
    for place in range(4, file.index(b"IEND") - 4):
        read(api, file[:place] + bytes([file[place] ^ 4]) + file[place + 1 :], expect=(400, 413))


def test_damage_under_a_right_crc_is_refused(api):
    image = noise(40, 30)
    stream, half = stream_of(image), len(stream_of(image)) // 2
    for chunks in (
        [chunk(b"IDAT", stream[:-1] + bytes([stream[-1] ^ 1]))],
        [chunk(b"IDAT", stream[:half])],
        [chunk(b"IDAT", stream_of(image[:-1]))],
        [chunk(b"IDAT", zlib.compress(b"\7" * 41 * 30))],  # no such filter
        [chunk(b"IDAT", stream[:half]), chunk(b"tEXt", b"a\0b"), chunk(b"IDAT", stream[half:])],
        [],
    ):
        assert read(api, png(image, *chunks), expect=400).json()["code"] == "bad_image"


def test_a_damaged_comment_loses_no_pixels(api):
    image = noise(40, 30)
    file = png(image, chunk(b"tEXt", b"a\0b")[:-1] + b"?", chunk(b"IDAT", stream_of(image)))
    assert read(api, file).content == image.tobytes()
