"""What galleries promise about crashes, erasure, replicas and keys. SIGHTD_TEST_KILLS lengthens the crash test."""

import contextlib
import itertools
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from people import Model, crop, face
from processes import wait_for

pytestmark = pytest.mark.concurrent

BULK = 3


class Ledger:
    """Enrols and deletes until told to stop, and notes what was acknowledged."""

    def __init__(self):
        self.present, self.deleted, self.numbers = set(), set(), itertools.count()
        self.files = [face(1, shot) for shot in range(BULK)]

    def step(self, model):
        number = next(self.numbers)
        path = model.subject(f"s{number}")
        if not model.api.post(f"{path}/images", files=[("image", f) for f in self.files], expect=(201, 503)).ok:
            return
        if number % 3 == 0:
            self.present.add(f"s{number}")
        elif model.api.delete(path, expect=(204, 503)).ok:
            self.deleted.add(f"s{number}")

    def work(self, model, stop):
        while not stop.is_set():
            with contextlib.suppress(requests.RequestException):
                self.step(model)


def test_acknowledged_changes_survive_kills(start_server):
    server, ledger, chance = start_server(), Ledger(), random.Random(1)
    model = Model(server.api, "m", input="crop")
    for victims in itertools.islice(
        itertools.cycle(["both", "server", "redis"]), int(os.environ.get("SIGHTD_TEST_KILLS", 3))
    ):
        stop, before = threading.Event(), len(ledger.deleted)
        workers = [threading.Thread(target=ledger.work, args=(model.at(server.api.another()), stop)) for _ in range(3)]
        for worker in workers:
            worker.start()
        try:
            wait_for(lambda before=before: len(ledger.deleted) > before)
            time.sleep(chance.uniform(0, 0.05))
            if victims != "server":
                server.kill_store("galleries")
            if victims != "redis":
                server.kill()
        finally:
            stop.set()
        for worker in workers:
            worker.join()
        if victims != "redis":
            server.start()
        wait_for(lambda: server.api.get(model.path, expect=(200, 503)).ok)
        counts = model.counts()
        assert ledger.present <= counts.keys()
        assert not ledger.deleted & counts.keys()
        assert set(counts.values()) <= {BULK}
        assert server.store("galleries").hlen("sightd:model:m:faces") == BULK * len(counts)
    assert model.train()["images"] == BULK * len(counts)


def test_a_restarted_server_gives_the_same_answer(start_server):
    server = start_server()
    model = Model(server.api, "m", input="crop").fill(range(4))
    before = model.identify(face(2, 9), top=4)
    server.restart()
    assert model.identify(face(2, 9), top=4) == before


def test_an_erased_subject_leaves_the_files_and_the_subspace(start_server):
    server = start_server()
    model = Model(server.api, "m", input="crop", method="eigenfaces").fill(range(20))
    model.enrol("Forget Me", face(77))
    assert model.train()["components"] == 60

    def traces():
        try:
            files = [path.read_bytes() for path in server.data_dir.rglob("*") if path.is_file()]
        except FileNotFoundError:  # Redis is replacing one
            return 1
        return sum(any(secret in file for file in files) for secret in (b"Forget Me", crop(77)[30].tobytes()))

    assert traces() == 2
    server.api.delete(model.subject("Forget Me"))
    wait_for(lambda: model.info()["components"] == 59)
    wait_for(lambda: traces() == 0)
    assert "Forget Me" not in server.log_path.read_text()


def test_a_rewrite_that_is_cut_off_leaves_no_copy(start_server):
    server = start_server()
    Model(server.api, "m", input="crop").fill(range(2))
    store = server.store("galleries")
    store.config_set("rdb-key-save-delay", 10_000_000)
    store.delete("sightd:purged")
    copies = wait_for(lambda: list(server.data_dir.glob("galleries/temp-*")))
    child = Path("/proc", copies[0].stem.rsplit("-", 1)[1], "cwd")
    server.kill_store("galleries")
    wait_for(lambda: not copies[0].exists() and not child.exists(), 9)


def test_replicas_see_each_change_at_once(start_server, start_redis):
    store = start_redis()
    first, second = (Model(start_server("--redis", store.url).api, "m") for _ in range(2))
    first.api.put(first.path, json={"input": "crop"})
    first.fill(range(3))
    for person, (writer, reader) in enumerate([(first, second), (second, first)] * 2, start=10):
        assert reader.who(person) is None
        writer.fill([person])
        assert reader.who(person) == f"p{person}"
        writer.api.delete(writer.subject(f"p{person}"))
        assert reader.who(person) is None
    version = first.train()["version"]
    wait_for(lambda: second.info()["version"] == version)
    assert first.identify(face(1, 9), top=3) == second.identify(face(1, 9), top=3)
    first.api.delete(first.path)
    Model(first.api, "m", input="crop").fill([5])
    assert (second.who(1), second.who(5)) == (None, "p5")


def test_requests_that_share_a_check_still_see_their_own_changes(start_server, start_redis):
    store = start_redis()
    writer, reader = (start_server("--redis", store.url).api for _ in range(2))
    Model(writer, "m", input="crop").fill(range(3), shots=1)

    def work(person):
        here, there = Model(writer.another(), "m"), Model(reader.another(), "m")
        for shot in range(4):
            [image] = here.enrol(f"p{person}", face(person, shot))
            assert there.identify(face(person, shot))[0]["candidates"][0]["image"] == image

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(10, 18)))


