"""Generated test images. Colour arrays are RGB."""

import cv2
import numpy as np


def texture(width, height, seed=0, channels=1):
    """Noise with detail at every scale, in 8 bits."""
    random = np.random.default_rng(seed)
    total = np.zeros((height, width, channels), np.float32)
    for cell in (2, 4, 8, 16, 32):
        coarse = random.standard_normal((height // cell + 2, width // cell + 2, channels), np.float32)
        total += cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC).reshape(total.shape)
    image = np.clip(128 + 22 * total, 0, 255).astype(np.uint8)
    return image[..., 0] if channels == 1 else image


def with_dead_pixels(image):
    image[90:93, 90:93], image[110:112, 110:112] = 0, 65535
    return image


# From 8 bits to the ranges that cameras and array libraries give.
DEEP_RANGES = {
    "12 bits": lambda image: image.astype("u2") * 16,
    "thermal": lambda image: 19000 + image.astype("u2") // 4,
    "dead pixels": lambda image: with_dead_pixels(19000 + image.astype("u2") // 4),
    "floats to 255": lambda image: image.astype("f4"),
    "frost": lambda image: image.astype("f4") / 20 - 30,
}


def swap_red_and_blue(image):
    if image.ndim == 2 or image.shape[2] < 3:
        return image
    return np.ascontiguousarray(image[..., [2, 1, 0, 3][: image.shape[2]]])


def encode(image, ending="png", *parameters):
    succeeded, file = cv2.imencode(f".{ending}", swap_red_and_blue(image), list(parameters))
    assert succeeded
    return file.tobytes()


def decode(file):
    return swap_red_and_blue(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED))


def discs(*shapes, size=(320, 240), background=(120, 120, 120)):
    """Each shape is (x, y, radius, colour). `background` is a colour or an image."""
    image = np.empty((size[1], size[0], 3), np.uint8)
    image[:] = background
    for x, y, radius, colour in shapes:
        cv2.circle(image, (round(x * 16), round(y * 16)), round(radius * 16), colour, -1, cv2.LINE_AA, 4)
    return image
