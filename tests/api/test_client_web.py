"""The web page, in Chromium. The camera shows two of the generated people."""

import json
import subprocess

import cv2
import numpy as np
import pytest
from browser import Browser, write_camera_file
from checked_client import description
from clips import frame
from people import photo
from pictures import encode, texture

pytestmark = pytest.mark.client
VIEWS = ["Track", "Faces", "Flow", "Align", "Mosaic", "Operators", "Metrics", "API"]


@pytest.fixture(scope="module")
def server(toy_server):
    return toy_server


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    frames = [photo(1, 2, shot=shot) for shot in range(20, 24)]
    browser = Browser(write_camera_file(tmp_path_factory.mktemp("camera") / "camera.y4m", frames))
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(browser, server):
    yield browser
    browser.driver.get("about:blank")
    for session in server.api.get("/v1/sessions").json()["sessions"]:
        server.api.delete(f"/v1/sessions/{session['id']}", expect=None)
    assert browser.faults() == []


def write(path, content):
    path.write_bytes(content)
    return path


def run_curl(page, folder):
    """The reply to the last command that the page shows."""
    command = page.text(".curl pre").splitlines()[-1]
    return subprocess.run(["bash", "-c", command], cwd=folder, check=True, capture_output=True).stdout


def test_the_policy_allows_nothing_inline_or_from_elsewhere(server):
    policy = dict(rule.split(maxsplit=1) for rule in server.api.get("/").headers["Content-Security-Policy"].split(";"))
    assert policy["default-src"] == "'none'"
    assert set(" ".join(policy.values()).split()) == {"'none'", "'self'", "blob:", "'script'"}
    server.api.get("/web/missing.js", expect=404)


def test_every_view_fits_a_phone_and_shows_curl(page, server):
    page.open(server.url, 360, 740)
    assert page.texts("nav a") == VIEWS
    for view in VIEWS:
        page.run("location.hash = arguments[0]", view.lower())
        page.expect("[aria-current=page]", view)
        page.expect(".curl pre", f"{server.url}/")
        assert page.run("return document.documentElement.scrollWidth") == 360, view
        assert page.text(".notice") == ""
    page.wait(lambda: server.api.get("/v1/sessions").json()["sessions"] == [])


def test_faces_from_files_and_the_camera_keep_names_as_text(page, server, tmp_path):
    name = "<img src=x> it's $(true) #1"
    files = [write(tmp_path / f"a;b,'c\" $(true){shot}.png", encode(photo(1, shot=shot))) for shot in range(4)]
    page.open(f"{server.url}/#faces")
    page.type("[placeholder='Who is it?']", name)
    page.choose("Files…", *files[:3])
    page.wait(lambda: page.image_width("The gallery's eigenfaces"))
    assert page.texts(".list .name") == [name]
    command = next(line for line in page.text(".curl pre").splitlines() if "/images" in line)
    repeated = subprocess.run(["bash", "-c", command], cwd=tmp_path, check=True, capture_output=True).stdout
    assert [bool(image["id"]) for image in json.loads(repeated)["images"]] == [True] * 3
    page.type("[placeholder='Who is it?']", "Two")
    page.choose("Files…", *(write(tmp_path / f"{shot}.png", encode(photo(2, shot=shot))) for shot in range(3)))
    page.expect("main", "2 enrolled, from 6 images")
    page.choose("File…", files[3])
    page.wait(lambda: page.text(".tag") == f"This is {name}")
    assert json.loads(run_curl(page, tmp_path))["faces"][0]["subject"] == name
    page.press("Camera")
    page.wait(lambda: page.text(".tag") in (f"This is {name}, Two", f"This is Two, {name}"))
    page.press("Enrol this picture")
    page.expect(".notice", "2 faces")


def test_the_face_demo_names_drawings_that_it_did_not_enrol(page, server):
    page.open(f"{server.url}/#faces")
    for name in ("Ada", "Bo", "Cy"):
        page.press("Demo")
        page.expect(".tag", f"This is {name}")


def session_of(server):
    (session,) = server.api.get("/v1/sessions").json()["sessions"]
    return server.api.get(f"/v1/sessions/{session['id']}").json()


