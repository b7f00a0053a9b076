"""An HTTP client that checks every reply against the OpenAPI description."""

import functools
import importlib.util
import re
from pathlib import Path
from urllib.parse import urlsplit

import jsonschema
import requests


@functools.cache
def description():
    spec = importlib.util.spec_from_file_location("generate", Path(__file__).parents[2] / "api/generate.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.load()


def declared_reply(method, path, status):
    document = description()
    for pattern, item in document["paths"].items():
        if method in item and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), path):
            replies = item[method]["responses"]
            assert status >= 400 or str(status) in replies, f"{method} {pattern} does not declare {status}"
            reply = replies.get(str(status), replies["default"])
            return document["components"]["responses"][reply["$ref"].split("/")[-1]] if "$ref" in reply else reply
    assert status >= 400, f"{method} {path} is not described"
    return document["components"]["responses"]["Problem"]


def shortened(value):
    """Long arrays of numbers are checked by their first few."""
    if isinstance(value, dict):
        return {key: shortened(entry) for key, entry in value.items()}
    return value[:300] if isinstance(value, list) else value


def check_reply(reply):
    method = reply.request.method.lower()
    if method in ("head", "options"):
        return
    declared = declared_reply(method, urlsplit(reply.url).path, reply.status_code)
    if "content" not in declared:
        assert reply.content == b""
        return
    media_type = reply.headers["Content-Type"].split(";")[0]
    assert media_type in declared["content"], f"{media_type} is not declared for {method} {reply.url}"
    if media_type.endswith("json"):
        schema = declared["content"][media_type]["schema"] | {"components": description()["components"]}
        jsonschema.Draft202012Validator(schema).validate(shortened(reply.json()))


class Client:
    """get, put, post, patch and delete take a path, the arguments of `requests`, and `expect`: the status that the
    reply must have (by default any success; None for any at all)."""

    def __init__(self, url, key=None):
        self.key = key
        self.verify = True
        self.point_at(url)

    def point_at(self, url):
        self.url = url
        self.session = requests.Session()
        self.session.trust_env = False
        if self.key:
            self.session.headers["Authorization"] = f"Bearer {self.key}"

    def another(self, key=None):
        """A client of the same server, for another key or another thread."""
        return Client(self.url, key or self.key)

    def call(self, method, path, data=None, expect=range(200, 300), **arguments):
        reply = self.session.request(method, self.url + path, data=data, timeout=120, verify=self.verify, **arguments)
        if expect is not None:
            wanted = [expect] if isinstance(expect, int) else expect
            assert reply.status_code in wanted, f"{method} {path}: {reply.status_code} {reply.text[:500]}"
        check_reply(reply)
        return reply

    get = functools.partialmethod(call, "GET")
    put = functools.partialmethod(call, "PUT")
    post = functools.partialmethod(call, "POST")
    patch = functools.partialmethod(call, "PATCH")
    delete = functools.partialmethod(call, "DELETE")

    def metric(self, name):
        """The sum of the samples whose name and labels begin with `name`."""
        lines = self.get("/metrics").text.splitlines()
        return sum(float(line.rsplit(" ", 1)[1]) for line in lines if line.startswith(name))
