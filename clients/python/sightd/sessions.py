"""Videos, a frame at a time. Every frame has a number, so a retry never applies one twice."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from .images import Image, decode_flo
from .results import Flow, FlowSummary, Registration, Target, parse
from .transport import Error, Option, Refused, Reply, Transport, segment

S = TypeVar("S", bound="Session")


def numbers(values: Iterable[float]) -> str:
    return ",".join(f"{value:.10g}" for value in values)


def flow_of(reply: Reply) -> Flow:
    return Flow(decode_flo(reply.data), reply.headers["X-Scene-Cut"] == "true")


class Session:
    """Leaving its `with` block deletes it from the server. Use it from one thread at a time."""

    def __init__(self, transport: Transport, name: str | None, first: Image, options: Mapping[str, Option]) -> None:
        self.name = name or uuid.uuid4().hex
        self._http, self._path = transport, f"/v1/sessions/{segment(self.name)}"
        self._opening = transport.send("PUT", self._path, options, image=first).json()
        self.frame = 0
        """The number of the last frame sent. Add to it to tell the server of frames that were skipped."""

    def _send(self, image: Image, options: Mapping[str, Option]) -> Reply:
        # A failed frame uses up its number, since the server may have taken it.
        self.frame += 1
        return self._http.send("POST", f"{self._path}/frames", {**options, "frame": self.frame}, image=image)

    def close(self) -> None:
        try:
            self._http.send("DELETE", self._path)
        except Refused as refusal:
            if refusal.code != "no_session":
                raise

    def __enter__(self: S) -> S:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self.close()
        except Error:
            if error is None:  # otherwise that error is the one to report, and the session will expire
                raise


class TrackSession(Session):
    def __init__(self, transport: Transport, name: str | None, first: Image, options: Mapping[str, Option]) -> None:
        super().__init__(transport, name, first, options)
        self.targets = parse(list[Target], self._opening["targets"])
        """As of the last frame."""

    def update(
        self,
        image: Image,
        *,
        add: Iterable[Sequence[float]] = (),
        move: Mapping[int, Sequence[float]] | None = None,
        **options: Option,
    ) -> list[Target]:
        """Follows the targets into this frame. `add` starts new ones at boxes in it, and `move` corrects some by id."""
        moves = [numbers([target, *box]) for target, box in (move or {}).items()]
        reply = self._send(image, {**options, "box": [numbers(box) for box in add], "move": moves})
        self.targets = parse(list[Target], reply.json()["targets"])
        return self.targets

    def remove(self, target: int) -> None:
        self._http.send("DELETE", f"{self._path}/targets/{target:d}")
        self.targets = [kept for kept in self.targets if kept.id != target]


class FlowSession(Session):
    """Each method sends the next frame, and answers with the motion from the one before."""

    def update(self, image: Image, **options: Option) -> Flow:
        return flow_of(self._send(image, {**options, "format": "flo"}))

    def summary(self, image: Image, **options: Option) -> FlowSummary:
        return parse(FlowSummary, self._send(image, {**options, "format": "summary"}).json())


class MosaicSession(Session):
    def add(self, image: Image, **options: Option) -> Registration:
        """The transform to the first frame. One that does not match raises `Refused`, and the session goes on."""
        return parse(Registration, self._send(image, options).json())

    def image(self, **options: Option) -> bytes:
        """The mosaic so far, as a file."""
        return self._http.send("GET", f"{self._path}/image", options).data
