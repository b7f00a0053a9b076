"""The requests on faces that routes.py times. A size is that of both the photo and the gallery, which has ten images
a subject. The detector has the tests' weights, which cost what YuNet's do and find a face around each red dot."""

import functools

import cv2
import numpy as np
import references
from image_cases import post
from people import crop, photo
from pictures import encode, texture
from timing import COUNTS, SIZES, Case
from workloads import EIGENFACES

SHOTS = 10
COLLECTION, COLLECTION_KEY = "collection", "the-benchmark-key-for-one-model"
LINEAR_METHODS = ("eigenfaces", "fisherfaces", "laplacianfaces")


def photo_file(image):
    return encode(
        image,
        "jpg",
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
        cv2.IMWRITE_JPEG_QUALITY,
        90,
    )


@functools.cache
def snapshot(size, shot=99):
    """The first subject, before a wall."""
    image = np.repeat(texture(*SIZES[size])[..., None], 3, 2)
    image[:160, :160] = photo(0, shot=shot)
    image[82:86, 82:86] = (190, 70, 70)  # pale, or it would be found again where a large photo is searched shrunk
    return photo_file(image)


def crop_file(person, shot):
    return encode(crop(person, shot, (92, 112)))


def enrol(api, model, person, make_file):
    """Returns the images' ids."""
    files = [("f", make_file(person, shot)) for shot in range(SHOTS)]
    return [image["id"] for image in api.post(f"{model}/subjects/p{person}/images", files=files).json()["images"]]


def fill(api, model, settings, size, make_file):
    """Returns the ids of the first subject's images, and a function that puts the model back as it is now."""
    erase(api, model)
    api.put(model, json=settings)
    ids = [enrol(api, model, person, make_file) for person in range(COUNTS[size])]
    file = api.get(f"{model}/export").content

    def restore():
        erase(api, model)
        api.post(f"{model}/import", file)

    return ids[0], restore


def erase(api, path):
    api.delete(path, expect=(200, 204, 404))


def galleries(api, size):
    """Storing, listing and erasing, of which nothing trains."""
    model = "/v1/models/stored"
    ids, restore = fill(api, model, {"input": "crop"}, size, crop_file)
    image, newcomer = f"{model}/subjects/p0/images/{ids[0]}", f"{model}/subjects/new"
    for path in ("", "/subjects", "/subjects/p0", "/subjects/p0/images", "/export"):
        yield Case(f"get model{path}", "GET", model + path)
    yield Case("get image", "GET", image)
    yield Case(
        "enrol a crop", "POST", f"{newcomer}/images", {"data": crop_file(0, 99)}, before=lambda: erase(api, newcomer)
    )
    yield Case("delete image", "DELETE", image, before=restore)
    yield Case("delete subject", "DELETE", f"{model}/subjects/p0", before=restore)
    restore()
    file = api.get(f"{model}/export").content
    yield Case("import", "POST", f"{model}/import", {"data": file}, before=lambda: erase(api, model))
    yield Case("delete model", "DELETE", model, before=restore)
    yield Case("make model", "PUT", model, {"json": {}}, before=lambda: erase(api, model))
    erase(api, model)


def model_lists(api, size):
    models = [f"/v1/models/listed-{number}" for number in range(COUNTS[size])]
    for model in models:
        api.put(model)
    yield Case("list models", "GET", "/v1/models?limit=1000")
    for model in models:
        api.delete(model)


def crops(api, size):
    model, probe = f"/v1/models/crops-{size}", crop_file(0, 99)
    fill(api, model, {"input": "crop"}, size, crop_file)
    gallery = [(person, crop(person, shot, (92, 112))) for person in range(COUNTS[size]) for shot in range(SHOTS)]
    lbph, eigenfaces = (
        functools.cache(functools.partial(kind, gallery)) for kind in (references.Lbph, references.Eigenfaces)
    )
    yield Case("train", "POST", f"{model}/train", peer=lambda: references.Lbph(gallery))
    yield Case("identify a crop", "POST", f"{model}/identify", {"data": probe}, lambda: lbph().identify(probe))
    yield Case("verify a crop", "POST", f"{model}/subjects/p0/verify", {"data": probe})
    yield Case("evaluate", "POST", f"{model}/evaluate")
    yield Case("mean face", "GET", f"{model}/mean")
    yield Case("draw eigenfaces", "GET", f"{model}/eigenfaces")
    yield Case("reconstruct", "POST", f"{model}/reconstruct", {"data": probe})
    for method in (*LINEAR_METHODS, *(f"kernel-{method}" for method in LINEAR_METHODS)):
        api.put(model, json=EIGENFACES | {"method": method, "features": "pixels"})
        textbook = method == "eigenfaces"
        yield Case(
            f"train {method}",
            "POST",
            f"{model}/train",
            peer=(lambda: references.Eigenfaces(gallery)) if textbook else None,
        )
        peer = (lambda: eigenfaces().identify(probe)) if textbook else None
        yield Case(f"identify by {method}", "POST", f"{model}/identify", {"data": probe}, peer)
    api.delete(model)


def photos(api, size):
    model, file, other = f"/v1/models/{COLLECTION}", snapshot(size), snapshot(size, 98)
    ids, restore = fill(api, model, {}, size, lambda person, shot: photo_file(photo(person, shot=shot)))
    detect = (lambda: references.detect(file)) if references.DETECTOR.exists() else None
    yield post("detect", "/v1/faces/detect", detect, data=file)
    yield post("verify a pair", "/v1/faces/verify", files={"a": file, "b": other})
    yield Case("identify in a photo", "POST", f"{model}/identify", {"data": file})
    yield Case("verify a photo", "POST", f"{model}/subjects/p0/verify", {"data": file})
    yield from compreface_readings(file, other, ids[0])
    newcomer = f"{model}/subjects/new"
    yield Case("enrol a photo", "POST", f"{newcomer}/images", {"data": file}, before=lambda: erase(api, newcomer))
    yield from compreface_changes(file, ids, restore)
    restore()


def compreface(label, method, path, before=None, **arguments):
    arguments["headers"] = {"x-api-key": COLLECTION_KEY}
    return Case(f"compreface {label}", method, f"/api/v1/{path}", arguments, before=before)


def compreface_readings(file, other, image):
    yield compreface("detect", "POST", "detection/detect", files={"file": file})
    yield compreface("verify", "POST", "verification/verify", files={"source_image": file, "target_image": other})
    yield compreface("recognize", "POST", "recognition/recognize", files={"file": file})
    yield compreface("verify a face", "POST", f"recognition/faces/{image}/verify", files={"file": file})
    yield compreface("get face", "GET", f"recognition/faces/{image}/img")
    for listing in ("faces", "subjects", "subjects/"):
        yield compreface(f"list {listing}", "GET", f"recognition/{listing}")


def compreface_changes(file, ids, restore):
    change = functools.partial(compreface, before=restore)
    yield change("add face", "POST", "recognition/faces?subject=new", files={"file": file})
    yield change("add subject", "POST", "recognition/subjects", json={"subject": "new"})
    yield change("rename subject", "PUT", "recognition/subjects/p0", json={"subject": "new"})
    yield change("delete face", "DELETE", f"recognition/faces/{ids[0]}")
    yield change("delete listed faces", "POST", "recognition/faces/delete", json=ids)
    yield change("delete all faces", "DELETE", "recognition/faces")
    yield change("delete subject", "DELETE", "recognition/subjects/p0")
    yield change("delete all subjects", "DELETE", "recognition/subjects")