def test_a_dragged_box_is_tracked_on_the_camera(page, server):
    page.open(f"{server.url}/#track", 640, 720)
    page.press("Camera")
    page.wait(lambda: page.text("[aria-pressed=true]") == "Camera")
    page.drag((40, 40, 80, 80), (320, 160))
    page.wait(lambda: page.figure("Answered") >= 3)
    assert list(session_of(server)["targets"][0]["window"].values()) == pytest.approx([40, 40, 80, 80], abs=5)
    page.press("Add faces")
    page.wait(lambda: page.texts(".list .name") == ["Target 0", "Target 1"])
    page.press("Remove")
    page.wait(lambda: page.texts(".list .name") == ["Target 1"])
    page.press("API")
    page.wait(lambda: server.api.get("/v1/sessions").json()["sessions"] == [])


@pytest.mark.parametrize("rate", [24, 60])
def test_every_frame_of_a_video_file_is_tracked(page, server, tmp_path, rate):
    writer = cv2.VideoWriter(str(tmp_path / "clip.webm"), cv2.VideoWriter.fourcc(*"VP80"), rate, (200, 160))
    for number in range(10):
        writer.write(cv2.imdecode(np.frombuffer(frame(number), np.uint8), cv2.IMREAD_COLOR))
    writer.release()
    page.open(f"{server.url}/#track", 640, 720)
    page.choose("Video…", tmp_path / "clip.webm")
    page.wait(lambda: "Play" in page.texts("button") and not page.texts("[aria-pressed=true]"))
    page.drag((42, 42, 36, 36), (200, 160))
    page.expect(".tag", "ended")
    session = session_of(server)
    assert (session["frame"], page.figure("Dropped")) == (9, 0)
    assert session["targets"][0]["window"]["x"] == pytest.approx(69, abs=3)


def test_flow_of_the_camera(page, server):
    page.open(f"{server.url}/#flow")
    page.press("Camera")
    page.wait(lambda: page.image_width("The flow in colour") == 320)


def test_alignment_and_mosaic_of_files(page, server, tmp_path):
    scene = texture(400, 160, 4)
    files = [write(tmp_path / f"{x}.pgm", encode(scene[:, x : x + 200], "pgm")) for x in (0, 50, 100)]
    page.open(f"{server.url}/#align")
    page.wait(lambda: page.figure("Angle") == pytest.approx(22.9, abs=0.2))
    page.choose("Open a…", *files[:2])
    page.wait(lambda: page.figure("Shift x") == -50)
    run_curl(page, tmp_path)
    assert cv2.imread(str(tmp_path / "aligned.png")).shape == (160, 200, 3)
    page.press("Mosaic")
    page.wait(lambda: "Frames" in page.texts("dt") and page.figure("Frames") == 8)
    page.choose("Open frames…", *files)
    page.wait(lambda: page.image_width("The mosaic") == pytest.approx(300, abs=2))


def test_operators(page, server, tmp_path):
    page.open(f"{server.url}/#operators")
    page.choose("File…", write(tmp_path / "flat.png", encode(np.full((40, 50), 55, np.uint8))))
    for recipe in page.texts(".card .row .chip"):
        page.press(recipe)
        page.wait(lambda: page.find("input.code").get_attribute("value") in page.text(".curl pre"))
    page.type("input.code", "nonsense")
    page.expect(".notice", "nonsense")
    page.type("input.code", "crop:0:0:30:20,log")
    page.wait(lambda: page.image_width("The result") == 30)
    page.type("input.code", "not")
    page.press("mean")
    page.expect(".stage pre", "[200]")
    assert json.loads(run_curl(page, tmp_path)) == {"mean": [200]}


def test_metrics_follow_a_load(page, server):
    page.open(f"{server.url}/#metrics")
    page.press("Send 10 seconds of load")
    page.wait(lambda: all(float(text.strip("\N{EN DASH}") or 0) > 0 for text in page.texts(".charts b")))
    page.wait(lambda: "flow" in page.texts("td"))


def test_the_reference_has_every_route_once_a_key_is_given(page, start_server, tmp_path):
    key = "k" * 32
    server = start_server("--api-key-file", write(tmp_path / "keys", key.encode()))
    page.open(f"{server.url}/#api")
    page.expect(".notice", "needs a valid API key")
    page.type("#key", key)
    page.wait(lambda: page.texts("summary"))
    routes = sum("operationId" in entry for item in description()["paths"].values() for entry in item.values())
    page.run("for (const route of document.querySelectorAll('details')) route.open = true")
    page.wait(lambda: len(page.texts("details .curl")) == routes)
    assert "$SIGHTD_KEY" in page.text(".curl pre")
    assert key not in page.text("body")
    assert "undefined" not in page.text("main")
    page.type("[type=search]", "anomal")
    assert page.texts("details:not([hidden]) summary code") == ["/v1/anomalies"]
