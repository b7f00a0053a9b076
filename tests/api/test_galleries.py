"""Models, subjects and images, on crops."""

import hashlib
import struct
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from people import Model, crop, face
from pictures import decode, encode


@pytest.fixture
def model(api, name):
    return Model(api, name, input="crop")


def test_settings_resolve_once_and_change_only_where_named(api, name):
    path = f"/v1/models/{name}"
    made = api.put(path, expect=201).json()["settings"]
    assert (made["input"], made["features"], made["method"]) == ("photo", "gabor", "shrinkage-lda")
    assert len(made["detector"]) == 64
    assert api.put(path, json={"threshold": 0.7}, expect=200).json()["settings"] == made | {"threshold": 0.7}
    assert api.put(f"{path}2", json={"method": "fisherfaces"}).json()["settings"]["features"] == "pixels"


@pytest.mark.parametrize(
    "settings",
    [{"methd": "eigenfaces"}, {"method": "lbph"}, {"features": "deep"}, {"width": 7}, {"height": 64.5},
     {"components": 0}, {"components": 2.5}, {"threshold": 2}, {"input": None}, {"detector": "abc"}],
)  # fmt: skip
def test_a_bad_setting_is_named_and_makes_nothing(api, name, settings):
    assert next(iter(settings)) in api.put(f"/v1/models/{name}", json=settings, expect=400).json()["detail"]
    api.get(f"/v1/models/{name}", expect=404)


def test_new_settings_keep_the_images_and_show_at_once(api, model):
    assert model.fill(range(3)).who(1) == "p1"
    changed = api.put(model.path, json={"method": "eigenfaces", "features": "pixels"}).json()
    assert (changed["images"], changed["components"]) == (9, 8)
    assert model.identify(face(1, 9))[0]["candidates"][0]["distance"] > 10
    api.put(model.path, json={"threshold": 1})
    assert model.who(1) is None
    assert api.put(model.path, json={"input": "photo"}, expect=409).json()["code"] == "input_fixed"


def test_identify_gives_the_top_subjects_and_their_nearest_images(model):
    ids = {person: model.enrol(f"p{person}", face(person, 0), face(person, 1)) for person in range(5)}
    assert model.train() | {"version": 0} == {"version": 0, "subjects": 5, "images": 10, "components": 4}
    [found] = model.identify(face(3, 1), top=3)
    assert found["box"] == {"x": 0, "y": 0, "width": 64, "height": 64}
    assert (found["subject"], found["candidates"][0]["image"]) == ("p3", ids[3][1])
    assert found["candidates"][0]["distance"] < 1e-4
    assert len({candidate["subject"] for candidate in found["candidates"]}) == 3
    similarities = [candidate["similarity"] for candidate in found["candidates"]]
    assert similarities[0] > 0.6 > similarities[1] >= similarities[2]


@pytest.mark.parametrize("size", [1, 2, 5, 40])
def test_a_stranger_is_not_named(model, size):
    assert model.fill(range(size)).who(0) == "p0"
    for stranger in [face(100), face(101), encode(np.zeros((50, 50), np.uint8))]:
        [found] = model.identify(stranger)
        assert found["subject"] is None
        assert found["candidates"][0]["similarity"] < 0.6


def test_changes_show_in_the_next_identify(api, model):
    assert model.identify(face(0)) == [
        {"box": {"x": 0, "y": 0, "width": 64, "height": 64}, "subject": None, "candidates": []}
    ]
    assert api.post(f"{model.path}/train", expect=409).json()["code"] == "empty_model"
    for person in range(3):
        assert model.fill([person]).who(person) == f"p{person}"
    for person in range(3):
        api.delete(model.subject(f"p{person}"), expect=204)
        assert len(model.identify(face(person), top=9)[0]["candidates"]) == 2 - person
        assert model.who(person) is None


def test_a_newcomer_to_a_trained_model_is_named_without_training(api, model):
    model.fill(range(40)).train()
    for person in (60, 61):
        assert model.fill([person]).who(person) == f"p{person}"
    model.enrol("twin", face(5, 0), face(5, 1), face(5, 2))
    api.delete(model.subject("p7"))
    assert [model.who(person) for person in (60, 61, 8, 7, 70)] == ["p60", "p61", "p8", None, None]


