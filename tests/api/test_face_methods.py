"""Each method against NumPy, SciPy or scikit-learn, and the routes that look into a model."""

import numpy as np
import pytest
import scipy.linalg
from people import Model, crop, face
from pictures import decode, encode
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA, KernelPCA

SUBJECTS, EACH, SIZE = 34, 3, (16, 20)
LABELS = np.repeat(np.arange(SUBJECTS), EACH)
GALLERY = np.array([crop(person, shot, SIZE).ravel() for person in range(SUBJECTS) for shot in range(EACH)], float)
PROBES = np.array([crop(person, 9, SIZE).ravel() for person in (0, 7, 500)], float)
METHODS = [kernel + plain for kernel in ("", "kernel-") for plain in ("eigenfaces", "fisherfaces", "laplacianfaces")]


def file_of(row):
    return encode(row.reshape(SIZE[::-1]).astype(np.uint8))


@pytest.fixture(scope="module")
def model(api):
    model = Model(api, "methods", input="crop", method="eigenfaces", width=SIZE[0], height=SIZE[1])
    for person in range(SUBJECTS):
        model.enrol(f"p{person:02}", *map(file_of, GALLERY[person == LABELS]))
    yield model
    api.delete(model.path)


def configure(model, **settings):
    model.api.put(model.path, json={"components": 512} | settings, expect=200)
    return model.train()


def served_distances(model):
    found = [model.identify(file_of(probe), top=100)[0]["candidates"] for probe in PROBES]
    for candidates in found:
        assert [c["distance"] for c in candidates] == sorted(c["distance"] for c in candidates)
    return np.array([[c["distance"] for c in sorted(each, key=lambda c: c["subject"])] for each in found])


def nearest(gallery, probes, metric="euclidean"):
    return cdist(probes, gallery, metric).reshape(len(probes), SUBJECTS, -1).min(2)


def gamma_of(samples):
    return 1 / (2 * cdist(samples, samples, "sqeuclidean").mean())


def reference(method):
    analysis = KernelPCA(kernel="rbf", gamma=gamma_of(GALLERY)) if method.startswith("kernel") else PCA()
    z, probes = analysis.fit_transform(GALLERY), analysis.transform(PROBES)
    if method.endswith("eigenfaces"):
        return nearest(z[:, : len(z) - 1], probes[:, : len(z) - 1])
    kept, links = len(z) - SUBJECTS, (LABELS[:, None] == LABELS) / EACH
    if method.endswith("laplacianfaces"):
        kept = min(kept, np.searchsorted(z.var(0).cumsum() / z.var(0).sum(), 0.98) + 1)
    z, probes = z[:, :kept], probes[:, :kept]
    if method.endswith("laplacianfaces"):
        links = (links > 0) * np.exp(-gamma_of(z) * cdist(z, z, "sqeuclidean"))
    axes = scipy.linalg.eigh(z.T @ links @ z, z.T @ (links.sum(1)[:, None] * z))[1][:, 1 - SUBJECTS :]
    axes /= np.linalg.norm(axes, axis=0)
    return nearest(z @ axes, probes @ axes)


@pytest.mark.parametrize("method", METHODS)
def test_textbook_methods_give_the_reference_distances(model, method):
    configure(model, method=method)
    np.testing.assert_allclose(served_distances(model), reference(method), rtol=0.02)


