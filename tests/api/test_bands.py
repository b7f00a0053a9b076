import io

import numpy as np
import pytest
import tifffile
from views import as_bytes, as_file, corner_error, ground, pose, view

POSES = [pose(700 + 4 * i, 550 - 3 * i, 0.4 * i, 1 + 0.004 * i) for i in range(5)]
RESPONSES = [
    lambda v: 200 * v,
    lambda v: v**2,
    lambda v: 60000 - 150 * v,
    lambda v: 900 * v**0.5,
    lambda v: 5e3 + 9 * v,
]
BANDS = [response(view(ground(), p)).round().astype(np.uint16) for p, response in zip(POSES, RESPONSES, strict=True)]


def post(api, images, query="", expect=200):
    return api.post(f"/v1/bands?{query}", files=[("image", as_file(image)) for image in images], expect=expect)


@pytest.mark.parametrize("images", [BANDS, [np.dstack(BANDS)]], ids=["files", "one TIFF"])
def test_bands_align_to_the_reference(api, images):
    for band, p in zip(post(api, images, "reference=2").json()["bands"], POSES, strict=True):
        assert corner_error(band["matrix"], np.linalg.inv(POSES[2]) @ p) < 0.05
    stack = tifffile.imread(io.BytesIO(post(api, images, "reference=2&output=stack&interpolation=cubic").content))
    assert (stack.shape, stack.dtype) == ((256, 320, 6), np.uint16)
    has_data = stack[..., 5] > 0
    assert 0.85 < has_data.mean() < 0.95
    assert (stack[..., 2] == BANDS[2] * has_data).all()
    for band, response in enumerate(RESPONSES):
        expected = response(view(ground(), POSES[2]))[has_data]
        assert np.abs(stack[..., band][has_data] - expected).mean() < 0.02 * expected.std()


def test_a_colour_file_moves_as_one_and_depths_widen(api):
    colour = np.dstack([as_bytes(view(ground(), POSES[0]))] * 3)
    stack = tifffile.imread(io.BytesIO(post(api, [colour, BANDS[1].astype("f4")], "output=stack").content))
    assert (stack.shape, stack.dtype) == ((256, 320, 4), np.float32)
    assert (stack[20:-20, 20:-20, :3] == colour[20:-20, 20:-20]).all()
    assert np.isnan(stack[:, 0]).all()


def test_a_band_unlike_the_reference_aligns_through_one_between(api):
    scenes = [ground(), (ground() + ground(1)) / 2, ground(1)]
    images = [as_bytes(view(scene, p)) for scene, p in zip(scenes, POSES, strict=False)]
    last = post(api, images, "search=near").json()["bands"][2]
    assert last["via"] == 1
    assert corner_error(last["matrix"], np.linalg.inv(POSES[0]) @ POSES[2]) < 0.5


def test_refusals(api):
    assert "Bands 1 and 0" in post(api, [BANDS[0], np.zeros_like(BANDS[0])], "search=near", 422).json()["detail"]
    assert post(api, BANDS[:1], expect=400).json()["code"] == "band_count"
    assert post(api, [np.dstack(BANDS)] * 4, expect=400).json()["code"] == "band_count"
    assert "reference=5" in post(api, BANDS, "reference=5", 400).json()["detail"]


def test_a_real_capture_is_consistent(api, data):
    files = [("image", file.read_bytes()) for file in sorted((data / "register/multispectral").iterdir())]
    to_blue, to_infrared = (api.post(f"/v1/bands?reference={i}", files=files).json()["bands"] for i in (0, 3))
    for direct, by_infrared in zip(to_blue, to_infrared, strict=True):
        chained = np.array(to_blue[3]["matrix"]) @ by_infrared["matrix"]
        assert corner_error(direct["matrix"], chained, (1280, 960)) < 1.5