def test_strangers_stay_unnamed_when_a_large_gallery_shrinks(api, model):
    model.fill(range(34), shots=1).train()
    for person in range(2, 34):
        api.delete(model.subject(f"p{person}"))
    assert [model.who(person) for person in (0, 1, 2, 3, 4)] == ["p0", "p1", None, None, None]


def test_images_of_any_size_colour_and_depth_are_accepted(model):
    grey = crop(1)
    colour = np.dstack([grey, grey // 2 + 60, grey])
    forms = [cv2.resize(grey, (40, 90)), cv2.resize(colour, (700, 500)), np.dstack([colour, grey * 0 + 255])]
    model.enrol("p1", *map(encode, forms), encode(grey.astype(np.uint16) * 257), encode(colour, "jpg"))
    model.enrol("dot", encode(np.zeros((1, 1), np.uint8)))
    assert model.train()["images"] == 6
    assert model.who(1) == "p1"


@pytest.mark.parametrize("subject", ["José / O'Neil <b>", "a\x01b\n%s %2F", "p1:images", "名" * 170])
def test_a_name_stays_text(api, model, subject):
    model.enrol(subject, face(1))
    model.enrol("a", face(2))
    assert model.counts() == {subject: 1, "a": 1}
    assert api.get(model.subject(subject)).json()["subject"] == subject
    assert model.who(1) == subject
    api.delete(model.subject("a"))
    assert model.counts() == {subject: 1}


def test_enrolment_has_a_result_for_each_image_and_is_safe_to_repeat(api, model):
    files = [("x", (f"{i}.png", file)) for i, file in enumerate([face(1), b"text", face(1, 1)[:99], face(1)])]
    first, again = (api.post(f"{model.subject('p1')}/images", files=files, expect=201).json() for _ in range(2))
    assert first == again
    good, unknown, cut, repeated = first["images"]
    assert good["id"] == repeated["id"]
    assert (unknown["id"], unknown["filename"], unknown["error"]["status"]) == (None, "1.png", 415)
    assert cut["error"]["status"] == 400
    assert len(model.enrol("nobody", b"text", b"more", expect=415)["images"]) == 2
    assert model.counts() == {"p1": 1}


def test_an_image_is_read_and_deleted_under_its_own_subject(api, model):
    first, second = model.enrol("p1", face(1, 0), face(1, 1))
    model.enrol("p2", face(2))
    assert (decode(api.get(f"{model.subject('p1')}/images/{first}").content) == crop(1, 0)).all()
    for call in (api.get, api.delete):
        call(f"{model.subject('p2')}/images/{first}", expect=404)
        call(model.subject("p3"), expect=404)
    api.delete(f"{model.subject('p1')}/images/{first}", expect=204)
    assert model.identify(face(1, 0))[0]["candidates"][0]["image"] == second
    api.delete(f"{model.subject('p1')}/images/{second}")
    assert model.counts() == {"p2": 1}


def pages(api, path, key):
    after = None
    while True:
        page = api.get(path, params={"limit": 2, "after": after}).json()
        assert len(page[key]) <= 2
        yield from page[key]
        if (after := page["next"]) is None:
            return


def test_lists_are_paged(api, model):
    model.fill(range(4), shots=1)
    ids = model.enrol("p1 & co", *(face(9, shot) for shot in range(5)))
    subjects = [entry["subject"] for entry in pages(api, f"{model.path}/subjects", "subjects")]
    assert subjects == ["p0", "p1", "p1 & co", "p2", "p3"]
    assert [entry["id"] for entry in pages(api, model.subject("p1 & co") + "/images", "images")] == sorted(ids)
    assert [entry["name"] for entry in pages(api, "/v1/models", "models")].count(model.name) == 1


def test_a_deleted_model_leaves_nothing(api, server, model):
    assert model.fill([1]).who(1) == "p1"
    api.delete(model.path, expect=204)
    assert server.store("galleries").keys(f"*{model.name}*") == []
    assert api.post(f"{model.path}/identify", face(1), expect=404).json()["code"] == "no_model"
    model.enrol("p1", face(1), expect=404)
    assert Model(api, model.name, input="crop").fill([2]).who(1) is None


def test_verify(api, model):
    model.fill(range(3))

    def claim(subject, person, **arguments):
        return api.post(f"{model.subject(subject)}/verify", face(person, 9), **arguments).json()

    def pair(a, b):
        return api.post("/v1/faces/verify?input=crop", files={"a": face(a), "b": face(b, 1)}).json()

    assert [claim("p1", person)["match"] for person in (1, 2, 50)] == [True, False, False]
    assert claim("p1", 1)["similarity"] == model.identify(face(1, 9))[0]["candidates"][0]["similarity"]
    assert claim("nobody", 1, expect=404)["code"] == "no_subject"
    assert (pair(1, 1)["match"], pair(1, 2)["match"]) == (True, False)


@pytest.mark.concurrent
def test_answers_hold_while_the_gallery_changes_and_trains(api, model):
    model.fill(range(12)).train()

    def work(number):
        own = model.at(api.another())
        for person in range(100 * number + 100, 100 * number + 103):
            assert own.fill([person], shots=2).who(person) == f"p{person}"
            own.train()
            own.api.delete(own.subject(f"p{person}"))
            assert (own.who(person), own.who(number)) == (None, f"p{number}")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))
    assert model.info()["images"] == 36


