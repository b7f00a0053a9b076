"""The entry point."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any

from .images import Array, Image, decode_raw, decode_tiff, swap_red_and_blue
from .model import Model
from .results import Anomaly, Face, Flow, Info, ModelInfo, Mosaic, Registration, Verdict, parse
from .sessions import FlowSession, MosaicSession, TrackSession, flow_of, numbers
from .transport import Option, Reply, Transport, segment


class Client:
    """A connection to one server, which threads may share.

    `url` and `key` default to SIGHTD_URL (or localhost:8080) and SIGHTD_KEY. With `bgr`, colour arrays are in
    OpenCV's order, both ways. The `options` of every method are the route's query parameters.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 120,
        retries: int = 5,
        bgr: bool = False,
    ) -> None:
        url = url or os.environ.get("SIGHTD_URL") or "http://127.0.0.1:8080"
        self._http = Transport(url, key or os.environ.get("SIGHTD_KEY"), timeout, max(retries, 0), bgr)

    def close(self) -> None:
        self._http.pool.clear()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def info(self) -> Info:
        return parse(Info, self._http.send("GET", "/v1/info").json())

    def request(
        self,
        method: str,
        path: str,
        image: Image | None = None,
        parts: Sequence[tuple[str, Image]] | None = None,
        **options: Option,
    ) -> Reply:
        """Any route, for what has no method here. Only a GET is retried."""
        return self._http.send(method, path, options, image=image, parts=parts, repeatable=method == "GET")

    def models(self) -> list[ModelInfo]:
        return parse(list[ModelInfo], list(self._http.pages("/v1/models", "models")))

    def model(self, name: str) -> Model:
        """A handle to a model that exists. It sends nothing."""
        return Model(self._http, name)

    def create_model(self, name: str, **settings: str | float | None) -> Model:
        """Makes a model, or changes these settings of one that exists and keeps its images."""
        self._http.send("PUT", f"/v1/models/{segment(name)}", document=settings)
        return self.model(name)

    def import_model(self, name: str, file: str | os.PathLike[str] | bytes) -> Model:
        self._http.send("POST", f"/v1/models/{segment(name)}/import", image=file, repeatable=False)
        return self.model(name)

    def detect(self, image: Image, **options: Option) -> list[Face]:
        return parse(list[Face], self._http.send("POST", "/v1/faces/detect", options, image=image).json()["faces"])

    def verify(self, a: Image, b: Image, **options: Option) -> Verdict:
        """Whether two photos show the same person."""
        return parse(Verdict, self._http.send("POST", "/v1/faces/verify", options, parts=[("a", a), ("b", b)]).json())

    def track(self, first: Image, *boxes: Sequence[float], name: str | None = None, **options: Option) -> TrackSession:
        """Starts to follow boxes, each x, y, width and height, from a first frame."""
        return TrackSession(self._http, name, first, {**options, "kind": "track", "box": list(map(numbers, boxes))})

    def flow(self, a: Image, b: Image, **options: Option) -> Flow:
        return flow_of(self._http.send("POST", "/v1/flow", {**options, "format": "flo"}, parts=[("a", a), ("b", b)]))

    def flow_session(self, first: Image, *, name: str | None = None, **options: Option) -> FlowSession:
        return FlowSession(self._http, name, first, {**options, "kind": "flow"})

    def register(
        self, a: Image, b: Image, *, mask_a: Image | None = None, mask_b: Image | None = None, **options: Option
    ) -> Registration:
        """The transform from a to b. Images that do not match raise `Refused` with the code `no_match`."""
        named = {"a": a, "b": b, "mask_a": mask_a, "mask_b": mask_b}
        parts = [(name, image) for name, image in named.items() if image is not None]
        return parse(Registration, self._http.send("POST", "/v1/register", options, parts=parts).json())

    def align_bands(self, *bands: Image, **options: Option) -> list[Registration]:
        """Each band's transform to the reference band."""
        reply = self._http.send("POST", "/v1/bands", options, parts=[("image", band) for band in bands])
        return parse(list[Registration], reply.json()["bands"])

    def mosaic(self, frames: Iterable[Image], **options: Option) -> Mosaic:
        """From up to 100 frames. `mosaic_session` takes more."""
        reply = self._http.send("POST", "/v1/mosaic", options, parts=[("image", frame) for frame in frames])
        return parse(Mosaic, json.loads(reply.headers["Sightd-Result"]) | {"image": reply.data})

    def mosaic_session(self, first: Image, *, name: str | None = None, **options: Option) -> MosaicSession:
        return MosaicSession(self._http, name, first, {**options, "kind": "mosaic"})

    def anomalies(self, image: Image, **options: Option) -> list[Anomaly]:
        return parse(list[Anomaly], self._http.send("POST", "/v1/anomalies", options, image=image).json()["anomalies"])

    def anomaly_map(self, image: Image, **options: Option) -> Array:
        """Each pixel's score."""
        return decode_tiff(self._http.send("POST", "/v1/anomalies", {**options, "output": "map"}, image=image).data)

    def process(self, image: Image, ops: str, b: Image | None = None, **options: Option) -> Array:
        """The pixels that a chain of operators gives, such as "gray,erode:3,sobel"."""
        reply = self._process(image, b, {**options, "ops": ops or None, "format": "raw"})
        if "X-Image" not in reply.headers:
            raise ValueError("This chain ends in numbers. Call measure().")
        pixels = decode_raw(reply.data, reply.headers["X-Image"])
        return swap_red_and_blue(pixels) if self._http.bgr else pixels

    def measure(self, image: Image, ops: str, b: Image | None = None, **options: Option) -> dict[str, Any]:
        """The numbers that a chain of operators ends in, such as "gray,histogram"."""
        reply = self._process(image, b, {**options, "ops": ops})
        if reply.headers["Content-Type"] != "application/json":
            raise ValueError("This chain ends in an image. Call process().")
        return dict(reply.json())

    def _process(self, a: Image, b: Image | None, options: dict[str, Option]) -> Reply:
        if b is None:
            return self._http.send("POST", "/v1/process", options, image=a)
        return self._http.send("POST", "/v1/process", options, parts=[("a", a), ("b", b)])