def shrinkage_distances(gallery):
    """Each subject has as many rows as the next, and they are adjacent."""
    centred = gallery - gallery.mean(0)
    means = centred.reshape(SUBJECTS, -1, centred.shape[1]).mean(1)
    residues = centred - np.repeat(means, len(gallery) // SUBJECTS, 0)
    values, vectors = np.linalg.eigh(residues.T @ residues)
    whitening = vectors / np.sqrt(values + 0.05 * values.sum() / min(len(gallery) - SUBJECTS, len(values)))
    _, lengths, axes = np.linalg.svd(means @ whitening, full_matrices=False)
    squares = lengths[:-1] ** 2
    basis = whitening @ axes[:-1].T / (squares + 0.05 * squares.mean()) ** 0.25
    return nearest(centred @ basis, (PROBES - gallery.mean(0)) @ basis, "cosine")


# The CPU whitens the second and third in stages. The last two have more images than pixels.
@pytest.mark.parametrize("shots", [EACH, 9, 16, 20])
def test_shrinkage_lda_gives_the_reference_distances(api, name, shots):
    model = Model(api, name, input="crop", features="pixels", width=SIZE[0], height=SIZE[1])
    gallery = np.array([[crop(person, 10 + shot, SIZE).ravel() for shot in range(shots)] for person in range(SUBJECTS)])
    for person, rows in enumerate(gallery):
        model.enrol(f"p{person:02}", *map(file_of, rows))
    expected = shrinkage_distances(np.vstack(gallery).astype(float))
    np.testing.assert_allclose(served_distances(model), expected, atol=2e-3)
    model.enrol("newcomer", *(file_of(crop(500, shot, SIZE)) for shot in range(shots)))
    assert model.identify(file_of(crop(500, 99, SIZE)))[0]["subject"] == "newcomer"


@pytest.mark.parametrize("components", [5, 0.5, 0.9])
def test_components_is_a_count_or_a_share_of_variance(model, components):
    analysis = PCA(components, svd_solver="full").fit(GALLERY)
    assert configure(model, method="eigenfaces", components=components)["components"] == analysis.n_components_
    expected = nearest(analysis.transform(GALLERY), analysis.transform(PROBES))
    np.testing.assert_allclose(served_distances(model), expected, rtol=0.01)


@pytest.mark.parametrize("method", ["eigenfaces", "kernel-fisherfaces"])
def test_pictures_are_those_of_pca(model, method):
    configure(model, method=method)
    analysis = PCA(10, svd_solver="full").fit(GALLERY)
    assert abs(decode(model.api.get(f"{model.path}/mean").content).ravel() - analysis.mean_).max() <= 0.51

    sheet = decode(model.api.get(f"{model.path}/eigenfaces?first=1&count=5&columns=3").content)
    tiles = sheet.reshape(2, SIZE[1], 3, SIZE[0]).swapaxes(1, 2).reshape(6, -1)
    for tile, axis in zip(tiles, analysis.components_[1:6], strict=False):
        assert abs(tile - (128 + 127 * axis / axis[abs(axis).argmax()])).max() <= 1.5
    assert (tiles[5] == 128).all()
    assert model.api.get(f"{model.path}/eigenfaces?first=200", expect=422).json()["code"] == "no_component"

    rebuilt = decode(model.api.post(f"{model.path}/reconstruct?components=10", file_of(PROBES[2])).content)
    assert abs(rebuilt.ravel() - analysis.inverse_transform(analysis.transform(PROBES[2:]))[0]).max() <= 0.6


def test_pictures_follow_the_gallery(api, name):
    def mean():
        return decode(api.get(f"{model.path}/mean").content)

    model = Model(api, name, input="crop")
    model.enrol("dark", encode(np.full((64, 64), 20, np.uint8)))
    assert (mean() == 20).all()
    model.enrol("light", encode(np.full((64, 64), 200, np.uint8)))
    assert (mean() == 110).all()
    api.delete(model.subject("dark"))
    assert (mean() == 200).all()
    api.put(model.path, json={"width": 32})
    assert mean().shape == (64, 32)


def test_evaluation_finds_a_mislabelled_image(api, name):
    model = Model(api, name, input="crop").fill(range(4), shots=5)
    model.enrol("alone", face(50))
    clean = api.post(f"{model.path}/evaluate").json()
    assert clean == {
        "subjects": 5,
        "images": 21,
        "tested": 20,
        "accuracy": 1,
        "named": 1,
        "misnamed": 0,
        "confused": [],
    }
    [wrong] = model.enrol("p0", face(2, 7))
    result = api.post(f"{model.path}/evaluate?folds=3&top=1").json()
    assert result["tested"] == 21
    assert 0.7 < result["accuracy"] < 1
    assert result["confused"][0]["subjects"] == ["p0", "p2"]
    assert result["confused"][0]["example"] == {"subject": "p0", "image": wrong}


def test_evaluation_needs_two_images_of_someone(api, name):
    model = Model(api, name, input="crop").fill(range(2), shots=1)
    assert api.post(f"{model.path}/evaluate", expect=409).json()["code"] == "too_few_images"


@pytest.mark.parametrize("method", [*METHODS, "shrinkage-lda"])
def test_degenerate_galleries_train_and_answer(api, name, method):
    same = [encode(crop(1)), encode(crop(1), "pgm")]
    flat = encode(np.full((9, 9), 77, np.uint8))
    galleries = [
        {"p1": [face(1)]},
        {"p1": same},
        {"p1": [face(1, 0), face(1, 1), face(1, 2)]},
        {"p1": [face(1)], "p2": [face(2)], "p3": [face(3)]},
        {"p1": same, "p2": [face(2), encode(crop(2), "pgm")]},
        {"p1": [face(1)], "twin": [face(1)], "flat": [flat]},
    ]
    for number, gallery in enumerate(galleries):
        model = Model(api, f"{name}{number}", input="crop", method=method, components=1000)
        for subject, files in gallery.items():
            model.enrol(subject, *files)
        assert model.train()["components"] < sum(map(len, gallery.values()))
        assert model.who(1) in ("p1", "twin")
        assert model.who(40) is None
        assert len(model.identify(flat, top=5)[0]["candidates"]) == len(gallery)  # the schema refuses NaN's null
