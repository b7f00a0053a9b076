"""The curl examples, as the smoke test runs them, and the manual's examples."""

import re
import shutil
import subprocess
import sys

import pytest
from checked_client import description
from people import Model, photo, write_toy_weights
from pictures import encode
from processes import ROOT, clean_environment

pytestmark = pytest.mark.client
KEY, SMOKE_KEY, HOME_KEY = (letter * 32 for letter in "ksh")


@pytest.fixture
def server(start_server, tmp_path):
    (tmp_path / "keys").write_text(f"{KEY}\n{SMOKE_KEY} models=smoke-compreface\n{HOME_KEY} models=home\n")
    (tmp_path / "photo.png").write_bytes(encode(photo(1)))
    return start_server("--api-key-file", tmp_path / "keys", "--weights", write_toy_weights(tmp_path / "weights"))


def smoke_test(server, folder, compreface_key):
    settings = {"SIGHTD_KEY": KEY, "SIGHTD_PHOTO": "photo.png", "SIGHTD_COMPREFACE_KEY": compreface_key}
    command = [ROOT / "clients/curl/smoke-test", server.url]
    return subprocess.run(command, cwd=folder, env=clean_environment() | settings, capture_output=True, text=True)


def test_every_route_has_an_example_that_succeeds(server, tmp_path):
    result, api = smoke_test(server, tmp_path, SMOKE_KEY), server.api.another(KEY)
    assert result.returncode == 0, result.stderr
    answered = re.findall(r'sightd_requests_total\{route="(\w+)",status="2', api.get("/metrics").text)
    entries = [entry for item in description()["paths"].values() for entry in item.values()]
    assert {entry["operationId"] for entry in entries if "operationId" in entry} == set(answered)
    assert api.get("/v1/models").json()["models"] == api.get("/v1/sessions").json()["sessions"] == []


def test_a_key_to_a_real_gallery_fails_and_erases_nothing(server, tmp_path):
    home = Model(server.api.another(KEY), "home", input="photo")
    home.enrol("Ann", encode(photo(1)))
    result = smoke_test(server, tmp_path, HOME_KEY)
    assert result.returncode != 0
    assert "foreign_model" in result.stderr
    assert home.counts() == {"Ann": 1}


def test_the_manuals_examples_run(start_server, tmp_path):
    samples = tmp_path / "samples"
    subprocess.run([sys.executable, ROOT / "clients/curl/make_samples.py", samples], check=True)
    server, manual = start_server(), (ROOT / "docs/clients.md").read_text()
    environment = clean_environment() | {"SIGHTD_URL": server.url, "PYTHONPATH": str(ROOT / "clients/python")}
    shutil.copytree(ROOT / "clients/js", samples / "node_modules/sightd-client")
    for language, command in {"python": [sys.executable], "js": ["node", "--input-type=module"]}.items():
        code = re.search(f"```{language}\n(.*?)```", manual, re.DOTALL)[1]
        printed = subprocess.check_output(command, input=code, cwd=samples, env=environment, text=True)
        assert printed.startswith("a\n")
