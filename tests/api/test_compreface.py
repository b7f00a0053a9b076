"""CompreFace's API, through its official Python SDK where that has the call."""

import base64
import importlib
import sys
import types

import pytest
from people import Model, photo, write_toy_weights
from pictures import decode, encode
from processes import Server

ROOT = "/api/v1/recognition"
KEY, APP_KEY, BROAD_KEY = "k" * 20, "a" * 20, "b" * 20


def shot(*people, number=0):
    return encode(photo(*people, shot=number))


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compreface")
    (folder / "keys").write_text(f"{KEY} models=home\n{APP_KEY} models=home scopes=identify\n{BROAD_KEY}\n")
    server = Server(folder, "--weights", write_toy_weights(folder / "weights"), "--api-key-file", folder / "keys")
    yield server
    server.stop()


@pytest.fixture
def client(keyed):
    client = keyed.api.another(KEY)
    client.put("/v1/models/home")
    yield client
    client.delete("/v1/models/home")


@pytest.fixture
def sdk(client, monkeypatch, tmp_path):
    # The SDK pins a requests-toolbelt that imports, but does not use, a module that urllib3 2 has dropped.
    monkeypatch.setitem(sys.modules, "urllib3.contrib.appengine", types.ModuleType("appengine"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return importlib.import_module("compreface").CompreFace(*client.url.rsplit(":", 1))


def test_recognition(sdk, client):
    service = sdk.init_face_recognition(KEY)
    faces = service.get_face_collection()
    added = [faces.add(shot(person), name) for person, name in ((1, "Ann Lee"), (2, "José"))]
    assert [entry["subject"] for entry in added] == ["Ann Lee", "José"]
    assert faces.list() == {"faces": added, "page_number": 0, "page_size": 20, "total_pages": 1, "total_elements": 2}
    assert Model(client, "home").counts() == {"Ann Lee": 1, "José": 1}

    options = {
        "limit": 0,
        "prediction_count": 2,
        "det_prob_threshold": 0.8,
        "face_plugins": "age,landmarks",
        "status": True,
    }
    [found] = service.recognize(shot(2, number=1), options)["result"]
    assert found["box"] == {
        "probability": pytest.approx(1, abs=0.01),
        "x_min": 32,
        "y_min": 32,
        "x_max": 128,
        "y_max": 128,
    }
    assert [(each["subject"], each["similarity"] >= 0.6) for each in found["subjects"]] == [
        ("José", True),
        ("Ann Lee", False),
    ]
    assert len(found["landmarks"]) == 5
    assert len(service.recognize(shot(1, 2), {"limit": 1})["result"]) == 1

    for person, matches in ((1, True), (2, False)):
        [compared] = faces.verify(shot(person, number=1), added[0]["image_id"])["result"]
        assert (compared["similarity"] >= 0.6) == matches
    assert faces.delete(added[0]["image_id"]) == added[0]
    assert faces.delete_all("José") == {"deleted": 1}
    assert service.get_subjects().list() == {"subjects": ["Ann Lee", "José"]}
    assert service.recognize(shot(1))["result"][0]["subjects"] == []


def test_subjects(sdk):
    service = sdk.init_face_recognition(KEY)
    subjects, faces = service.get_subjects(), service.get_face_collection()
    assert subjects.add("a") == {"subject": "a"}
    assert subjects.add("a")["code"] == 43
    first = faces.add(shot(1), "a")["image_id"]
    faces.add(shot(1, number=1), "b")
    assert service.recognize(shot(1))["result"][0]["subjects"][0]["subject"] == "a"
    assert subjects.update("a", "b") == {"updated": True}
    assert subjects.list() == {"subjects": ["b"]}
    assert {"image_id": first, "subject": "b"} in faces.list()["faces"]
    assert service.recognize(shot(1))["result"][0]["subjects"][0]["subject"] == "b"
    again = faces.add(shot(1), "a")
    assert again["image_id"] != first
    assert faces.add(shot(1), "a") == again
    assert subjects.update("nobody", "b")["code"] == subjects.delete("nobody")["code"] == 42
    assert subjects.delete("a") == {"subject": "a"}
    assert subjects.delete_all() == {"deleted": 1}
    assert faces.list()["total_elements"] == 0


def test_detection_and_verification(sdk):
    detection, verification = sdk.init_face_detection(BROAD_KEY), sdk.init_face_verification(BROAD_KEY)
    assert sorted(found["box"]["x_min"] for found in detection.detect(shot(1, 2))["result"]) == [32, 192]
    assert detection.detect(shot())["code"] == 28
    [result] = verification.verify(shot(2), shot(1, 2, number=1))["result"]
    assert result["source_image_face"]["box"]["x_min"] == 32
    assert {each["box"]["x_min"]: each["similarity"] >= 0.6 for each in result["face_matches"]} == {
        32: False,
        192: True,
    }


def test_calls_that_the_sdk_lacks(client):
    ids = [
        client.post(f"{ROOT}/faces?subject=a", json={"file": base64.b64encode(shot(1)).decode()}).json()["image_id"],
        client.post(f"{ROOT}/faces", {"subject": "a"}, files={"file": shot(1, number=1)}).json()["image_id"],
        client.post(f"{ROOT}/faces?subject=b", files={"file": shot(2)}).json()["image_id"],
    ]
    assert client.get(f"{ROOT}/subjects/").json() == {"subjects": ["a", "b"]}
    page = client.get(f"{ROOT}/faces?page=1&size=2").json()
    assert (page["faces"], page["total_pages"]) == ([{"image_id": ids[2], "subject": "b"}], 2)
    page = client.get(f"{ROOT}/faces?subject=a&page=1&size=1").json()
    assert (page["faces"][0]["image_id"], page["total_elements"]) == (max(ids[:2]), 2)
    assert decode(client.get(f"{ROOT}/faces/{ids[0]}/img").content).shape == (160, 160, 3)

    inner = encode(photo(2, shot=5)[38:134, 40:120])
    reply = client.post(f"{ROOT}/recognize?detect_faces=false&face_plugins=undefined", files={"file": inner})
    assert reply.json()["result"][0]["subjects"][0]["subject"] == "b"

    assert client.post(f"{ROOT}/faces/delete", json=[ids[0], "unknown"]).json() == [
        {"image_id": ids[0], "subject": "a"}
    ]
    client.post(f"{ROOT}/faces/delete", json={"id": ids[1]}, expect=400)
    client.delete(f"{ROOT}/faces/{ids[0]}", expect=404)
    client.delete(f"{ROOT}/faces?subject=", expect=400)
    client.delete(f"{ROOT}/subjects/", expect=405)
    assert client.delete(f"{ROOT}/faces?subject=nobody").json() == {"deleted": 0}
    assert client.delete(f"{ROOT}/faces").json() == {"deleted": 2}


def test_errors_and_keys(keyed, client):
    def recognize(key, file, **arguments):
        return keyed.api.post(f"{ROOT}/recognize", files={"file": file}, headers={"x-api-key": key}, **arguments).json()

    assert recognize(None, shot(1), expect=400)["code"] == 20
    for key in ("home", "x" * 20, BROAD_KEY):
        assert recognize(key, shot(1), expect=404)["code"] == 10
    assert recognize(KEY, shot(), expect=400)["code"] == 28
    assert client.post(f"{ROOT}/faces?subject=a", files={"file": shot(1, 2)}, expect=400).json()["code"] == 31

    client.post(f"{ROOT}/faces?subject=a", files={"file": shot(1)})
    assert recognize(APP_KEY, shot(1, number=1))["result"][0]["subjects"][0]["subject"] == "a"
    assert recognize(APP_KEY, shot(50))["result"][0]["subjects"] == []
    keyed.api.another(APP_KEY).get(f"{ROOT}/subjects", expect=403)
    keyed.api.another(APP_KEY).delete(f"{ROOT}/faces", expect=403)
