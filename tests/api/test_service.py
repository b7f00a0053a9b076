"""Health, the server's description of itself, its command line, and stopping."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import openapi_spec_validator
import pytest
from checked_client import description
from pictures import discs, encode
from processes import BINARY, clean_environment

pytestmark = pytest.mark.concurrent


def run(*options, **environment):
    command = [BINARY, *map(str, options)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, env=clean_environment() | environment)


def test_health(api):
    assert api.get("/health/live").json() == {"status": "live"}
    assert api.get("/health/ready").json() == {"status": "ready"}


def test_info_agrees_with_the_command_line_and_the_description(api):
    info = api.get("/v1/info").json()
    assert run("--version").stdout == f"sightd {info['version']}\n"
    assert description()["info"]["version"] == info["version"]
    assert info["limits"]["pixels"] >= 50_000_000


def test_the_served_description_is_valid_openapi(api):
    served = api.get("/openapi.json").json()
    assert served == description()
    openapi_spec_validator.validate(served)


def test_metrics_count_requests_errors_stages_and_batches(api, name):
    names = ["sightd_requests_total", "sightd_errors_total", "sightd_stage_seconds_count", "sightd_batch_size_count"]
    before = list(map(api.metric, names))
    api.put(f"/v1/sessions/{name}?kind=track&box=80,80,40,40", encode(discs((100, 100, 20, (255, 0, 0)))))
    api.get("/nothing", expect=404)
    assert all(api.metric(metric) > count for metric, count in zip(names, before, strict=True))
    assert api.metric("sightd_device_memory_bytes") > 0


def test_a_wrong_method_names_the_right_ones(api):
    assert api.post("/v1/info", expect=405).headers["Allow"] == "GET"


def test_help_lists_the_options():
    assert all(f"--{option}" in run("--help").stdout for option in ("port", "redis", "device", "api-key-file"))


@pytest.mark.parametrize(
    ("options", "environment", "words"),
    [
        (["--prot", "1"], {}, "--prot"),
        (["--port", "70000"], {}, "0 to 65535"),
        ([], {"SIGHTD_DEVICE": "tpu"}, "auto, cpu or cuda"),
        (["--host", "0.0.0.0"], {}, "--api-key-file"),
        (["--redis", "http://127.0.0.1"], {}, "redis://"),
    ],
)
def test_bad_options_are_named(tmp_path, options, environment, words):
    result = run("--port", 0, "--data-dir", tmp_path, *options, **environment)
    assert result.returncode != 0
    assert words in result.stderr


def test_device_cuda_does_not_fall_back(tmp_path):
    result = run("--port", 0, "--data-dir", tmp_path, "--device", "cuda", CUDA_VISIBLE_DEVICES="")
    assert result.returncode == 1
    assert "CUDA" in result.stderr


def test_a_data_folder_and_a_port_serve_one_server(server, tmp_path):
    assert "Another sightd" in run("--port", 0, "--data-dir", server.data_dir).stderr
    assert "Cannot listen" in run("--port", server.url.rsplit(":", 1)[1], "--data-dir", tmp_path).stderr


def test_concurrent_clients_get_their_own_answers(api, name):
    def follow(index):
        client, x = api.another(), 40 + 7 * index
        frame = encode(discs((x, 100, 20, (0, 200, 0))), "ppm")
        client.put(f"/v1/sessions/{name}{index}?kind=track&method=classic-meanshift&box={x - 26},80,40,40", frame)
        return client.post(f"/v1/sessions/{name}{index}/frames", frame).json()["targets"][0]["window"]

    with ThreadPoolExecutor(32) as pool:
        together = list(pool.map(follow, range(32)))
    assert together == list(map(follow, range(32)))
