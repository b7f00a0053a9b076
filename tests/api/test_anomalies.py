import io

import cv2
import numpy as np
import pytest
import tifffile
from views import as_file


def post(api, image, query="", expect=200):
    return api.post(f"/v1/anomalies?{query}", as_file(image), expect=expect)


def score_map(api, image, query=""):
    return tifffile.imread(io.BytesIO(post(api, image, f"output=map&{query}").content))


def noise(bands, width=90, height=70, seed=0):
    """Gaussian, with correlated bands."""
    random = np.random.default_rng(seed)
    mixing = np.eye(bands) + random.uniform(-0.2, 0.2, (bands, bands))
    return (random.standard_normal((height, width, bands)) @ mixing * 10 + 1000).astype("f4")


def rx(pixels, background):
    background = background[np.isfinite(background).all(1)].astype("f8")
    offsets = pixels - background.mean(0)
    inverse = np.linalg.pinv(np.atleast_2d(np.cov(background.T)), rcond=1e-10)
    return ((offsets @ inverse) * offsets).sum(-1)


def windowed_rx(image, x, y, window, guard):
    rows, columns = np.indices(image.shape[:2])
    distance = np.maximum(abs(rows - y), abs(columns - x))
    return rx(image[y, x], image[(distance <= window // 2) & (distance > guard // 2)])


@pytest.mark.parametrize("bands", [1, 2, 5, 16])
def test_scores_agree_with_numpy(api, bands):
    image = noise(bands)
    image[20:30, 40:55, -1] = np.nan
    expected = rx(image, image.reshape(-1, bands))
    np.testing.assert_allclose(score_map(api, image.squeeze()), expected, rtol=1e-5, atol=1e-6)
    scores = score_map(api, image.squeeze(), "window=21&guard=5")
    for x, y in [(0, 0), (89, 69), (39, 25), (45, 25), *np.random.default_rng(0).integers(0, (90, 70), (40, 2))]:
        assert scores[y, x] == pytest.approx(windowed_rx(image, x, y, 21, 5), rel=1e-3, abs=1e-4, nan_ok=True)


@pytest.mark.parametrize("query", ["", "window=15"])
def test_a_singular_covariance_changes_nothing(api, query):
    image = noise(2).round()
    padded = np.dstack([image, image[..., 0], np.full_like(image[..., 0], 0.1), image.sum(2)])
    assert post(api, padded, query).json()["rank"] == 2
    np.testing.assert_allclose(score_map(api, padded, query), score_map(api, image, query), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("query", ["", "window=9"])
@pytest.mark.parametrize("image", [np.full((20, 30), 7, "u1"), np.full((9, 9), np.nan, "f4"), np.ones((1, 1), "u2")])
def test_flat_and_empty_images_have_no_anomalies(api, image, query):
    reply = post(api, image, query).json()
    assert (reply["anomalies"], reply["rank"]) == ([], 0)


@pytest.mark.parametrize(("bands", "query"), [(1, ""), (5, ""), (1, "window=7"), (8, "window=9")])
def test_the_false_alarm_rate_holds_on_gaussian_noise(api, bands, query):
    reply = post(api, noise(bands, 400, 300).squeeze(), f"false_alarm=0.004&top=10000&{query}").json()
    assert sum(anomaly["pixels"] for anomaly in reply["anomalies"]) == pytest.approx(480, rel=0.15)


def test_boxes_are_the_connected_pixels_over_the_threshold(api):
    image = noise(1).squeeze()
    reply = post(api, image, "false_alarm=0.3&top=10000").json()
    scores = score_map(api, image)
    assert reply["threshold"] == pytest.approx(1.0741942, abs=0.001)
    stats = cv2.connectedComponentsWithStats((scores > 1.0741942).astype("u1"), connectivity=8)[2][1:]
    assert sorted([*entry["box"].values(), entry["pixels"]] for entry in reply["anomalies"]) == sorted(stats.tolist())
    assert post(api, image, "false_alarm=0.3&top=3").json() == reply | {"anomalies": reply["anomalies"][:3]}


def test_hot_and_cold_spots_have_signs_and_bands(api):
    image = noise(3)
    image[10:13, 20:24, 1] += 200
    image[50, 60, 2] = 900
    hot, cold = sorted(post(api, image).json()["anomalies"], key=lambda anomaly: -anomaly["peak"])
    assert (hot["box"], hot["band"]) == ({"x": 20, "y": 10, "width": 4, "height": 3}, 1)
    assert (cold["x"], cold["y"], cold["band"]) == (60, 50, 2)
    assert cold["contrast"] == pytest.approx(-100, abs=1)
    assert cold["peak"] == pytest.approx(-np.sqrt(cold["score"]), abs=0.001)


def test_a_window_finds_what_a_slope_hides(api):
    image = noise(1).squeeze() + np.linspace(0, 150, 90, dtype="f4")
    image[30, 45] += 130
    assert post(api, image).json()["anomalies"] == []
    assert [(spot["x"], spot["y"]) for spot in post(api, image, "window=15").json()["anomalies"]] == [(45, 30)]


@pytest.mark.parametrize("query", ["", "window=31"])
def test_empty_canvas_does_not_hide_hot_spots(api, query):
    thermal = (noise(1, 180, 100).squeeze() + 18000).astype("u2")
    thermal[40, 175] = thermal[70, 30] = 19080
    canvas = np.zeros((100, 200, 4), "u2")
    canvas[:, :180] = np.dstack([thermal] * 3 + [np.full_like(thermal, 65535)])
    whole, masked = (post(api, image, query).json()["anomalies"] for image in (thermal, canvas))
    assert [spot["peak"] for spot in whole] == pytest.approx([8, 8], abs=1.5)
    assert [spot["box"] for spot in masked] == [spot["box"] for spot in whole]
    assert [spot["peak"] for spot in masked] == pytest.approx([spot["peak"] for spot in whole], abs=0.002)


@pytest.mark.parametrize("query", ["window=8", "window=9&guard=9", "window=9&guard=2", "guard=3", "window=3"])
def test_unusable_windows_are_refused(api, query):
    assert "guard" in post(api, noise(5), query, 400).json()["detail"]


@pytest.mark.parametrize(
    ("kind", "bands", "value", "text"),
    [
        ("f4", 1, -9999, "-9999"),
        ("f4", 2, np.finfo("f4").min, "-3.40282e+38"),
        ("u2", 16, 0, "0"),
        ("u1", 3, 255, "255"),
    ],
)
def test_a_geotiffs_no_data_value_is_left_out(api, kind, bands, value, text):
    image = np.random.default_rng(0).normal(100, 5, (70, 90, bands)).astype(kind)
    image[30, 50], image[:, :20] = 160, value
    file = io.BytesIO()
    layout = {"photometric": "minisblack", "planarconfig": "contig" if bands > 1 else None}
    tifffile.imwrite(file, image.squeeze(), extratags=[(42113, "s", 0, text)], **layout)
    reply = api.post("/v1/anomalies", file.getvalue()).json()
    assert reply["pixels"] == 70 * 70
    assert [(found["x"], found["y"]) for found in reply["anomalies"]] == [(50, 30)]
