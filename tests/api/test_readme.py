"""The commands in the README."""

import json
import re
import subprocess
import sys

import pytest
from processes import ROOT

pytestmark = pytest.mark.client


def test_the_readme_gives_the_four_answers(start_server, tmp_path):
    subprocess.run([sys.executable, ROOT / "clients/curl/make_samples.py", tmp_path / "samples"], check=True)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    script = next(block for block in blocks if "curl" in block)
    script = script.replace("localhost:8080", start_server().url.removeprefix("http://"))
    output = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, text=True).strip()
    answers = {}
    while output:
        answer, end = json.JSONDecoder().raw_decode(output)
        assert "detail" not in answer
        answers |= answer
        output = output[end:].lstrip()
    assert answers["faces"][0]["subject"] == "a"
    assert answers["targets"][0]["window"]["x"] == pytest.approx(65, abs=1.5)
    assert answers["matrix"][0][2] == pytest.approx(-6, abs=0.1)
    assert answers["u"][-1] == pytest.approx(-6, abs=0.5)
