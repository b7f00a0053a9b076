"""Where frames come from: a folder of images, or a video file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..images import Array

IMAGE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


@dataclass(frozen=True)
class Clip:
    frames: Iterator[Path | Array]
    count: int | None
    rate: float = 25


def natural_order(path: Path) -> list[str | int]:
    """Puts frame-2 before frame-10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]


def entries_of(folder: Path) -> list[Path]:
    return sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=natural_order)


def images_in(folder: Path) -> list[Path]:
    return [path for path in entries_of(folder) if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()]


def expand(paths: list[Path]) -> list[Path]:
    """Files as they are, and the images in folders."""
    files = [file for path in paths for file in (images_in(path) if path.is_dir() else [path])]
    if not files:
        raise ValueError(f"There are no images in {paths[0]}.")
    return files


def open_clip(paths: list[Path]) -> Clip:
    if len(paths) == 1 and not paths[0].is_dir() and paths[0].suffix.lower() not in IMAGE_SUFFIXES:
        from .video import read_video

        return read_video(paths[0])
    files = expand(paths)
    return Clip(iter(files), len(files))
