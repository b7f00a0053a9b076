"""The commands. Each returns how many of its inputs were refused."""

import contextlib
from argparse import Namespace
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from ..client import Client
from ..images import Array
from ..results import Box
from ..transport import Refused
from .sources import entries_of, expand, images_in, open_clip
from .table import table

T = TypeVar("T")
PARALLEL_REQUESTS = 4
FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".tif": "tiff", ".tiff": "tiff"}


def progress(items: Iterable[T], total: int | None, unit: str) -> Iterable[T]:
    """A bar on standard error, if that is a terminal."""
    return tqdm(items, total=total, unit=unit, disable=None)


def or_refusal(call: Callable[[], T]) -> T | Refused:
    """A refusal of this one image is returned. One that would meet every image is raised."""
    try:
        return call()
    except Refused as refusal:
        if refusal.status in (400, 409, 413, 415, 422) and not refusal.code.endswith("_parameter"):
            return refusal
        raise


def annotation(stack: contextlib.ExitStack, path: Path | None, rate: float) -> Callable[[Array], None] | None:
    if not path:
        return None
    from .video import video_writer

    return stack.enter_context(video_writer(path, rate))


def enrol(client: Client, arguments: Namespace) -> int:
    files = [file for folder in entries_of(arguments.folder) if folder.is_dir() for file in images_in(folder)]
    if not files:
        raise ValueError(f"{arguments.folder} should hold a folder of images for each person.")
    model, refused = client.model(arguments.model), 0
    try:
        client.create_model(model.name, **({"input": "crop"} if arguments.crop else {}))
    except Refused as refusal:
        if refusal.code != "missing_scope":  # a key that may only enrol can still fill a model that exists
            raise

    def send(file: Path) -> str | Refused | None:
        return or_refusal(lambda: model.enrol(file.parent.name, file, **arguments.options)[0].id)

    with (
        table(arguments.output, arguments.json, ["subject", "file", "id", "error"]) as write,
        ThreadPoolExecutor(PARALLEL_REQUESTS) as pool,
    ):
        for file, result in zip(files, progress(pool.map(send, files), len(files), "image"), strict=True):
            refused += isinstance(result, Refused)
            outcome = (None, result.detail) if isinstance(result, Refused) else (result, None)
            write(file.parent.name, str(file), *outcome)
    return refused


def identify(client: Client, arguments: Namespace) -> int:
    files, model, refused = expand(arguments.images), client.model(arguments.model), 0
    if arguments.annotate:
        from .video import with_boxes, write_jpeg

        arguments.annotate.mkdir(parents=True, exist_ok=True)
    with table(arguments.output, arguments.json, ["file", "subject", "similarity", *Box._fields, "error"]) as write:
        for number, file in enumerate(progress(files, len(files), "image")):
            faces = or_refusal(partial(model.identify, file, **arguments.options))
            if isinstance(faces, Refused) or not faces:
                refused += isinstance(faces, Refused)
                write(str(file), *[None] * 6, faces.detail if isinstance(faces, Refused) else "No face was found.")
                continue
            for face in faces:
                similarity = face.candidates[0].similarity if face.candidates else None
                write(str(file), face.subject, similarity, *face.box, None)
            if arguments.annotate:
                boxes = [(face.box, face.subject or "?", face.subject is not None) for face in faces]
                write_jpeg(arguments.annotate / f"{number}-{file.stem}.jpg", with_boxes(file, boxes))
    return refused


def track(client: Client, arguments: Namespace) -> int:
    if not arguments.box and not {"faces", "model"} & arguments.options.keys():
        raise ValueError("There is nothing to track. Give --box X,Y,W,H, or -s faces=true.")
    clip = open_clip(arguments.video)
    columns = ["frame", "target", "status", "confidence", *Box._fields, "subject"]
    with contextlib.ExitStack() as stack:
        annotate, session = annotation(stack, arguments.annotate, clip.rate), None
        write = stack.enter_context(table(arguments.output, arguments.json, columns))
        for frame in progress(clip.frames, clip.count, "frame"):
            if session:
                session.update(frame)
            else:
                session = stack.enter_context(client.track(frame, *arguments.box, **arguments.options))
                if not session.targets:
                    raise ValueError("The first frame shows no face to track.")
            for target in session.targets:
                write(session.frame, target.id, target.status, target.confidence, *target.window, target.subject)
            if annotate:
                from .video import with_boxes

                boxes = [(t.window, t.subject or str(t.id), t.status == "tracking") for t in session.targets]
                annotate(with_boxes(frame, boxes))
    return 0


def flow(client: Client, arguments: Namespace) -> int:
    clip = open_clip(arguments.video)
    columns = ["frame", "median_u", "median_v", "mean", "largest", "scene_cut"]
    if arguments.fields:
        arguments.fields.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        annotate = annotation(stack, arguments.annotate, clip.rate)
        write = stack.enter_context(table(arguments.output, arguments.json, columns))
        session = stack.enter_context(client.flow_session(next(clip.frames), **arguments.options))
        for frame in progress(clip.frames, clip.count and clip.count - 1, "frame"):
            motion = session.update(frame)
            lengths = np.linalg.norm(motion.field, axis=2)
            figures = [*np.median(motion.field, axis=(0, 1)), lengths.mean(), lengths.max()]
            write(session.frame, *(round(float(figure), 3) for figure in figures), motion.scene_cut)
            if arguments.fields:
                np.save(arguments.fields / f"{session.frame:06}.npy", motion.field)
            if annotate:
                from .video import flow_colours

                annotate(flow_colours(motion.field, max(arguments.max, 0.001)))
    return 0


def mosaic(client: Client, arguments: Namespace) -> int:
    if (file_format := FORMATS.get(arguments.image.suffix.lower())) is None:
        raise ValueError(f"--image takes a name that ends in one of {', '.join(FORMATS)}.")
    clip, refused = open_clip(arguments.frames), 0
    columns = ["frame", "file", "shift_x", "shift_y", "angle", "overlap", "residual", "error"]
    with (
        table(arguments.output, arguments.json, columns) as write,
        client.mosaic_session(next(clip.frames), **arguments.options) as session,
    ):
        for frame in progress(clip.frames, clip.count and clip.count - 1, "frame"):
            name = str(frame) if isinstance(frame, Path) else None
            placed = or_refusal(partial(session.add, frame))
            if isinstance(placed, Refused):
                refused += 1
                write(session.frame, name, *[None] * 5, placed.detail)
            else:
                write(session.frame, name, *placed.shift, placed.angle, placed.overlap, placed.residual, None)
        arguments.image.write_bytes(session.image(format=file_format))
    return refused


def register(client: Client, arguments: Namespace) -> int:
    found = client.register(arguments.a, arguments.b, **arguments.options)
    cells = [f"m{row}{column}" for row in range(3) for column in range(3)]
    with table(arguments.output, arguments.json, ["shift_x", "shift_y", "angle", "residual", *cells]) as write:
        write(*found.shift, found.angle, found.residual, *found.matrix.ravel().tolist())
    return 0