def test_a_full_or_absent_redis_refuses_whole_changes(start_server, start_redis):
    store = start_redis("--appendonly", "yes", "--appendfsync", "always")
    api = start_server("--redis", store.url).api
    model = Model(api, "m", input="crop").fill(range(3))
    store.connect().config_set("maxmemory", 1)
    assert model.enrol("p9", face(9), face(9, 1), expect=503)["code"] == "store_full"
    api.put("/v1/models/other", expect=503)
    api.put(model.path, json={"threshold": 0.9}, expect=503)
    assert model.who(1) == "p1"
    api.delete(model.subject("p2"), expect=204)
    assert model.counts() == {"p0": 3, "p1": 3}
    store.stop()
    model.enrol("p9", face(9), expect=503)
    api.post(f"{model.path}/identify", face(1), expect=503)
    store.start()
    wait_for(lambda: api.get(model.path, expect=(200, 503)).ok)
    assert model.fill([9]).who(9) == "p9"
    assert model.counts() == {"p0": 3, "p1": 3, "p9": 3}


def test_a_newer_format_is_refused_and_left_alone(api, server, name):
    model = Model(api, name, input="crop").fill([1])
    store = server.store("galleries")
    store.hset(f"sightd:model:{name}", "format", 2)
    before = {key: store.dump(key) for key in store.keys(f"*{name}*")}
    calls = [("GET", ""), ("PUT", ""), ("DELETE", ""), ("POST", "/train"), ("DELETE", "/subjects/p1")]
    for method, path in calls:
        assert api.call(method, model.path + path, expect=409).json()["code"] == "newer_format"
    for path in ("/identify", "/subjects/p2/images"):
        assert api.post(model.path + path, face(1), expect=409).json()["code"] == "newer_format"
    assert {key: store.dump(key) for key in store.keys(f"*{name}*")} == before


def test_a_damaged_image_is_named_and_can_be_deleted(api, server, name):
    model = Model(api, name, input="crop").fill([1])
    [image] = model.enrol("p2", face(2))
    server.store("galleries").hset(f"sightd:model:{name}:faces", image, "P5 64 64 255 cut")
    assert image in api.post(f"{model.path}/train", expect=409).json()["detail"]
    api.delete(model.subject("p2"))
    assert model.who(1) == "p1"


def test_models_past_the_budget_are_evicted_and_come_back(start_server):
    api = start_server("--model-cache-mb", 1).api
    old, new = (Model(api, name, input="crop").fill(range(4), shots=5) for name in ("old", "new"))
    answer = old.identify(face(1, 9))
    assert new.train()
    wait_for(lambda: "version" not in old.info())
    assert "version" in new.info()
    assert old.identify(face(1, 9)) == answer


@pytest.fixture
def keyed(start_server, tmp_path):
    """A gallery, and a function that gives it as a key with one scope sees it."""
    lines = [f"{scope:_<16} scopes={scope}" for scope in ("admin", "identify", "verify", "read", "enrol")]
    (tmp_path / "keys").write_text("\n".join([*lines, f"{'limited':_<16} models=m"]))
    api = start_server("--api-key-file", tmp_path / "keys").api

    def seen_by(scope):
        return Model(api.another(f"{scope:_<16}"), "m")

    for name in ("a", "m", "y", "z"):
        Model(seen_by("admin").api, name, input="crop")
    seen_by("enrol").fill(range(3))
    return seen_by


def test_keys_are_held_to_their_scopes_and_learn_no_names(keyed):
    app, door = keyed("identify"), keyed("verify")
    assert [(found["subject"], found["candidates"]) for found in app.identify(face(1, 9), top=5)] == [("p1", [])]
    assert [(found["subject"], found["candidates"]) for found in app.identify(face(50), top=5)] == [(None, [])]
    app.api.post(f"{app.path}/identify?threshold=0", face(50), expect=403)
    assert keyed("admin").identify(face(50), threshold=0)[0]["subject"]

    present, absent = (door.api.post(f"{door.subject(s)}/verify", face(50)).json() for s in ("p1", "nobody"))
    assert present == absent
    assert door.api.post(f"{door.subject('p1')}/verify", face(1, 9)).json()["match"]
    assert not door.api.post(f"{door.subject('nobody')}/verify", face(0, 9)).json()["match"]

    reading = ["GET ", "GET /subjects", "GET /subjects/p1", "GET /mean", "GET /eigenfaces", "POST /reconstruct"]
    managing = ["PUT ", "DELETE ", "DELETE /subjects/p1", "GET /export", "POST /import", "POST /evaluate"]
    for scope, calls in {"identify": reading + managing, "enrol": reading + managing, "read": managing}.items():
        for method, path in (call.split(" ") for call in calls):
            keyed(scope).api.call(method, app.path + path, expect=403)
    app.enrol("p9", face(9), expect=403)

    limited = keyed("limited").api
    page = limited.get("/v1/models?limit=1").json()
    assert ([entry["name"] for entry in page["models"]], page["next"]) == (["m"], None)
    limited.post("/v1/models/a/identify", face(1), expect=403)
