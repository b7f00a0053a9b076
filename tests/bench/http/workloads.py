"""The jobs that load.py sends. Their images are generated, or read from the folder that SIGHTD_TEST_DATA names:
faces/orl/SUBJECT/*.pgm, faces/groups/*.jpg, track/Basketball/*.jpg, flow/video/*.jpg and register/aerial/*.jpg."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import urllib3

sys.path.append(str(Path(__file__).parents[2] / "api"))
from people import crop
from pictures import discs, encode, texture

DATA = os.environ.get("SIGHTD_TEST_DATA")
BOUNDARY = "benchmark-boundary"
EIGENFACES = {"input": "crop", "method": "eigenfaces", "width": 92, "height": 112, "components": 100}


@dataclass
class Workload:
    path: str
    bodies: list
    opening: str = ""  # the query that opens each client's session
    content_type: str = "application/octet-stream"
    gallery: list = field(default_factory=list)


def jpeg(image):
    return encode(image, "jpg", cv2.IMWRITE_JPEG_QUALITY, 85)


def scene(width, height, seed=0):
    """Smooth enough to compress as a photo does."""
    return cv2.resize(texture(width // 2, height // 2, seed, 3), (width, height), interpolation=cv2.INTER_CUBIC)


def real(pattern, flags=cv2.IMREAD_COLOR_RGB):
    return [(file.parent.name, cv2.imread(str(file), flags)) for file in sorted(Path(DATA).glob(pattern))]


def there_and_back(files):
    return files + files[-2:0:-1]


def eigenfaces():
    generated = [(f"p{i // 10}", crop(i // 10, i, (92, 112))) for i in range(400)]
    gallery = [(name, encode(image)) for name, image in (real("faces/orl/*/*.pgm", 0) if DATA else generated)]
    return Workload("/v1/models/load/identify", [file for _, file in gallery[::4]], gallery=gallery)


def detect():
    photos = [image for _, image in real("faces/groups/*.jpg")] if DATA else [scene(640, 480, i) for i in range(8)]
    return Workload("/v1/faces/detect", [jpeg(cv2.resize(photo, (640, 480))) for photo in photos])


def track(options=""):
    if DATA:
        frames = [cv2.resize(image, (640, 480)) for _, image in real("track/Basketball/00[01]*.jpg")]
    else:
        frames = [
            discs((238 + 3 * i, 282, 30, (0, 200, 0)), size=(640, 480), background=scene(640, 480)) for i in range(20)
        ]
    return Workload("/frames", there_and_back(list(map(jpeg, frames))), f"?kind=track&box=219,237,38,90{options}")


def overlapping_pair(photo, chance):
    """640 x 512, overlapping by about 40 to 90%, turned by up to 3 degrees and scaled by up to 3%, with noise."""
    photo = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    move = chance.uniform(0.05, 0.35, 2) * (640, 512) * chance.choice([-1, 1], 2)
    for sign in (-0.5, 0.5):
        centre = np.array(photo.shape[::-1]) / 2 + sign * move
        matrix = cv2.getRotationMatrix2D(
            centre.tolist(), sign * chance.uniform(0, 3), 1 + sign * chance.uniform(0, 0.03)
        )
        matrix[:, 2] += (320, 256) - centre
        view = cv2.warpAffine(photo, matrix, (640, 512), flags=cv2.INTER_CUBIC)
        yield jpeg((view + chance.normal(0, 3, view.shape)).clip(0, 255).astype(np.uint8))


def pairs(path, files):
    bodies = [urllib3.encode_multipart_formdata(dict(zip("ab", pair, strict=True)), BOUNDARY)[0] for pair in files]
    return Workload(path, bodies, content_type=f"multipart/form-data; boundary={BOUNDARY}")


def register():
    photos = [image for _, image in real("register/aerial/*.jpg")] if DATA else [scene(1200, 1000)]
    chance = np.random.default_rng(0)
    return pairs("/v1/register", [overlapping_pair(photos[i % len(photos)], chance) for i in range(12)])


def flow(query):
    if DATA:
        files = [file.read_bytes() for file in sorted(Path(DATA).glob("flow/video/*.jpg"))]
    else:
        files = [jpeg(scene(1100, 436)[:, 5 * i : 5 * i + 1024]) for i in range(8)]
    return Workload(f"/frames{query}", there_and_back(files), "?kind=flow")


WORKLOADS = {
    "eigenfaces": eigenfaces,
    "detect": detect,
    "classic-camshift": lambda: track("&method=classic-camshift"),
    "track": track,
    "register": register,
    "flow-flo": lambda: flow("?format=flo"),
    "flow-json-step8": lambda: flow("?step=8"),
    "flow-json": lambda: flow(""),
}
