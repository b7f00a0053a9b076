"""A short generated video, and sessions of every kind that play it."""

import functools

from pictures import discs, encode, texture

KINDS = {
    "fused": "kind=track&box=40,40,40,40",
    "camshift": "kind=track&method=camshift&box=40,40,40,40",
    "classic": "kind=track&method=classic-camshift&box=40,40,40,40",
    "flow": "kind=flow",
    "mosaic": "kind=mosaic",
}


@functools.cache
def frame(number):
    """A red disc over a panning scene. The clip goes there and back without end."""
    step = abs((number + 16) % 32 - 16)
    scene = texture(260, 160, 4)[:, 2 * step : 2 * step + 200, None] // 2 + [0, 40, 90]
    return encode(discs((60 + 3 * step, 60 + step, 18, (240, 10, 10)), size=(200, 160), background=scene))


class Session:
    def __init__(self, api, name, kind="classic", **arguments):
        self.api, self.path = api, f"/v1/sessions/{name}"
        self.query = "&step=16" if kind == "flow" else ""
        self.opening = api.put(f"{self.path}?{KINDS.get(kind, kind)}", frame(0), **arguments)

    def send(self, number, api=None, **arguments):
        """The reply to that frame, without the session's id."""
        path = f"{self.path}/frames?frame={number}{self.query}"
        answer = (api or self.api).post(path, arguments.pop("file", frame(number)), **arguments).json()
        answer.pop("id", None)
        return answer

    def last_frame(self):
        return self.api.get(self.path).json()["frame"]
