"""Fixtures. With SIGHTD_TEST_DATA naming a folder of real data, the shared server uses its `weights` too."""

import contextlib
import itertools
import os
import uuid
from pathlib import Path

import cv2
import pytest
from people import write_toy_weights
from processes import ExternalRedis, Server

DATA = os.environ.get("SIGHTD_TEST_DATA")
cv2.setNumThreads(1)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for the tests that need no options of their own."""
    weights = os.environ.get("SIGHTD_TEST_WEIGHTS") or (DATA and Path(DATA) / "weights")
    server = Server(tmp_path_factory.mktemp("server"), *(["--weights", weights] if weights else []))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def api(server):
    return server.api


@pytest.fixture(scope="module")
def toy_server(tmp_path_factory):
    """A server whose detector has the toy weights, for one module's tests."""
    folder = tmp_path_factory.mktemp("toy")
    server = Server(folder, "--weights", write_toy_weights(folder / "weights"))
    yield server
    server.stop()


def starter(kind, folder):
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:

        def start(*options, **settings):
            process = kind(folder / f"{kind.__name__}{next(numbers)}", *options, **settings)
            stack.callback(process.stop)
            return process

        yield start


@pytest.fixture
def start_server(tmp_path):
    """start_server(*options) gives a server that is stopped after the test."""
    yield from starter(Server, tmp_path)


@pytest.fixture
def start_redis(tmp_path):
    yield from starter(ExternalRedis, tmp_path)


@pytest.fixture
def name():
    """A name for a model or a session that no other test has."""
    return uuid.uuid4().hex[:12]


@pytest.fixture(scope="session")
def data():
    if not DATA:
        pytest.skip("SIGHTD_TEST_DATA names no folder")
    return Path(DATA)


@pytest.fixture(scope="session")
def cuda(api):
    if api.get("/v1/info").json()["device"] != "cuda":
        pytest.skip("no GPU")
