"""Between what a caller has and the bytes that the server reads and writes."""

import io
import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import tifffile
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Image: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Array
"""A file's path, a file's bytes, or pixels as height x width or height x width x bands."""


def encode(image: Image, bgr: bool) -> bytes:
    if isinstance(image, np.ndarray):
        return encode_array(image, bgr)
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    return Path(image).read_bytes()


def encode_array(pixels: Array, bgr: bool) -> bytes:
    """As a TIFF with no compression, which is lossless for every depth and costs a copy."""
    if pixels.ndim not in (2, 3) or pixels.size == 0:
        raise ValueError(f"An image is height x width, or height x width x bands. This array is {pixels.shape}.")
    if pixels.dtype.kind == "f":
        pixels = pixels.astype(np.float32, copy=False)
    elif pixels.dtype.kind == "b":
        pixels = pixels * np.uint8(255)
    elif pixels.dtype.kind != "u" or pixels.itemsize > 2:
        raise TypeError(f"Pixels are uint8, uint16, float or bool. Convert this {pixels.dtype} array with astype().")
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    file = io.BytesIO()
    tifffile.imwrite(
        file,
        swap_red_and_blue(pixels) if bgr else pixels,
        photometric="rgb" if is_colour(pixels) else "minisblack",
        planarconfig="contig" if pixels.ndim == 3 else None,
        metadata=None,
    )
    return file.getvalue()


def is_colour(pixels: Array) -> bool:
    """Four bands of 8 bits are colour and alpha. Deeper ones are taken for a multispectral capture."""
    return pixels.ndim == 3 and (pixels.shape[2] == 3 or (pixels.shape[2] == 4 and pixels.dtype == np.uint8))


def swap_red_and_blue(pixels: Array) -> Array:
    return np.take(pixels, [2, 1, 0, 3][: pixels.shape[2]], axis=2) if is_colour(pixels) else pixels


def decode_tiff(file: bytes) -> Array:
    return np.asarray(tifffile.imread(io.BytesIO(file)))


def decode_raw(samples: bytes, description: str) -> Array:
    """`description` is an X-Image header, such as 640x480x3:u8."""
    size, depth = description.split(":")
    width, height, bands = map(int, size.split("x"))
    pixels = np.frombuffer(samples, {"u8": "u1", "u16": "<u2", "f32": "<f4"}[depth]).copy()
    return pixels.reshape((height, width) if bands == 1 else (height, width, bands))


def decode_flo(file: bytes) -> NDArray[np.float32]:
    width, height = np.frombuffer(file, "<i4", count=2, offset=4)
    return np.frombuffer(file, "<f4", offset=12).reshape(height, width, 2).astype(np.float32)
