"""POST /v1/flow and flow sessions."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from checked_client import description
from pictures import DEEP_RANGES, decode, encode, texture
from views import as_file

PRESETS = ["fast", "balanced", "accurate"]
WIDTH, HEIGHT, MARGIN = 256, 192, 48
INNER = np.s_[16:-16, 16:-16]


def view(right=0.0, down=0.0, seed=0, size=(WIDTH, HEIGHT), channels=1):
    """A scene whose content has moved by (right, down)."""
    scene = texture(size[0] + 2 * MARGIN, size[1] + 2 * MARGIN, seed, channels)
    shift = np.float32([[1, 0, right - MARGIN], [0, 1, down - MARGIN]])
    return cv2.warpAffine(scene, shift, size, flags=cv2.INTER_CUBIC)


def with_square(background, x, y, side=56):
    image = background.copy()
    image[y : y + side, x : x + side] = texture(side, side, 5, 3) // 2 + (120, 0, 0)
    return image


def ask(api, a, b, expect=200, **options):
    return api.post("/v1/flow", files={"a": encode(a), "b": encode(b)}, params=options, expect=expect)


def read_flo(file):
    assert file[:4] == b"PIEH"
    width, height = np.frombuffer(file, "<i4", 2, 4)
    return np.frombuffer(file, "<f4", offset=12).reshape(height, width, 2)


def read_json(body):
    return np.stack([body["u"], body["v"]], -1).reshape(body["height"], body["width"], 2)


def field(api, a, b, **options):
    return read_flo(ask(api, a, b, format="flo", **options).content)


def error(flow, truth):
    return np.linalg.norm(flow - truth, axis=-1)


@pytest.fixture(scope="module")
def square_pair():
    """The background moves by (2, 1), and a square at (80, 60) by (-9, 6)."""
    return with_square(view(channels=3), 80, 60), with_square(view(2, 1, channels=3), 71, 66)


@pytest.fixture(scope="module")
def far_pair():
    """Content moved right by 600."""
    scene = cv2.resize(texture(750, 100), None, fx=8, fy=8, interpolation=cv2.INTER_CUBIC)
    return scene[:, 600:4600], scene[:, :4000]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("motion", [(3, 4), (-0.4, 0.7), (-27.5, 18)])
def test_shift(api, preset, motion):
    flow = field(api, view(), view(*motion), preset=preset)
    assert error(flow, motion)[32:-32, 32:-32].mean() < (0.3 if preset == "fast" else 0.1)


@pytest.mark.parametrize("preset", ["balanced", "accurate"])
def test_less_error_than_opencv(api, square_pair, preset):
    truth = np.full((HEIGHT, WIDTH, 2), (2, 1), np.float32)
    truth[60:116, 80:136] = (-9, 6)
    greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in square_pair]
    theirs = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(*greys, None)
    assert error(field(api, *square_pair, preset=preset), truth).mean() < 0.8 * error(theirs, truth).mean()


def test_a_change_of_light_is_not_motion_or_a_cut(api):
    body = ask(api, view(), (view(3, 4) * 0.6).astype(np.uint8)).json()
    assert error(read_json(body), (3, 4))[INNER].mean() < 0.25
    assert not body["scene_cut"]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("size", [(1, 1), (2, 3), (10, 10), (1024, 16), (16, 1024), (321, 241), (700, 1)])
def test_any_size(api, preset, size):
    flow = field(api, view(size=size), view(1, 1, size=size), preset=preset)
    assert flow.shape == (size[1], size[0], 2)
    assert np.isfinite(flow).all()
    if min(size) >= 16:
        assert np.median(error(flow, (1, 1))) < 0.5


@pytest.mark.parametrize("preset", PRESETS)
def test_identical_and_flat_frames_give_exactly_zero(api, preset):
    flat = np.full((90, 130), 77, np.uint8)
    for a, b in [(view(channels=3),) * 2, (flat, flat), (flat, flat + 50)]:
        assert not field(api, a, b, preset=preset).any()
    assert not ask(api, flat, flat, preset=preset).json()["scene_cut"]


def test_depth_and_channels_do_not_matter(api):
    a, b = view(), view(3, 4)
    plain = field(api, a, b)
    assert error(field(api, a.astype(np.uint16) * 257, np.dstack([b] * 3)), plain).max() < 0.05


@pytest.mark.parametrize("kind", DEEP_RANGES)
def test_deep_frames_may_use_any_range(api, kind):
    files = {name: as_file(DEEP_RANGES[kind](image)) for name, image in (("a", view()), ("b", view(3, 4)))}
    assert error(read_flo(api.post("/v1/flow?format=flo", files=files).content), (3, 4)).mean() < 0.1


@pytest.mark.parametrize("step", [1, 7, 5000])
def test_formats_agree(api, square_pair, step):
    flow = field(api, *square_pair)[::step, ::step]
    assert np.array_equal(field(api, *square_pair, step=step), flow)
    body = ask(api, *square_pair, step=step).json()
    assert body["step"] == step
    assert abs(read_json(body) - flow).max() <= 0.00501
    halves = np.load(io.BytesIO(ask(api, *square_pair, step=step, format="half").content))
    assert halves.dtype == np.float16
    assert np.array_equal(halves, flow.astype(np.float16))
    kitti = decode(ask(api, *square_pair, step=step, format="kitti").content)
    assert np.array_equal(kitti[..., :2], np.rint(32768 + 64 * flow))
    assert (kitti[..., 2] == 1).all()


def test_long_motion_in_json_and_kitti(api, far_pair):
    options = {"preset": "fast", "step": 100}
    assert np.median(read_json(ask(api, *far_pair, **options).json()), (0, 1)) == pytest.approx((600, 0), abs=0.5)
    assert np.median(decode(ask(api, *far_pair, format="kitti", **options).content)[..., 0]) == 65535


def test_colour_scale(api, square_pair):
    reply = ask(api, *square_pair, format="color")
    longest = error(field(api, *square_pair), 0).max()
    assert float(reply.headers["X-Flow-Max"]) == pytest.approx(longest)
    alone = decode(ask(api, view(channels=3), view(2, 1, channels=3), format="color", max=12).content)
    beside_square = decode(ask(api, *square_pair, format="color", max=12).content)
    assert abs(alone[150, 200].astype(int) - beside_square[150, 200]).max() <= 3
    assert (decode(ask(api, view(), view(), format="color").content) == 255).all()


def test_occlusions(api, square_pair):
    mask = decode(ask(api, *square_pair, format="occlusion").content)
    assert set(np.unique(mask)) == {0, 255}
    assert (mask[70:115, 71:78] == 255).mean() > 0.7  # the square moves over these
    assert (mask[:, -1] == 255).all()  # these leave the frame
    assert not mask[70:105, 90:125].any()
    assert not mask[140:180, 10:240].any()


def test_points(api, square_pair):
    flow = field(api, *square_pair)
    points = ask(api, *square_pair, points="100,90,200.5,30,255,100").json()["points"]
    assert [(point["x"], point["y"]) for point in points] == [(100, 90), (200.5, 30), (255, 100)]
    expected = [flow[90, 100], flow[30, 200:202].mean(0), flow[100, 255]]
    assert np.allclose([(point["u"], point["v"]) for point in points], expected, atol=0.006)
    assert [point["occluded"] for point in points] == [False, False, True]


def test_summary(api, square_pair):
    lengths = error(field(api, *square_pair), 0)
    body = ask(api, *square_pair, format="summary").json()
    assert (body["mean"], body["largest"]) == pytest.approx((lengths.mean(), lengths.max()), abs=0.006)
    assert np.allclose(body["camera"]["matrix"], [[1, 0, 2], [0, 1, 1], [0, 0, 1]], atol=0.1)
    assert 0.85 < body["camera"]["share"] < 0.95
    [mover] = body["moving"]
    box = mover["box"]
    corners = box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]
    assert corners == pytest.approx((80, 60, 136, 116), abs=16)
    assert (mover["u"], mover["v"]) == pytest.approx((-11, 5), abs=2.5)
    assert ask(api, *square_pair, format="summary", threshold=30).json()["moving"] == []


@pytest.mark.parametrize("moves", [False, True])
def test_noise_on_a_plain_wall_is_not_a_mover(api, moves):
    scene = view(channels=3)
    scene[: HEIGHT // 2] = 150
    frames = [with_square(scene, 40 + 5 * i * moves, 20) for i in range(2)]
    noise = np.random.default_rng(0).normal(0, 5, (2, HEIGHT, WIDTH, 1))
    summary = ask(api, *(frames + noise).clip(0, 255).astype(np.uint8), format="summary").json()
    assert len(summary["moving"]) == moves
    assert abs(summary["camera"]["u"]) + abs(summary["camera"]["v"]) < 0.3


def test_summary_of_a_turning_camera(api):
    matrix = cv2.getRotationMatrix2D((100, 80), 2, 1.03)
    turned = cv2.warpAffine(view(), matrix, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    found = np.array(ask(api, view(), turned, format="summary").json()["camera"]["matrix"])
    corners = np.array([[0, 0, 1], [WIDTH, 0, 1], [0, HEIGHT, 1], [WIDTH, HEIGHT, 1]]).T
    assert abs((found[:2] - matrix) @ corners).max() < 0.3


def test_every_setting_works_at_its_ends(api, name, square_pair):
    ranges = {entry["name"]: entry["schema"] for entry in description()["components"]["parameters"].values()}
    ranges["patch_stride"] = {"minimum": 2, "maximum": 8}
    for option in api.put(f"/v1/sessions/{name}?kind=flow", encode(view())).json()["settings"]:
        least, most = (field(api, *square_pair, **{option: ranges[option][end]}) for end in ("minimum", "maximum"))
        assert not np.array_equal(least, most), option
        assert max(np.median(error(least, (2, 1))), np.median(error(most, (2, 1)))) < 2, option


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"preset": "best"}, "preset"),
        ({"patch_size": 6}, "patch_size"),
        ({"patch_stride": 9}, "patch_stride"),
        ({"patch_size": 16, "patch_stride": 2}, "patch_stride"),
        ({"step": 0}, "step"),
        ({"max": 3}, "max"),
        ({"format": "summary", "step": 2}, "step"),
        ({"format": "points"}, "points"),
        ({"points": "1,2,3"}, "points"),
        ({"points": "1,nan"}, "points"),
        ({"points": "256,2"}, "outside"),
    ],
)
def test_bad_options(api, options, named):
    assert named in ask(api, view(), view(), expect=400, **options).json()["detail"]


def test_bad_sizes(api):
    assert "256 x 192" in ask(api, view(), view()[1:], expect=400).json()["detail"]
    huge = np.zeros((3000, 3000), np.uint8)
    assert "finest_level" in ask(api, huge, huge, expect=413, preset="accurate").json()["detail"]


def test_a_crowd_gets_what_each_gets_alone(api):
    cases = [(view(size=(90 + 9 * i, 70)), view(i, -2, size=(90 + 9 * i, 70)), PRESETS[i % 3]) for i in range(12)]
    with ThreadPoolExecutor(len(cases)) as pool:
        together = list(pool.map(lambda case: field(api.another(), *case[:2], preset=case[2]), cases))
    for (a, b, preset), flow in zip(cases, together, strict=True):
        assert np.array_equal(flow, field(api, a, b, preset=preset))


def open_session(api, name, first, **options):
    api.put(f"/v1/sessions/{name}", encode(first), params={"kind": "flow"} | options)
    return lambda image, expect=200, **query: api.post(
        f"/v1/sessions/{name}/frames", encode(image), params=query, expect=expect
    )


@pytest.mark.parametrize("preset", PRESETS)
def test_session_equals_pairs(api, name, preset):
    frames = [view(2 * i, -i * i, channels=3) for i in range(4)]
    send = open_session(api, name, frames[0], preset=preset)
    for number in (1, 2, 3):
        reply = send(frames[number], format="flo")
        assert (reply.headers["X-Frame"], reply.headers["X-Scene-Cut"]) == (str(number), "false")
        assert np.array_equal(read_flo(reply.content), field(api, *frames[number - 1 : number + 1], preset=preset))


def test_refused_frames_leave_the_session_as_it_was(api, name):
    send = open_session(api, name, view())
    assert send(view(size=(100, 100)), expect=409).json()["code"] == "frame_size"
    send(view(9, 9), expect=400, points="999,1")
    send(view(9, 9), expect=400, preset="fast")
    body = send(view(3, 4)).json()
    assert body == ask(api, view(), view(3, 4)).json() | {"id": name, "frame": 1}


@pytest.mark.parametrize("preset", PRESETS)
def test_scene_cut(api, name, preset):
    send = open_session(api, name, view(), preset=preset)
    replies = [send(frame).json() for frame in (view(2, 1), view(seed=1), view(-3, 2, seed=1))]
    assert [reply["scene_cut"] for reply in replies] == [False, True, False]
    fresh = open_session(api, name, view(seed=1), preset=preset)(view(-3, 2, seed=1)).json()
    assert replies[2] == fresh | {"frame": 3}


def test_noise_is_not_a_cut(api):
    random = np.random.default_rng(0)
    a, b = (cv2.resize(view(x, 1), None, fx=4, fy=3) + random.normal(0, 12, (3 * HEIGHT, 4 * WIDTH)) for x in (0, 2))
    a, b = (image.clip(0, 255).astype(np.uint8) for image in (a, b))
    assert not ask(api, a, b, preset="accurate", step=100).json()["scene_cut"]


def test_scene_cut_between_black_bars(api):
    a, b = (np.pad(view(seed=seed), ((60, 60), (0, 0))) for seed in (0, 1))
    assert ask(api, a, b, step=100).json()["scene_cut"]


def test_repeats_and_restart(start_server, name):
    server = start_server()
    send = open_session(server.api, name, view(), preset="fast", patch_size=12)
    assert send(view(), frame=0).json()["frame"] == 0
    first = send(view(3, 4), frame=1).json()
    assert send(view(3, 4), frame=1).json() == first
    server.restart()
    assert send(view(3, 4), frame=1).json() == first
    flow = read_flo(send(view(1, 5), format="flo").content)
    assert np.array_equal(flow, field(server.api, view(3, 4), view(1, 5), preset="fast", patch_size=12))
    state = server.api.get(f"/v1/sessions/{name}").json()
    assert (state["frame"], state["width"], state["settings"]["patch_stride"]) == (2, WIDTH, 6)


def read_truth(folder):
    if (folder / "truth.flo").exists():
        truth = read_flo((folder / "truth.flo").read_bytes())
        return truth, (abs(truth) < 1e9).all(2)
    coded = decode((folder / "truth.png").read_bytes())
    return (coded[..., :2] - 32768.0) / 64, coded[..., 2] > 0


@pytest.mark.parametrize(("preset", "goal"), [("fast", 1.15), ("balanced", 0.88), ("accurate", 0.70)])
def test_error_on_real_pairs(api, data, preset, goal):
    """The geometric mean of end-point error over that of OpenCV's DIS medium."""
    ratios = []
    for row in csv.DictReader((data / "flow/peers.csv").read_text().splitlines()):
        folder = data / "flow" / row["pair"]
        if not folder.exists():
            continue
        files = {part: (folder / f"{part}.png").read_bytes() for part in "ab"}
        reply = api.post("/v1/flow", files=files, params={"preset": preset, "format": "flo"})
        truth, known = read_truth(folder)
        ratios.append(error(read_flo(reply.content)[known], truth[known]).mean() / float(row["dis_medium"]))
    mean = np.exp(np.log(ratios).mean())
    print(f"{preset}: {mean:.3f} over {len(ratios)} pairs")
    assert mean <= goal
