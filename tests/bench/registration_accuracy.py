"""Measures a running server's registration and mosaics on real photos.

    PYTHONPATH=tests/api python tests/bench/registration_accuracy.py URL FOLDER

FOLDER holds aerial/*.jpg, photos of 2000x1500 from which views with known transforms are cut, and
oxford/SCENE/{imgN.png,H1toN*.txt}.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import requests
from pictures import encode
from views import apply, as_bytes, corner_error, pose, view

SIZE = (640, 512)
CENTRE = np.array([1000, 750])
PAIRS = 36


def poses_of(kind: str, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    step, turn = random.uniform(-0.45, 0.45, 2) * SIZE, random.uniform(-180, 180)
    if kind == "apart":
        return pose(500, 750 + step[1], size=SIZE), pose(1500, 750 - step[1], turn, size=SIZE)
    if kind == "zoomed":
        close = pose(*CENTRE + step, turn, 2.5 / 2 ** random.uniform(1, 2), size=SIZE)
        return close, pose(*CENTRE, zoom=2.5, size=SIZE)
    if kind == "tilted":
        return pose(*CENTRE, size=SIZE), pose(*CENTRE + step / 5, turn, 1, random.uniform(30, 60), SIZE)
    if kind == "turned":
        return pose(*CENTRE, size=SIZE), pose(*CENTRE + step / 2, turn, random.uniform(0.6, 1.6), size=SIZE)
    return pose(*CENTRE, size=SIZE), pose(*CENTRE + step, turn / 60, random.uniform(0.97, 1.03), size=SIZE)


def photograph(plane: np.ndarray, to_photo: np.ndarray, random: np.random.Generator, lens: float = 0) -> np.ndarray:
    image = view(plane.astype("f4"), to_photo, SIZE, lens) * random.uniform(0.8, 1.1)
    return as_bytes(image + random.normal(0, random.uniform(1, 5), image.shape))


def error_of(url: str, a: np.ndarray, b: np.ndarray, truth: np.ndarray, model: str) -> float:
    """The mean distance of a's corners from their true places in b; infinite if the pair is refused."""
    reply = requests.post(f"{url}/v1/register?model={model}", files={"a": encode(a, "pgm"), "b": encode(b, "pgm")})
    if reply.status_code == 422:
        return np.inf
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (np.array(a.shape[::-1]) - 1)
    return np.linalg.norm(apply(reply.json()["matrix"], corners) - apply(truth, corners), axis=1).mean()


def generated_error(url: str, kind: str, photo: np.ndarray, random: np.random.Generator) -> float:
    to_a, to_b = poses_of(kind, random)
    planes = (photo[..., 2], 255 - photo[..., 0]) if kind == "cross-band" else (photo[..., 1],) * 2
    a, b = photograph(planes[0], to_a, random), photograph(planes[1], to_b, random)
    return error_of(url, a, b, np.linalg.inv(to_b) @ to_a, "homography" if kind == "tilted" else "affine")


def loop_errors(url: str, photo: np.ndarray, lens: float, random: np.random.Generator) -> list[float]:
    """Of each frame's worst corner, in a session of 21 frames that ends beside the first."""
    places = [CENTRE + np.array([560 * np.cos(turn), 390 * np.sin(turn)]) for turn in np.arange(21) * 2 * np.pi / 21]
    poses = [pose(*place, *random.uniform((-3, 0.98), (3, 1.02)), size=SIZE) for place in places]
    frames = [encode(photograph(photo[..., 1], to_photo, random, lens), "pgm") for to_photo in poses]
    session = f"{url}/v1/sessions/accuracy"
    replies = [requests.put(f"{session}?kind=mosaic", frames[0])]
    replies += [requests.post(f"{session}/frames", frame) for frame in frames[1:]]
    requests.delete(session)
    truths = np.linalg.inv(poses[0]) @ poses
    return [corner_error(reply.json()["matrix"], truth, SIZE) for reply, truth in zip(replies, truths, strict=True)]


def report(label: str, errors: list[float]) -> None:
    counts = [sum(error < limit for error in errors) for limit in (1, 3, 20, np.inf)]
    print(f"{label:12}{len(errors):6}{np.median(errors):11.3f}", *(f"{count:8}" for count in counts), flush=True)


def main(url: str, folder: Path) -> None:
    random = np.random.default_rng(0)
    photos = [cv2.imread(str(file)) for file in sorted(folder.glob("aerial/*.jpg"))]
    print("kind         pairs  median px   < 1 px   < 3 px  < 20 px answered")
    for kind in ("near", "turned", "cross-band", "zoomed", "tilted", "apart"):
        report(kind, [generated_error(url, kind, photos[i % len(photos)], random) for i in range(PAIRS)])
    errors = []
    for truth in sorted(folder.glob("oxford/*/H1to*.txt")):
        a, b = (cv2.imread(str(truth.with_name(f"img{n}.png")), cv2.IMREAD_GRAYSCALE) for n in (1, truth.stem[-1]))
        errors.append(error_of(url, a, b, np.loadtxt(truth), "homography"))
    report("oxford", errors)
    for lens in (0, -0.12):
        loops = np.array([loop_errors(url, photo, lens, random) for photo in photos])
        print(f"{len(loops)} loops, lens {lens}: last frame within {loops[:, -1].max():.2f} px, all {loops.max():.2f}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
