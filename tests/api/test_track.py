"""The trackers, on generated clips."""

import cv2
import numpy as np
import pytest
from pictures import DEEP_RANGES, decode, discs, encode, texture

RED, GREEN = (230, 20, 20), (20, 200, 40)
ROBUST = pytest.mark.parametrize("method", ["fused", "camshift"])
ANY_METHOD = pytest.mark.parametrize("method", ["fused", "camshift", "classic-camshift", "classic-meanshift"])


def follow(api, name, frames, box, method="fused"):
    """The first target in each frame after the first."""
    api.put(f"/v1/sessions/{name}?kind=track&method={method}&box={','.join(map(str, box))}", encode(frames[0], "tif"))
    return [api.post(f"/v1/sessions/{name}/frames", encode(frame, "tif")).json()["targets"][0] for frame in frames[1:]]


def box_of(target):
    return np.array([target["window"][key] for key in ("x", "y", "width", "height")])


def centre_of(target):
    box = box_of(target)
    return box[:2] + box[2:] / 2


def is_at(target, x, y, within=4):
    return target["status"] == "tracking" and np.hypot(*(centre_of(target) - (x, y))) < within


def pasted(x, y, scale=1.0, degrees=0.0, channels=3):
    """A textured 50 x 50 card, centred on (x, y), over another texture."""
    card = texture(50, 50, 1, channels)
    matrix = cv2.getRotationMatrix2D((24.5, 24.5), -degrees, scale)
    matrix[:, 2] += (x - 25, y - 25)
    frame = texture(320, 240, 2, channels) // 3 + 30
    return cv2.warpAffine(card, matrix, (320, 240), frame, borderMode=cv2.BORDER_TRANSPARENT)


