"""A device that runs out of memory, declines files or faults."""

import shutil
import socket
import subprocess

import pytest
from clips import Session
from pictures import encode, texture
from processes import BINARY, ROOT, wait_for


@pytest.fixture
def failing(start_server, tmp_path):
    """The server loads the module that lies beside it."""
    source = ROOT / "tests/api/failing_device.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-I", ROOT, source, "-o", tmp_path / "libsightd-cuda.so"], check=True)
    environment = {"FAULT_FILE": str(tmp_path / "fault"), "LIMIT_FILE": str(tmp_path / "limit")}
    return start_server("--device", "cuda", binary=shutil.copy(BINARY, tmp_path), environment=environment)


def test_a_fault_ends_the_process_with_an_error_and_loses_nothing(failing, tmp_path):
    session, plain = Session(failing.api, "s"), Session(failing.api, "plain")
    expected = plain.send(1)
    with socket.create_connection(("127.0.0.1", int(failing.url.rsplit(":", 1)[1]))) as lingering:
        lingering.sendall(b"POST /v1/flow HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nx")
        watcher = failing.api.another()
        wait_for(lambda: watcher.metric("sightd_request_memory_bytes") > 0)
        (tmp_path / "fault").touch()
        assert session.send(1, expect=(500, 503))["code"] == "device_fault"
        watcher.get("/health/ready", expect=503)
    assert failing.process.wait(60) == 1
    (tmp_path / "fault").unlink()
    failing.start()
    assert session.send(1) == expected


def test_short_memory_evicts_sessions_and_refuses_what_cannot_fit(failing, tmp_path):
    api = failing.api
    expected = Session(api, "plain", "flow").send(1)
    (tmp_path / "limit").touch()
    sessions = [Session(api, f"s{i}", "flow") for i in range(60)]
    assert api.metric("sightd_cached_sessions") < 60
    large = encode(texture(2000, 1500), "pgm")
    assert api.post("/v1/flow", files={"a": large, "b": large}, expect=503).json()["code"] == "out_of_memory"
    assert all(session.send(1) == expected for session in sessions)


def test_a_jpeg_that_the_device_declines_is_decoded_on_the_host(failing):
    files = {"a": encode(texture(320, 240), "jpg"), "b": encode(texture(320, 240, 1), "jpg")}
    assert (
        failing.api.post("/v1/flow?step=16", files=files).json()
        == failing.api.post("/v1/flow?step=16&device=cpu", files=files).json()
    )
