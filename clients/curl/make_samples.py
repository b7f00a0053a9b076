"""Draws the sample images, with nothing but the standard library:  make_samples.py FOLDER

frame-N.png   a ball that moves by (9, 4) a frame, over ground that moves by (-6, -2)
person-P-N.png   drawings of three faces, each in four poses
"""

import math
import random
import struct
import sys
import zlib
from collections.abc import Callable
from pathlib import Path

Colour = tuple[float, float, float]
Scene = Callable[[int, int], Colour]

WIDTH, HEIGHT, FRAMES = 320, 240, 8
FACE_WIDTH, FACE_HEIGHT, POSES = 92, 112, 4
LATTICE = random.Random(1).choices([i / 128 - 1 for i in range(256)], k=64 * 64)


def write_png(path: Path, width: int, height: int, scene: Scene) -> None:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    rows = (b"\0" + bytes(min(max(int(c), 0), 255) for x in range(width) for c in scene(x, y)) for y in range(height))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"".join(rows))) + chunk(b"IEND", b"")
    )


def noise(x: float, y: float) -> float:
    """Smooth, in -1..1, with features about 1 apart."""
    left, top = math.floor(x), math.floor(y)
    across, down = (t * t * (3 - 2 * t) for t in (x - left, y - top))
    a, b, c, d = (LATTICE[(top + j) % 64 * 64 + (left + i) % 64] for j in (0, 1) for i in (0, 1))
    return (a + (b - a) * across) * (1 - down) + (c + (d - c) * across) * down


def mix(below: Colour, above: Colour, cover: float) -> Colour:
    cover = min(max(cover, 0), 1)
    return (
        below[0] + cover * (above[0] - below[0]),
        below[1] + cover * (above[1] - below[1]),
        below[2] + cover * (above[2] - below[2]),
    )


def ground_at(x: int, y: int) -> Colour:
    land = noise(x / 60, y / 60) + 0.4 * noise(x / 19 + 9, y / 19)
    grain = 26 * noise(x / 7 + 30, y / 7) + 14 * noise(x / 3, y / 3 + 20)
    red, green, blue = mix((60, 120, 170), (105, 150, 80), 8 * land + 2)
    return (red + grain, green + grain, blue + grain)


def frame(ground: list[list[Colour]], number: int) -> Scene:
    def scene(x: int, y: int) -> Colour:
        below, dx, dy = ground[y + 2 * number][x + 6 * number], x + 0.5 - 80 - 9 * number, y + 0.5 - 100 - 4 * number
        if (radius := math.hypot(dx, dy)) > 25:
            return below
        shade = 1 - math.hypot(dx + 8, dy + 8) / 70 + 0.15 * noise(dx / 4, dy / 4)
        return mix(below, (255 * shade, 60 * shade, 40 * shade), 24.5 - radius)

    return scene


def face(person: int, pose: int) -> Scene:
    cheeks, hair_line, eyes_apart, mouth = [(34, 30, 15, 14), (28, 42, 11, 8), (39, 18, 19, 19)][person]
    shift, light = random.Random(10 * person + pose).uniform(-1.5, 1.5), 0.94 + 0.04 * pose

    def scene(x: int, y: int) -> Colour:
        def oval(centre_x: float, centre_y: float, half_width: float, half_height: float) -> float:
            reach = math.hypot((x - 46 - shift - centre_x) / half_width, (y - centre_y) / half_height)
            return (1 - reach) * min(half_width, half_height) + 0.5

        colour = mix((205, 215, 225), (60 + 50 * person, 45 + 30 * person, 35), oval(0, 50, cheeks + 5, 46))
        skin = (230 - 30 * person, 185 - 30 * person, 150 - 28 * person)
        colour = mix(colour, skin, min(oval(0, 60, cheeks, 46), y - hair_line))
        for side in (-eyes_apart, eyes_apart):
            colour = mix(mix(colour, (250, 250, 250), oval(side, 54, 7, 4)), (40, 40, 50), oval(side, 54, 3, 3))
        colour = mix(
            mix(colour, (160, 115, 90), oval(0, 71, 4 + person, 2)), (160, 60, 60), oval(0, 86, mouth, 2 + pose)
        )
        return (light * colour[0], light * colour[1], light * colour[2])

    return scene


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for person, letter in enumerate("abc"):
        for pose in range(POSES):
            write_png(folder / f"person-{letter}-{pose}.png", FACE_WIDTH, FACE_HEIGHT, face(person, pose))
    ground = [[ground_at(x, y) for x in range(WIDTH + 6 * FRAMES)] for y in range(HEIGHT + 2 * FRAMES)]
    for number in reversed(range(FRAMES)):
        write_png(folder / f"frame-{number}.png", WIDTH, HEIGHT, frame(ground, number))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
