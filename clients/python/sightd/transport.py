"""HTTP: keys, bodies, errors and retries."""

import itertools
import json
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias
from urllib.parse import quote, urlencode

import urllib3

from .images import Image, encode

Option: TypeAlias = str | float | bool | list[str] | None
"""A query parameter's value. A list repeats the parameter, and None leaves it out."""
Reply: TypeAlias = urllib3.BaseHTTPResponse

RETRIED_STATUSES = (502, 503, 504)


class Error(Exception):
    """Whatever goes wrong between this client and the server."""


class Unreachable(Error):
    """No reply came. The server may or may not have acted."""


class Refused(Error):
    """The server said no. `code` is stable, and `problem` is the whole reply."""

    def __init__(self, status: int, problem: dict[str, Any]) -> None:
        super().__init__(status, problem)
        self.status, self.problem = status, problem
        self.code: str = problem.get("code", "http_error")
        self.detail: str = problem.get("detail", "The reply is not sightd's. Check the URL, and any proxy.")

    def __str__(self) -> str:
        return f"{self.detail} ({self.status} {self.code})"


def segment(name: str) -> str:
    """A name as one segment of a path. URL libraries would resolve the dots, and so reach another route."""
    if name in ("", ".", ".."):
        raise ValueError(f"{name!r} cannot be a name.")
    return quote(name, safe="")


def query_of(options: Mapping[str, Option]) -> str:
    given = {
        name: str(value).lower() if isinstance(value, bool) else value
        for name, value in options.items()
        if value is not None
    }
    query = urlencode(given, doseq=True, safe=",:")
    return f"?{query}" if query else ""


def refusal_of(reply: Reply) -> Refused:
    is_problem = reply.headers.get("Content-Type") == "application/problem+json"
    return Refused(reply.status, reply.json() if is_problem else {})


class Transport:
    def __init__(self, url: str, key: str | None, timeout: float, retries: int, bgr: bool) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self.retries, self.bgr = retries, bgr
        self.headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
        self.pool = urllib3.PoolManager(maxsize=32, timeout=timeout, retries=False)

    def send(
        self,
        method: str,
        path: str,
        options: Mapping[str, Option] | None = None,
        *,
        image: Image | None = None,
        parts: Sequence[tuple[str, Image]] | None = None,
        document: object = None,
        repeatable: bool = True,
    ) -> Reply:
        """The body is one image, named images, or JSON. Only a `repeatable` request is sent more than once."""
        body, content_type = None, "application/octet-stream"
        if image is not None:
            body = encode(image, self.bgr)
        elif parts is not None:
            fields = [(name, (name, encode(part, self.bgr))) for name, part in parts]
            body, content_type = urllib3.encode_multipart_formdata(fields)
        elif document is not None:
            body, content_type = json.dumps(document).encode(), "application/json"
        url, headers = self.url + path + query_of(options or {}), self.headers | {"Content-Type": content_type}
        return self.exchange(method, url, headers, body, self.retries if repeatable else 0)

    def exchange(self, method: str, url: str, headers: dict[str, str], body: bytes | None, retries: int) -> Reply:
        for attempt in itertools.count():
            pause = min(0.1 * 2**attempt, 5)
            try:
                reply = self.pool.request(method, url, body=body, headers=headers)
            except urllib3.exceptions.HTTPError as error:
                if attempt == retries:
                    raise Unreachable(f"No reply from {self.url}: {error}") from error
            else:
                deleted_by_earlier_attempt = attempt > 0 and method == "DELETE" and reply.status == 404
                if reply.status < 300 or deleted_by_earlier_attempt:
                    break
                refusal = refusal_of(reply)
                if attempt == retries or reply.status not in RETRIED_STATUSES or refusal.code == "no_weights":
                    raise refusal
                if (seconds := reply.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, min(int(seconds), 60))
            time.sleep(pause * random.uniform(1, 1.25))
        return reply

    def pages(self, path: str, field: str) -> Iterator[Any]:
        after = None
        while True:
            page = self.send("GET", path, {"limit": 1000, "after": after}).json()
            yield from page[field]
            if (after := page["next"]) is None:
                return
