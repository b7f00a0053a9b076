"""Times enrolment, training and identification through HTTP as a gallery of generated faces grows.

galleries.py URL [SUBJECTS...]

Each subject has 20 images of 48 x 48 pixels, so 5,000 subjects need a server with --max-body-mb 256.
"""

import hashlib
import statistics
import struct
import sys
import time
import uuid
from collections.abc import Callable

import numpy as np
import requests

SIDE, EACH, REPEATS = 48, 20, 21


def faces_of(person: int, count: int) -> list[bytes]:
    chance = np.random.default_rng(person)
    pixels = chance.integers(0, 192, SIDE * SIDE, np.uint8) + chance.integers(0, 64, (count, SIDE * SIDE), np.uint8)
    return [b"P5 %d %d 255\n" % (SIDE, SIDE) + row.tobytes() for row in pixels]


def exported(subjects: int) -> bytes:
    fields = [b'{"input": "crop"}']
    for person in range(subjects):
        for shot, file in enumerate(faces_of(person, EACH)):
            fields += [b"p%d" % person, str(uuid.UUID(int=person * EACH + shot)).encode(), file]
    body = b"sightd model\n\1\0\0\0" + b"".join(struct.pack("<I", len(field)) + field for field in fields)
    return body + hashlib.blake2b(body, digest_size=16).digest()


def milliseconds(call: Callable[[int], requests.Response], repeats: int = REPEATS) -> float:
    """The median."""
    times = []
    for number in range(repeats):
        start = time.perf_counter()
        call(number).raise_for_status()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def measure(url: str, subjects: int) -> None:
    session, model = requests.Session(), f"{url}/v1/models/galleries-benchmark"
    file, probe, newcomer = exported(subjects), faces_of(0, EACH + 1)[-1], faces_of(subjects, REPEATS)
    session.delete(model)
    figures = {
        "import": milliseconds(lambda _: session.post(f"{model}/import", file), 1),
        "train": milliseconds(lambda _: session.post(f"{model}/train"), 1),
        "identify": milliseconds(lambda _: session.post(f"{model}/identify", probe)),
        "enrol": milliseconds(lambda number: session.post(f"{model}/subjects/new/images", newcomer[number])),
        "identify after that": milliseconds(lambda _: session.post(f"{model}/identify", probe), 1),
    }
    assert session.post(f"{model}/identify", probe).json()["faces"][0]["subject"] == "p0"
    megabytes = session.get(model).json()["device_bytes"] / 1e6
    session.delete(model)
    listed = ", ".join(f"{name} {value:.2f} ms" for name, value in figures.items())
    print(f"{subjects * EACH} images, {megabytes:.0f} MB on the device: {listed}", flush=True)


if __name__ == "__main__":
    for count in sys.argv[2:] or ["5", "500"]:
        measure(sys.argv[1], int(count))
