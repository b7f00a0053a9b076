"""The Python client's command line, and its installation."""

import csv
import io
import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from clips import frame
from people import face
from pictures import encode, texture
from processes import ROOT
from sightd.cli.main import main

pytestmark = pytest.mark.client


@pytest.fixture
def run(server, capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and returns the rows of its CSV, or its message if it failed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert main([*arguments, "--url", server.url]) == status
        printed = capsys.readouterr()
        return printed.err if status == 1 else list(csv.DictReader(io.StringIO(printed.out)))

    return run


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def write_video(path, count):
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), 10, (200, 160))
    for number in range(count):
        writer.write(cv2.imdecode(np.frombuffer(frame(number), np.uint8), cv2.IMREAD_COLOR))
    writer.release()


def frames_in(path):
    return cv2.VideoCapture(path).get(cv2.CAP_PROP_FRAME_COUNT)


def test_enrol_and_identify_keep_names_as_text(run, name, tmp_path):
    formula = '=SUM(1,"2")\x1b'
    for person, subject in enumerate([formula, "Zoë"]):
        for shot in range(3):
            write(tmp_path / "people" / subject / f"{shot}.png", face(person, shot))
    write(tmp_path / "people/Zoë/broken.png", face(1)[:100])
    rows = run("enrol", name, "people", "--crop", status=3)
    assert [bool(row["id"]) for row in rows] == [True] * 6 + [False]
    assert "cut short" in rows[-1]["error"]
    write(tmp_path / "@who.png", face(0, 9))
    (row,) = run("identify", name, "@who.png", "--annotate", "marked")
    assert (row["file"], row["subject"]) == ("'@who.png", '\'=SUM(1,"2")\\x1b')
    assert cv2.imread("marked/0-@who.jpg").shape == (64, 64, 3)
    run("identify", name, "@who.png", "-o", "out.json")
    assert json.loads((tmp_path / "out.json").read_text())[0]["subject"] == formula
    assert "colour" in run("identify", name, "@who.png", "-s", "colour=1", status=1)


def test_track_and_flow_take_every_frame_of_a_video(run):
    write_video("in.avi", 6)
    rows = run("track", "in.avi", "--box", "42,42,36,36", "--annotate", "tracked.mp4")
    assert [float(row["x"]) for row in rows] == pytest.approx([42 + 3 * number for number in range(6)], abs=2)
    rows = run("flow", "in.avi", "--fields", "fields", "--annotate", "flow.avi")
    assert [float(row["median_u"]) for row in rows] == pytest.approx([-2] * 5, abs=0.3)
    assert np.load("fields/000005.npy").shape == (160, 200, 2)
    assert (frames_in("tracked.mp4"), frames_in("flow.avi")) == (6, 5)
    assert "nothing to track" in run("track", "in.avi", status=1)
    assert "No such file" in run("flow", "missing.mp4", status=1)


def test_a_mosaic_takes_frames_in_natural_order_and_skips_strays(run, tmp_path):
    scene = texture(400, 160, 4)
    for place, number in enumerate([1, 2, 10]):
        write(tmp_path / f"frames/f{number}.png", encode(scene[:, 50 * place : 50 * place + 200]))
    write(tmp_path / "frames/f3.png", encode(texture(200, 160, 77)))
    rows = run("mosaic", "frames", "--image", "mosaic.png", "-s", "search=near", status=3)
    assert [row["shift_x"] and round(float(row["shift_x"])) for row in rows] == [50, "", 100]
    assert cv2.imread("mosaic.png").shape[1] == pytest.approx(300, abs=2)
    assert float(run("register", "frames/f1.png", "frames/f2.png")[0]["m02"]) == pytest.approx(-50, abs=0.1)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installation(server, tmp_path, source):
    def call(*command, **options):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True, **options).stdout

    def pip(action, *arguments):
        call(sys.executable, "-m", "pip", action, "--no-deps", "--no-index", "--no-build-isolation", *arguments)

    if source == "wheel":
        pip("wheel", ROOT / "clients/python")
        (package,) = tmp_path.glob("*.whl")
    else:
        shutil.copytree(ROOT / "clients/python", tmp_path / "clients/python")
        for step in ("init -q", "add clients", "-c user.name=t -c user.email=t@localhost commit -qm t"):
            call("git", *step.split())
        package = f"git+file://{tmp_path}#subdirectory=clients/python"
    pip("install", "--target", "site", package)
    assert (tmp_path / "site/sightd/py.typed").exists()
    for number in (0, 1):
        write(tmp_path / f"{number}.png", frame(number))
    environment = {"PYTHONPATH": "site", "SIGHTD_URL": server.url}
    printed = call("site/bin/sightd-client", "flow", "0.png", "1.png", "--json", env=environment)
    assert json.loads(printed)[0]["median_u"] == pytest.approx(-2, abs=0.3)


def test_a_closed_pipe_ends_the_command_quietly(server, tmp_path, capsys, monkeypatch):
    class ClosedPipe(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

    write(tmp_path / "0.png", frame(0))
    monkeypatch.setattr(sys, "stdout", ClosedPipe())
    assert main(["flow", str(tmp_path), "--url", server.url]) == 141
    assert capsys.readouterr().err == ""
