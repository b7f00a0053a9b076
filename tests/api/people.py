"""Generated people, and weights that find them, so that the face tests need no one's photos.

A person is a texture. In a photo, a red dot marks each one's centre, and the toy weights make YuNet's layers report a
face of a fixed size around every such dot.
"""

import math
from urllib.parse import quote

import numpy as np
from pictures import encode, texture

WEIGHTS_FILE = "face_detection_yunet_2023mar.onnx"
CHANNELS = [16, 16, 16, 32, 32, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64]
LANDMARKS = np.array([[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]]) - 56
BOX_SIDE = 96


def crop(person, shot=0, size=(64, 64)):
    """Each shot has its own noise and light."""
    chance = np.random.default_rng([person, shot])
    image = texture(*size, seed=1000 + person) * chance.uniform(0.8, 1.1) + chance.normal(0, 6, size[::-1])
    return image.clip(0, 255).astype(np.uint8)


def face(person, shot=0):
    return encode(crop(person, shot))


def photo(*people, shot=0):
    """The people stand in a row, 160 pixels apart, with the first one's centre at (80, 80)."""
    grey = np.hstack([crop(person, shot, (160, 160)) for person in people] or [texture(160, 160)])
    image = np.repeat(grey[..., None], 3, 2)
    for place in range(len(people)):
        image[82:86, 160 * place + 82 : 160 * place + 86] = (255, 0, 0)
    return image


class Model:
    def __init__(self, api, name, **settings):
        self.api, self.name, self.path = api, name, f"/v1/models/{name}"
        if settings:
            api.put(self.path, json=settings, expect=201)

    def at(self, api):
        return Model(api, self.name)

    def subject(self, subject):
        return f"{self.path}/subjects/{quote(subject, safe='')}"

    def enrol(self, subject, *files, **arguments):
        reply = self.api.post(f"{self.subject(subject)}/images", files=[("image", f) for f in files], **arguments)
        return [image["id"] for image in reply.json()["images"]] if reply.ok else reply.json()

    def fill(self, people, shots=3):
        for person in people:
            self.enrol(f"p{person}", *(face(person, shot) for shot in range(shots)))
        return self

    def info(self):
        return self.api.get(self.path).json()

    def train(self):
        return self.api.post(f"{self.path}/train").json()

    def identify(self, file, **options):
        return self.api.post(f"{self.path}/identify", file, params=options).json()["faces"]

    def who(self, person, shot=99):
        return self.identify(face(person, shot))[0]["subject"]

    def counts(self):
        listed = self.api.get(f"{self.path}/subjects?limit=1000").json()["subjects"]
        return {entry["subject"]: entry["images"] for entry in listed}


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """One field of a protobuf message."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def onnx_tensor(name, array):
    dimensions = b"".join(field(1, size) for size in array.shape)
    return dimensions + field(2, 1) + field(8, name) + field(9, array.astype("<f4").tobytes())


def onnx_of(convolutions):
    graph = b""
    for number, (weights, biases) in enumerate(convolutions):
        names = [f"{kind}{number}".encode() for kind in "xwb"]
        graph += field(1, b"".join(field(1, name) for name in names) + field(4, b"Conv"))
        graph += field(5, onnx_tensor(names[1], weights)) + field(5, onnx_tensor(names[2], biases))
    return field(7, graph)


def unit(inputs, gain, biases):
    """Every output is `gain` times the first input, plus its bias."""
    mix, taps = np.zeros((len(biases), inputs, 1, 1)), np.zeros((len(biases), 1, 3, 3))
    mix[:, 0], taps[..., 1, 1] = gain, 1
    return [(mix, np.zeros(len(biases))), (taps, np.array(biases))]


def toy_convolutions():
    stem = np.zeros((16, 3, 3, 3))
    stem[0, :, 1, 1] = (0, -1, 1)  # red less green, in BGR
    layers = [(stem, np.zeros(16))]
    for number in range(14):
        coarse_neck = number in (11, 12)
        layers += unit(CHANNELS[number], 0 if coarse_neck else 1, [0] * CHANNELS[number + 1])
    box = [0, 0, math.log(BOX_SIDE / 8), math.log(BOX_SIDE / 8)]
    for gain, biases in ((0.2, [-12]), (0, box), (0, [12]), (0, LANDMARKS.ravel() / 8)):
        layers += 3 * unit(64, gain, biases)
    return layers


def write_toy_weights(folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS_FILE).write_bytes(onnx_of(toy_convolutions()))
    return folder