@pytest.mark.parametrize("method", ["classic-camshift", "classic-meanshift"])
def test_classic_methods_equal_opencv(api, name, method):
    frames = [discs(background=texture(320, 240, i, 3) // 4 + np.uint8((40, 90, 120))) for i in range(12)]
    for i, frame in enumerate(frames):
        cv2.ellipse(frame, ((100 + 6 * i, 90 + 3 * i), (30, 70), 11 * i), RED, -1)
    window = (88, 60, 24, 60)
    targets = follow(api, name, frames, window, method)
    patch = cv2.cvtColor(frames[0][60:120, 88:112], cv2.COLOR_RGB2HSV)
    hues = cv2.calcHist([patch], [0], cv2.inRange(patch, (0, 60, 32), (180, 255, 255)), [180], [0, 180])
    cv2.normalize(hues, hues, 0, 255, cv2.NORM_MINMAX)
    for frame, target in zip(frames[1:], targets, strict=True):
        likelihood = cv2.calcBackProject([cv2.cvtColor(frame, cv2.COLOR_RGB2HSV)], [0], hues, [0, 180], 1)
        result, window = (cv2.CamShift if "cam" in method else cv2.meanShift)(likelihood, window, (3, 10, 1))
        assert tuple(box_of(target)) == tuple(window)
        if "cam" in method:
            assert list(target["ellipse"].values()) == pytest.approx([*result[0], *result[1], result[2]], abs=0.02)
    reply = api.post(f"/v1/sessions/{name}/frames?output=back-projection", encode(frames[-1]))
    assert np.array_equal(decode(reply.content), likelihood)


@ROBUST
def test_a_red_square_on_grey_keeps_its_window(api, name, method):
    frames = [cv2.rectangle(discs(), (40 + 3 * i, 100), (79 + 3 * i, 139), RED, -1) for i in range(50)]
    last = follow(api, name, frames, (40, 100, 40, 40), method)[-1]
    assert box_of(last) == pytest.approx([187, 100, 40, 40], abs=3)


@ROBUST
def test_a_hue_on_either_side_of_red_is_one_colour(api, name, method):
    frames = [discs((60 + 4 * i, 120, 20, [(255, 0, 8), (255, 8, 0)][i % 2])) for i in range(30)]
    assert is_at(follow(api, name, frames, (40, 100, 40, 40), method)[-1], 176.5, 120.5)


@ROBUST
@pytest.mark.parametrize(("speed", "gap"), [(4, 0), (3, 12), (7, 5)])
def test_of_two_discs_that_cross_the_first_is_kept(api, name, method, speed, gap):
    moves = range(0, 200, speed)
    frames = [discs((60 + move, 120, 16, RED), (260 - move, 120 + gap, 16, RED)) for move in moves]
    assert is_at(follow(api, name, frames, (44, 104, 32, 32), method)[-1], 60 + moves[-1], 120)


@ANY_METHOD
def test_a_thin_diagonal_line_gives_finite_numbers(api, name, method):
    frames = [cv2.line(discs(), (50 + i, 50), (150 + i, 150), RED) for i in range(6)]
    for target in follow(api, name, frames, (50, 50, 100, 100), method):
        assert np.isfinite([*box_of(target), *target["ellipse"].values(), target["confidence"]]).all()


@pytest.mark.parametrize(
    "box", ["10,10,0,0", "700,10,20,20", "-122.5,297.5,123,112", "1,2,3", "1,2,nan,4", "9,9,-5,-5"]
)
def test_bad_boxes_are_refused(api, name, box):
    reply = api.put(f"/v1/sessions/{name}?kind=track&box={box}", encode(discs(size=(640, 480))), expect=400)
    assert box in reply.json()["detail"]
    api.get(f"/v1/sessions/{name}", expect=404)


@ANY_METHOD
@pytest.mark.parametrize("box", [(5, 5, 500, 10), (-20.5, 100.25, 60.5, 40.5), (0, 0, 320, 240), (100, 100, 2, 2)])
def test_awkward_boxes_are_clipped_and_tracked(api, name, method, box):
    x, y, width, height = box_of(follow(api, name, [texture(320, 240, 3, 3)] * 3, box, method)[-1])
    assert 0 <= x < x + width <= 320.01
    assert 0 <= y < y + height <= 240.01


@ROBUST
@pytest.mark.parametrize("channels", [1, 3])
def test_a_still_frame_does_not_creep(api, name, method, channels):
    last = follow(api, name, [pasted(160, 120, channels=channels)] * 50, (135, 95, 50, 50), method)[-1]
    assert box_of(last) == pytest.approx([135, 95, 50, 50], abs=0.5)


@ROBUST
@pytest.mark.parametrize("depth", ["grey", *DEEP_RANGES])
def test_grey_and_deep_frames_are_tracked(api, name, method, depth):
    frames = [DEEP_RANGES.get(depth, np.uint8)(pasted(100 + 4 * i, 100 + 2 * i, channels=1)) for i in range(20)]
    assert is_at(follow(api, name, frames, (75, 75, 50, 50), method)[-1], 176, 138)


@ROBUST
def test_a_target_that_leaves_is_lost_and_taken_up_again(api, name, method):
    places = [*range(60, -80, -8), *range(380, 220, -8)]
    targets = follow(api, name, [discs((x, 120, 18, RED)) for x in places], (42, 102, 36, 36), method)
    gone = [target for x, target in zip(places[1:], targets, strict=True) if x < -30 or x > 345]
    assert all(target["status"] == "lost" and target["window"] == gone[0]["window"] for target in gone)
    assert sum(target["recovered"] for target in targets) == 1
    assert is_at(targets[-1], places[-1], 120, within=6)


def test_a_grey_target_is_found_by_its_texture(api, name):
    scene = texture(320, 240, 5)
    frames = [scene.copy() for _ in range(14)]
    for frame, x in zip(frames, [40] * 5 + [None] * 3 + [230] * 6, strict=True):
        if x:
            frame[150:190, x : x + 40] = texture(40, 40, 6)
    targets = follow(api, name, frames, (40, 150, 40, 40))
    assert targets[5]["status"] == "lost"
    assert is_at(targets[-1], 250, 170)


@ROBUST
@pytest.mark.parametrize(("distance", "speed"), [(45, 0), (170, 0), (60, 3)])
def test_a_look_alike_that_was_in_view_is_not_taken(api, name, method, distance, speed):
    def frame(i, *target):
        return discs((70 + distance + speed * i, 120, 16, RED), *target)

    frames = [frame(i, (70, 120, 16, RED)) for i in range(10)] + [frame(i) for i in range(10, 30)]
    frames += [frame(i, (60, 40, 16, RED)) for i in range(30, 34)]
    targets = follow(api, name, frames, (54, 104, 32, 32), method)
    assert {target["status"] for target in targets[9:29]} == {"lost"}
    assert is_at(targets[-1], 60, 40)


@ROBUST
def test_the_window_follows_size(api, name, method):
    frames = [
        pasted(160, 120, 1.01**i) if method == "fused" else discs((160, 120, 25 * 1.01**i, RED)) for i in range(50)
    ]
    assert box_of(follow(api, name, frames, (135, 95, 50, 50), method)[-1])[2:] == pytest.approx([81, 81], rel=0.15)


def test_fused_follows_rotation(api, name):
    frames = [pasted(160, 120, degrees=3 * i) for i in range(21)]
    assert follow(api, name, frames, (135, 95, 50, 50))[-1]["ellipse"]["angle"] == pytest.approx(60, abs=8)


def test_camshifts_ellipse_follows_orientation(api, name):
    frames = [cv2.ellipse(discs(), ((160, 120), (30, 70), i), RED, -1) for i in range(41)]
    ellipse = follow(api, name, frames, (145, 85, 30, 70), "camshift")[-1]["ellipse"]
    assert ellipse["angle"] == pytest.approx(40, abs=8)
    assert ellipse["height"] > 1.6 * ellipse["width"]


def test_targets_are_added_moved_and_removed(api, name):
    path, frame = (
        f"/v1/sessions/{name}",
        encode(discs((60, 60, 20, RED), (200, 150, 20, GREEN), (60, 180, 20, (0, 0, 255)))),
    )

    def send(query="", **options):
        return {
            target["id"]: target for target in api.post(f"{path}/frames?{query}", frame, **options).json()["targets"]
        }

    api.put(f"{path}?kind=track&box=40,40,40,40", frame)
    assert is_at(send("box=180,130,40,40")[1], 200, 150)
    assert is_at(send("move=0,40,160,40,40")[0], 60, 180)
    api.delete(f"{path}/targets/1")
    api.delete(f"{path}/targets/1", expect=404)
    api.post(f"{path}/frames?box=40,40,40,40&move=1,0,0,9,9", frame, expect=404)
    api.post(f"{path}/frames?box=40,40,40,40", frame[:-200], expect=400)
    targets = send("box=40,40,40,40")
    assert list(targets) == [0, 2]
    assert is_at(targets[0], 60, 180)
    api.post(f"{path}/frames?" + "&".join(["box=1,1,9,9"] * 255), frame, expect=413)


@ROBUST
def test_a_target_among_others_gets_the_answer_that_it_gets_alone(api, name, method):
    frames = [pasted(100 + 5 * i, 120) for i in range(4)]
    others = "".join(f"&box={10 * i},{7 * i},30,40" for i in range(12))
    api.put(f"/v1/sessions/{name}?kind=track&method={method}&box=75,95,50,50{others}", encode(frames[0]))
    together = [api.post(f"/v1/sessions/{name}/frames", encode(frame)).json()["targets"][0] for frame in frames[1:]]
    assert together == follow(api, name, frames, (75, 95, 50, 50), method)


def test_pictures_show_the_target(api, name):
    frame = encode(discs((100, 100, 20, RED)))
    api.put(f"/v1/sessions/{name}?kind=track&box=80,80,40,40", frame)
    reply = api.post(f"/v1/sessions/{name}/frames?frame=1&output=back-projection", frame)
    likelihood = decode(reply.content)
    assert likelihood[100, 100] > 240
    assert likelihood[200, 200] < 20
    assert api.post(f"/v1/sessions/{name}/frames?frame=1&output=back-projection", frame).content == reply.content
    overlay = decode(api.post(f"/v1/sessions/{name}/frames?output=overlay", frame).content).astype(int)
    assert overlay[79:82, 83, 1].max() > 160
    assert overlay[100, 100] == pytest.approx(RED, abs=8)


def test_targets_start_from_faces_and_carry_their_names(api, name, data):
    photo = cv2.imread(str(sorted(data.glob("faces/groups/*.jpg"))[0]))[..., ::-1]
    faces = api.post("/v1/faces/detect", encode(photo)).json()["faces"]
    x, y, width, height = (round(faces[0]["box"][key]) for key in ("x", "y", "width", "height"))
    portrait = photo[max(y - height // 4, 0) : y + height * 5 // 4, max(x - width // 4, 0) : x + width * 5 // 4]
    path = f"/v1/sessions/{name}"
    api.put(f"{path}?kind=track&model={name}", encode(photo), expect=404)
    api.put(f"/v1/models/{name}")
    api.post(f"/v1/models/{name}/subjects/Ada/images", encode(portrait))
    assert len(api.put(f"{path}?kind=track&model={name}", encode(photo)).json()["targets"]) == len(faces)
    moved = encode(np.roll(photo, 6, 1))
    targets = api.post(f"{path}/frames?faces=true", moved).json()["targets"]
    assert len(targets) == len(faces)
    assert targets[0]["subject"] == "Ada"
    assert is_at(targets[0], x + width / 2 + 6, y + height / 2)
    api.delete(f"/v1/models/{name}/subjects/Ada")
    assert api.post(f"{path}/frames", moved).json()["targets"][0]["subject"] is None


@pytest.mark.parametrize("how", ["moved", "recovered"])
def test_a_name_does_not_pass_to_a_stranger(api, data, name, how):
    member, stranger = ((data / f"faces/lfw/{person}/02.jpg").read_bytes() for person in ("p01", "p20"))
    path = f"/v1/sessions/{name}"
    api.put(f"/v1/models/{name}")
    api.post(f"/v1/models/{name}/subjects/Ada/images", member)
    assert api.put(f"{path}?kind=track&model={name}", member).json()["targets"][0]["subject"] == "Ada"
    if how == "moved":
        frames = [("?move=0,75,60,100,130", stranger)]
    else:
        alike = decode(member)
        alike[95:175, 90:160] = decode(stranger)[95:175, 90:160]
        frames = [("", encode(np.zeros_like(alike))), ("", encode(alike)), ("", encode(alike))]
    last = [api.post(f"{path}/frames{query}", file).json()["targets"][0] for query, file in frames][-1]
    assert (last["status"], last["subject"]) == ("tracking", None)