def sealed(body):
    return body + hashlib.blake2b(body, digest_size=16).digest()


def archive(*fields, format_number=1):
    return sealed(
        b"sightd model\n" + struct.pack("<I", format_number) + b"".join(struct.pack("<I", len(f)) + f for f in fields)
    )


def test_export_and_import(api, model):
    api.put(model.path, json={"threshold": 0.7, "components": 2})
    model.fill(range(4)).enrol("José", face(9))
    file = api.get(f"{model.path}/export").content
    copy = Model(api, f"{model.name}-copy")
    assert api.post(f"{copy.path}/import", file, expect=201).json()["settings"] == model.info()["settings"]
    assert copy.counts() == model.counts()
    ours, theirs = (each.identify(face(9, 1))[0]["candidates"][0] for each in (model, copy))
    assert theirs == ours | {key: pytest.approx(ours[key], abs=1e-3) for key in ("distance", "similarity")}
    assert copy.enrol("José", face(9)) == [ours["image"]]
    assert api.post(f"{model.path}/import", file, expect=409).json()["code"] == "model_exists"


def test_import_reads_format_1_and_refuses_damage(api, name):
    path, settings, uuid = f"/v1/models/{name}", b'{"input": "crop"}', b"00000000-0000-4000-8000-000000000000"
    good = archive(settings, b"p1", uuid, face(1), b"bare", b"", b"")
    bad = [
        good[:-20],
        good[:99] + b"?" + good[100:],
        sealed(good[:-19]),
        face(1),
        archive(b"[]"),
        archive(settings, b"p1", uuid, face(1), b"p2", uuid, face(2)),
        archive(settings, b"p1", b"x", face(1)),
        archive(settings, b"p\0", uuid, face(1)),
        archive(settings, b"\xff", uuid, face(1)),
        archive(settings, b"p1", uuid, face(1)[:-40]),
        archive(settings, b"p1", uuid, encode(np.zeros((300, 20), np.uint8))),
        archive(b"{}", b"p1", uuid, face(1)),
    ]
    for file in bad:
        api.post(f"{path}/import", file, expect=400)
    assert api.post(f"{path}/import", archive(settings, format_number=2), expect=400).json()["code"] == "newer_format"
    api.get(path, expect=404)
    api.post(f"{path}/import", good, expect=201)
    assert Model(api, name).counts() == {"p1": 1, "bare": 0}
    assert Model(api, name).who(1) == "p1"
    assert b"bare" in api.get(f"{path}/export").content


def test_quadratic_methods_refuse_a_large_gallery(api, name):
    dot = b"P5 1 1 255 x"
    images = [part for i in range(8192) for part in (b"p", b"00000000-0000-4000-8000-%012x" % i, dot)]
    model = Model(api, name)
    api.post(f"{model.path}/import", archive(b'{"input": "crop", "method": "kernel-eigenfaces"}', *images))
    assert "8192" in model.enrol("p", face(1), expect=413)["detail"]
    api.put(model.path, json={"method": "eigenfaces"})
    model.enrol("p", face(1))
    assert api.put(model.path, json={"method": "laplacianfaces"}, expect=413).json()["code"] == "gallery_full"
    api.delete(model.path)
