"""The benchmark of routes runs, and leaves none out."""

import os
import subprocess
import sys

import pytest
from processes import ROOT


@pytest.mark.client
def test_every_route_has_a_benchmark():
    command = [sys.executable, ROOT / "tests/bench/http/routes.py", "--sizes", "small"]
    run = subprocess.run(command, env=os.environ | {"BENCH_SECONDS": "0"}, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
