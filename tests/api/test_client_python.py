"""The Python client, against the real server."""

import http.server
import threading

import numpy as np
import pytest
import requests
import sightd
from clips import frame
from people import crop, face, photo
from pictures import encode, texture

pytestmark = pytest.mark.client
SCENE = texture(260, 200, 4)


@pytest.fixture(scope="module")
def server(toy_server):
    return toy_server


@pytest.fixture
def client(server):
    with sightd.Client(server.url) as client:
        yield client


@pytest.fixture
def faulty(server):
    """A client behind a proxy. Each entry of `faults` spoils one request: "lose" drops its reply, 503 refuses it."""
    faults, seen = [], []

    class Proxy(http.server.BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            fault = faults.pop(0) if faults else None
            seen.append(self.path)
            if fault == 503:
                return self.send_error(503)
            reply = requests.request(self.command, server.url + self.path, data=body)
            if fault != "lose":
                self.send_response(reply.status_code)
                self.send_header("Content-Type", reply.headers.get("Content-Type", ""))
                self.end_headers()
                self.wfile.write(reply.content)

        do_GET = do_PUT = do_POST = do_DELETE = relay

    with http.server.HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield sightd.Client(f"127.0.0.1:{proxy.server_port}", retries=2), faults, seen
        proxy.shutdown()


def test_a_gallery_takes_paths_bytes_and_arrays(client, name, tmp_path):
    model, odd = client.create_model(name, input="crop"), "Zoë / <b>?#%+ &"
    (tmp_path / "face.png").write_bytes(face(1, 0))
    enrolled = model.enrol(odd, tmp_path / "face.png", face(1, 1), crop(1, 2), b"not an image")
    assert [entry.error is None for entry in enrolled] == [True, True, True, False]
    model.enrol("two", face(2, 0), face(2, 1))
    assert model.subjects() == {odd: 3, "two": 2}
    assert model.images(odd) == sorted(entry.id for entry in enrolled[:3])
    (found,) = model.identify(str(tmp_path / "face.png"), top=2)
    assert (found.subject, found.box, len(found.candidates)) == (odd, (0, 0, 64, 64), 2)
    assert model.verify(odd, face(1, 9))
    assert not model.verify("two", face(1, 9))
    assert model.train().images == 5
    assert model.evaluate(folds=2).tested == 5
    assert model.eigenfaces(count=2)[1:4] == model.image(odd, enrolled[0].id)[1:4] == b"PNG"
    copy = client.import_model(f"{name}-copy", model.export())
    copy.delete_image(odd, enrolled[0].id)
    copy.delete_subject("two")
    assert copy.info().images == 2
    copy.delete()
    assert [entry.name for entry in client.models() if entry.name.startswith(name)] == [name]


@pytest.mark.parametrize("subject", ["", ".", ".."])
def test_a_dotted_subject_cannot_reach_the_model(client, name, subject):
    with pytest.raises(ValueError, match="cannot be a name"):
        client.model(name).delete_subject(subject)


def test_photos(client):
    assert [len(found.landmarks) for found in client.detect(photo(1, 2))] == [5, 5]
    assert client.verify(photo(1), photo(1, shot=1)).similarity > client.verify(photo(1), photo(2)).similarity


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "f4", "f8"])
@pytest.mark.parametrize("bands", [(), (3,), (5,)])
def test_arrays_arrive_unchanged(client, dtype, bands):
    pixels = np.random.default_rng(1).integers(0, 255, (9, 14, *bands)).astype(dtype)[:, ::-2]
    assert np.array_equal(client.process(pixels, ""), pixels)


def test_opencv_order(client, server):
    blue, bgr = np.full((4, 4, 3), (255, 0, 0), np.uint8), sightd.Client(server.url, bgr=True)
    assert (bgr.process(blue, "gray")[0, 0], client.process(blue, "gray")[0, 0]) == (29, 76)
    assert np.array_equal(bgr.process(blue, ""), blue)


def test_bad_input_is_explained(client):
    with pytest.raises(TypeError, match="int64"):
        client.detect(np.zeros((4, 4), np.int64))
    with pytest.raises(ValueError, match="height x width"):
        client.detect(np.zeros(4, np.uint8))
    with pytest.raises(sightd.Refused, match="colour") as refusal:
        client.detect(photo(1), colour=True)
    assert refusal.value.status == 400


def test_tracking(client, server):
    with client.track(frame(0), (42, 42, 36, 36)) as session:
        assert session.update(frame(1))[0].window.x == pytest.approx(45, abs=1.5)
        targets = session.update(frame(2), add=[np.array([120, 90, 30, 30])], move={0: sightd.Box(48, 44, 36, 36)})
        assert [target.window[:2] for target in targets] == [(48, 44), (120, 90)]
        session.remove(0)
        assert [target.id for target in session.update(frame(3))] == [1]
    server.api.get(f"/v1/sessions/{session.name}", expect=404)


def test_motion(client):
    a, b, c = (SCENE[:160, shift : shift + 200] for shift in (0, 4, 8))
    flow = client.flow(a, encode(b))
    assert (np.asarray(flow).shape, flow.scene_cut) == ((160, 200, 2), False)
    assert np.median(flow.field, axis=(0, 1)) == pytest.approx([-4, 0], abs=0.1)
    with client.flow_session(a, preset="fast") as session:
        assert session.update(b, step=8).field.shape == (20, 25, 2)
        assert session.summary(c).camera.matrix[0, 2] == pytest.approx(-4, abs=0.3)
    assert client.register(a, b).matrix @ [50, 50, 1] == pytest.approx([46, 50, 1], abs=0.1)
    assert client.align_bands(a, b)[1].shift == pytest.approx((4, 0), abs=0.1)
    assert client.mosaic([a, b, c]).canvas.width == pytest.approx(208, abs=2)


def test_anomalies(client):
    pixels = np.random.default_rng(2).normal(size=(40, 50, 5))
    pixels[7, 31] = 20
    assert [(found.x, found.y) for found in client.anomalies(pixels)] == [(31, 7)]
    assert client.anomaly_map(pixels).argmax() == 7 * 50 + 31


def test_a_retried_frame_counts_once(faulty, server):
    client, faults, seen = faulty
    with client.track(frame(0), (42, 42, 36, 36)) as session:
        faults += ["lose", 503]
        assert len(session.update(frame(1), add=[(120, 90, 30, 30)])) == 2
        assert seen[1] == seen[2] == seen[3]
        faults += ["lose"] * 3
        with pytest.raises(sightd.Unreachable):
            session.update(frame(2))
        assert session.update(frame(3))[0].window.x == pytest.approx(51, abs=1.5)
        faults += ["lose"]
        session.remove(1)
    server.api.get(f"/v1/sessions/{session.name}", expect=404)


def test_keys(start_server, tmp_path, monkeypatch):
    (tmp_path / "keys").write_text("k" * 32)
    url = start_server("--api-key-file", tmp_path / "keys").url
    with pytest.raises(sightd.Refused, match="bad_key"):
        sightd.Client(url, "wrong").info()
    monkeypatch.setenv("SIGHTD_URL", url)
    monkeypatch.setenv("SIGHTD_KEY", "k" * 32)
    assert sightd.Client().info().limits["targets"] == 256
