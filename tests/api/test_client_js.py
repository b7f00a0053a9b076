"""Runs the JavaScript client's tests in Node."""

import subprocess

import pytest
from clips import frame
from people import face
from processes import ROOT, clean_environment

pytestmark = pytest.mark.client


def test_in_node(server, tmp_path):
    for number in range(6):
        (tmp_path / f"frame-{number}.png").write_bytes(frame(number))
        (tmp_path / f"face-{1 + number // 3}-{number % 3}.png").write_bytes(face(1 + number // 3, number % 3))
    environment = clean_environment() | {"SIGHTD_URL": server.url}
    subprocess.run(["node", "--test", ROOT / "tests/js/client.test.mjs"], cwd=tmp_path, env=environment, check=True)
