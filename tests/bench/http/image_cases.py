"""The requests that routes.py times, other than those on faces. Each function makes what its cases need."""

import functools

import numpy as np
import references
from pictures import discs, encode
from timing import COUNTS, SIZES, Case
from workloads import jpeg, scene


@functools.cache
def frames(size):
    """A disc moves one way, and the ground the other."""
    width, height = SIZES[size]
    ground = scene(width + 64, height, 77)
    balls = [(width / 2 + 2 * i, height / 2, height / 12, (250, 30, 30)) for i in range(4)]
    return [
        discs(ball, size=(width, height), background=ground[:, 7 * i : 7 * i + width]) for i, ball in enumerate(balls)
    ]


@functools.cache
def clip(size):
    return list(map(jpeg, frames(size)))


def post(label, path, peer=None, **arguments):
    return Case(label, "POST", path, arguments, peer, mixes=True)


def service(api, size):
    """These have no input, and so one size."""
    paths = ("/health/live", "/health/ready", "/metrics", "/openapi.json", "/v1/info", "/v1/operators")
    for path in (*paths, "/v1/operators/costs", "/", "/web/app.js") if size == "small" else ():
        yield Case(f"get {path}", "GET", path)


def pairs(api, size):
    a, b, *_ = files = clip(size)
    pair = {"a": a, "b": b}
    yield post("register", "/v1/register", lambda: references.register(a, b), files=pair)
    bands = dict(zip("abcd", files, strict=True))
    yield post("bands", "/v1/bands", lambda: [references.register(a, band) for band in files[1:]], files=bands)
    yield post("mosaic", "/v1/mosaic?format=jpeg", lambda: references.mosaic(files), files=[("f", f) for f in files])
    yield post("anomalies", "/v1/anomalies", lambda: references.anomalies(a), data=a)
    yield post("anomalies in a window", "/v1/anomalies?window=31", data=a)
    for preset, theirs in (("fast", references.DIS_FAST), ("balanced", references.DIS_MEDIUM), ("accurate", None)):
        peer = None if theirs is None else lambda theirs=theirs: references.Flow(a, theirs).step(b)
        yield post(f"flow {preset}", f"/v1/flow?format=flo&preset={preset}", peer, files=pair)
    for output in ("json", "half", "kitti", "color", "occlusion", "summary"):
        yield post(f"flow as {output}", f"/v1/flow?preset=fast&format={output}", files=pair)


def sessions(api, size):
    a, b, *_ = clip(size)
    width, height = SIZES[size]
    box = (width // 2 - height // 12, height * 5 // 12, height // 6, height // 6)
    track = f"kind=track&box={','.join(map(str, box))}&method="
    kinds = {name: track + name for name in ("fused", "camshift", "classic-camshift", "classic-meanshift")}
    peers = {
        "fused": lambda: references.Csrt(a, box),
        "classic-camshift": lambda: references.CamShift(a, box),
        "flow": lambda: references.Flow(a),
    }
    for name, query in (kinds | {"flow": "kind=flow", "mosaic": "kind=mosaic"}).items():
        path, peer = f"/v1/sessions/{name}-{size}", peers.get(name)
        reopen = functools.partial(api.put, f"{path}?{query}", a)
        yield Case(f"open {name}", "PUT", f"{path}?{query}", {"data": a}, peer)
        yield Case(f"delete {name}", "DELETE", path, before=reopen)
        if name == "fused":
            yield Case("delete target", "DELETE", f"{path}/targets/0", before=reopen)
        reopen()
        yield Case(f"get {name}", "GET", path)
        if name == "mosaic":
            yield Case("get mosaic image", "GET", f"{path}/image?format=jpeg")
            yield Case("frame mosaic", "POST", f"{path}/frames", {"data": b}, before=reopen)
        else:
            step = peer and functools.partial(peer().step, b)
            yield post(f"frame {name}", f"{path}/frames" + "?step=8" * (name == "flow"), step, data=b)


def session_lists(api, size):
    paths = [f"/v1/sessions/listed-{number}" for number in range(COUNTS[size])]
    for path in paths:
        api.put(f"{path}?kind=flow", clip("small")[0])
    yield Case("list sessions", "GET", "/v1/sessions?limit=1000")
    for path in paths:
        api.delete(path)


def operator_inputs(operator, size):
    a, b, *_ = frames(size)
    if operator["name"] == "merge":
        return [np.vstack(a.transpose(2, 0, 1))]
    if operator["name"] == "matmul":  # a band of the frame, so that the work grows as the pixels do
        return [a[..., 0], b[:128, :, 0].T]
    if operator["takes"] in ("gray8", "plane") or operator["name"] in ("dft", "idft"):
        return [a[..., 0]]
    return [a, b] if "b" in operator["example"].split(":") else [a]


def operators(api, size):
    """The files are not compressed, so that decoding does not hide the operator."""
    for operator in api.get("/v1/operators").json()["operators"]:
        chain = "dft,idft" if operator["name"] == "idft" else operator["example"]
        files = [encode(image, "ppm" if image.ndim == 3 else "pgm") for image in operator_inputs(operator, size)]
        path = f"/v1/process?ops={chain}" + "&format=raw" * (operator["yields"] != "numbers")
        peer = functools.partial(references.process, chain, *files)
        yield post(f"op {operator['name']}", path, peer, files=dict(zip("ab", files, strict=False)))


def formats(api, size):
    image = frames(size)[0]
    for ending in ("jpg", "png", "webp", "tiff", "bmp"):
        file = encode(image, ending)
        peer = functools.partial(references.process, "mean", file)
        yield post(f"read {ending}", "/v1/process?ops=mean", peer, data=file)
    file = encode(image, "ppm")
    for name in ("jpeg", "png", "tiff"):
        peer = functools.partial(references.convert, file, name)
        yield post(f"write {name}", f"/v1/process?format={name}", peer, data=file)
