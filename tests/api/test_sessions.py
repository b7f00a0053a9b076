"""What all kinds of session share: numbering, repeats, refusals, expiry, and going on after any interruption."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from clips import KINDS, Session, frame
from pictures import discs, encode
from processes import wait_for

pytestmark = pytest.mark.concurrent

EVERY_KIND = pytest.mark.parametrize("kind", KINDS)


@EVERY_KIND
def test_the_last_frame_may_be_sent_again(api, name, kind):
    session, plain = Session(api, name, kind), Session(api, f"{name}-plain", kind)
    assert session.send(1) == session.send(1) == plain.send(1)
    assert session.send(2) == plain.send(2)
    assert session.send(1, expect=409)["last_frame"] == 2
    assert session.send(2, file=frame(3), expect=409)["last_frame"] == 2
    assert session.send(5)["frame"] == 5
    assert api.post(f"{session.path}/frames", frame(6)).json()["frame"] == 6


@EVERY_KIND
def test_a_refused_frame_changes_nothing(api, name, kind):
    session, plain = Session(api, name, kind), Session(api, f"{name}-plain", kind)
    for file in (frame(1)[:-300], b"not an image", b"", encode(discs(size=(90, 70)))):
        session.send(1, file=file, expect=range(400, 500))
    api.put(f"{session.path}?{KINDS[kind]}", b"not an image", expect=415)
    assert session.send(1) == plain.send(1)


def test_put_replaces_unless_told_not_to(api, name):
    session = Session(api, name, expect=201)
    session.send(1)
    Session(api, name, headers={"If-None-Match": "*"}, expect=412)
    assert session.last_frame() == 1
    assert Session(api, name, "flow", expect=200).last_frame() == 0
    assert "track sessions" in api.post(f"{session.path}/frames?box=1,1,5,5", frame(1), expect=400).json()["detail"]


def test_sessions_are_listed_in_pages_and_deleted(api, name):
    names = [f"{name}.{i}" for i in range(5)]
    for each in names:
        Session(api, each)
    api.delete(f"/v1/sessions/{names[2]}/", expect=404)
    api.delete(f"/v1/sessions/{names[2]}")
    api.post(f"/v1/sessions/{names[2]}/frames", frame(1), expect=404)
    first = api.get(f"/v1/sessions?limit=3&after={name}").json()
    second = api.get(f"/v1/sessions?limit=1&after={first['next']}").json()
    assert [entry["id"] for entry in first["sessions"] + second["sessions"]] == names[:2] + names[3:]


def test_an_idle_session_expires(api, server, name):
    session = Session(api, name, KINDS["classic"] + "&ttl=1")
    wait_for(lambda: not server.store("sessions").exists(f"sightd:session:local:{name}"))
    session.send(1, expect=404)


def test_frames_sent_at_once_each_get_a_number(api, name):
    path = Session(api, name).path
    with ThreadPoolExecutor(8) as pool:
        numbers = pool.map(lambda i: api.another().post(f"{path}/frames", frame(i)).json()["frame"], range(24))
    assert sorted(numbers) == list(range(1, 25))


@pytest.mark.parametrize("interruption", ["restart", "kill", "kill both", "evict"])
def test_sessions_go_on_as_if_unbroken(start_server, interruption):
    server = start_server("--session-cache-mb", 1)
    sessions = {kind: Session(server.api, kind, kind) for kind in KINDS}
    expected = {}
    for kind, session in sessions.items():
        unbroken = Session(server.api, "unbroken", kind)
        expected[kind] = [unbroken.send(number) for number in range(1, 5)][1:]
        session.send(1), session.send(2)
    if interruption == "restart":
        server.restart()
    elif interruption == "evict":
        Session(server.api, "large", "kind=track" + "&box=40,40,40,40" * 5)
        assert server.api.metric("sightd_cached_sessions") == 1
    else:
        if interruption == "kill both":
            server.kill_store("sessions")
        server.kill()
        server.start()
    for kind, session in sessions.items():
        answers = [session.send(number) for number in range(2, 5)]
        assert answers[0] == expected[kind][0]
        if kind in ("fused", "camshift"):  # their appearances may be a second old
            assert answers[-1]["targets"][0]["window"] == pytest.approx(
                expected[kind][-1]["targets"][0]["window"], abs=1
            )
        else:
            assert answers == expected[kind]


def test_a_trackers_appearance_is_stored_once_a_second(api, server, name):
    session = Session(api, name, "fused")
    first = server.store("sessions").hget(f"sightd:session:local:{name}", ".appearance:0")
    time.sleep(1)
    session.send(1)
    assert server.store("sessions").hget(f"sightd:session:local:{name}", ".appearance:0") not in (first, None)


@pytest.mark.parametrize("field", ["format", "kind_format"])
def test_a_session_of_a_newer_format_is_left_alone(api, server, name, field):
    session, store, key = Session(api, name), server.store("sessions"), f"sightd:session:local:{name}"
    store.hset(key, mapping={field: 99, "stamp": 1})
    before = store.hgetall(key)
    assert session.send(1, expect=409)["code"] == "newer_format"
    Session(api, name, expect=409)
    assert store.hgetall(key) == before


@pytest.mark.parametrize("kind", ["flow", "mosaic"])
def test_damaged_settings_are_refused_or_harmless(api, server, name, kind):
    path, store, key = f"/v1/sessions/{name}", server.store("sessions"), f"sightd:session:local:{name}"
    api.put(f"{path}?kind={kind}", frame(0))
    field = {"flow": ".video", "mosaic": ".settings"}[kind]
    sound, codes = store.hget(key, field), []
    for place in range(0, len(sound), 4):
        store.hset(key, mapping={field: sound[:place] + b"\x7f" * 4 + sound[place + 4 :], "stamp": place})
        codes.append(api.get(path, expect=(200, 409)).json().get("code"))
    assert codes[3] == "damaged_session"


@pytest.mark.parametrize("ending", ["deleted", "replaced"])
def test_an_ended_sessions_frames_leave_the_disk(start_server, ending):
    server = start_server()
    session, store = Session(server.api, "private", "flow"), server.store("sessions")

    def on_disk():
        return any(frame(0) in file.read_bytes() for file in server.data_dir.glob("sessions/**/*") if file.is_file())

    assert on_disk()
    store.set("sightd:purged", "done")  # spares the wait that follows the rewrite at each start
    if ending == "deleted":
        server.api.delete(session.path)
    else:
        server.api.put(f"{session.path}?kind=flow", frame(1))
    wait_for(lambda: store.get("sightd:purged") == b"done" and not on_disk())
