"""What each operator means, in OpenCV's terms, or NumPy's where OpenCV lacks it. Images are RGB."""

import dataclasses
from collections.abc import Callable

import cv2
import numpy as np

U8, U16, F32 = DEPTHS = (np.uint8, np.uint16, np.float32)
WHITE = {U8: 255, U16: 65535, F32: 1}
AFFINE = np.array([[0.9, 0.1, 3], [-0.1, 0.9, 5]])
PERSPECTIVE = np.vstack([AFFINE, [2e-5, 1e-5, 1]])
THRESHOLD_MODES = ("binary", "binary_inv", "trunc", "tozero", "tozero_inv")


@dataclasses.dataclass
class Meaning:
    function: Callable  # of the images a and b
    steps: int = 0  # how far an integer sample may be off
    channels: tuple = (1, 3, 4)
    depths: tuple = DEPTHS
    share: float = 2e-6  # of the largest value, that a float may be off
    is_opencv: bool = True


def white(image):
    return WHITE[image.dtype.type]


def saturated(values, like):
    return values.astype(F32) if like.dtype == F32 else np.clip(np.rint(values), 0, white(like)).astype(like.dtype)


def planes(image):
    return cv2.split(image)


def square(side):
    return np.ones((side, side), U8)


def scaled(image, scale):
    return round(image.shape[1] * scale), round(image.shape[0] * scale)


def floats(image):
    return image.astype(F32, copy=False)


def xyy(image, _):
    xyz = cv2.cvtColor(floats(image), cv2.COLOR_RGB2XYZ)
    total = np.maximum(xyz.sum(2), 1e-30)
    return np.dstack([xyz[..., 0] / total, xyz[..., 1] / total, xyz[..., 1] / white(image)])


def deriche(image, alpha, mode):
    """The filter's impulse response, applied directly."""
    n = np.arange(-60, 61)
    decay = np.exp(-alpha * abs(n))
    smooth, slope = (1 + alpha * abs(n)) * decay, n * decay
    kernels = [slope / (n * slope).sum() if mode == axis else smooth / smooth.sum() for axis in "xy"]
    return floats(cv2.sepFilter2D(image.astype(float), -1, *kernels, borderType=cv2.BORDER_REPLICATE))


def gradient(image, size):
    return np.hypot(*(cv2.Sobel(image, cv2.CV_32F, x, 1 - x, ksize=size) for x in (0, 1)))


def histogram(image, bins, low, high):
    return [cv2.calcHist([image], [i], None, [bins], [low, high]).ravel() for i in range(np.atleast_3d(image).shape[2])]


def extremes(image, _):
    found = [cv2.minMaxLoc(plane) for plane in planes(image)]
    return {"min": [each[0] for each in found], "max": [each[1] for each in found]}


def with_image(function):
    return Meaning(lambda a, b: function(a, b))


def comparison(code):
    return Meaning(lambda a, b: cv2.compare(a, b, code))


def morphology(code, side):
    return Meaning(lambda a, _: cv2.morphologyEx(a, code, square(side)))


def threshold(level, mode):
    return Meaning(lambda a, _: cv2.threshold(a, level, white(a), mode)[1])


def resize(scale, method, steps=1):
    return Meaning(lambda a, _: cv2.resize(a, scaled(a, scale), interpolation=method), steps, share=3e-5)


GREY8 = {"channels": (1,), "depths": (U8,)}
MORPHOLOGY = {"erode": cv2.MORPH_ERODE, "dilate": cv2.MORPH_DILATE, "open": cv2.MORPH_OPEN, "close": cv2.MORPH_CLOSE}

MEANINGS = {
    "": Meaning(lambda a, _: a),
    "add:b": with_image(cv2.add),
    "subtract:b": with_image(cv2.subtract),
    "multiply:b:0.004": Meaning(lambda a, b: cv2.multiply(a, b, scale=0.004), 1),
    "divide:b:64": Meaning(lambda a, b: cv2.divide(a, b, scale=64), 1),
    "absdiff:b": with_image(cv2.absdiff),
    "min:b": with_image(cv2.min),
    "max:b": with_image(cv2.max),
    "and:b": with_image(cv2.bitwise_and),
    "or:b": with_image(cv2.bitwise_or),
    "xor:b": with_image(cv2.bitwise_xor),
    "not": Meaning(lambda a, _: cv2.bitwise_not(a)),
    **{f"{name}:b": comparison(getattr(cv2, f"CMP_{name.upper()}")) for name in ("eq", "ne", "gt", "ge", "lt", "le")},
    "add:100": Meaning(lambda a, _: cv2.add(a, (100,) * 4)),
    "add:-7.25": Meaning(lambda a, _: cv2.add(a, (-7.25,) * 4)),
    "subtract:300": Meaning(lambda a, _: cv2.subtract(a, (300,) * 4)),
    "multiply:1.75": Meaning(lambda a, _: cv2.multiply(a, (1.75,) * 4)),
    "divide:0": Meaning(lambda a, _: cv2.divide(a, np.zeros_like(a))),
    "absdiff:90": Meaning(lambda a, _: cv2.absdiff(a, (90,) * 4)),
    "and:240": Meaning(lambda a, _: a & 240, depths=(U8, U16)),
    "ge:0.5": Meaning(lambda a, _: (a >= 0.5) * U8(255)),
    "power:0.8": Meaning(lambda a, _: saturated(cv2.pow(floats(a), 0.8), a), 1),
    "power:2": Meaning(lambda a, _: saturated(a.astype(float) ** 2, a)),
    "power:0.5": Meaning(lambda a, _: saturated(cv2.sqrt(floats(a)), a)),
    "subtract:0.5,power:3": Meaning(lambda a, _: cv2.pow(a - 0.5, 3), depths=(F32,)),
    "log": Meaning(lambda a, _: cv2.log(floats(a))),
    "exp": Meaning(lambda a, _: cv2.exp(floats(a)), depths=(U8, F32)),
    "convert:f32": Meaning(lambda a, _: cv2.multiply(a, (1 / white(a),) * 4, dtype=cv2.CV_32F)),
    "convert:u8": Meaning(lambda a, _: cv2.convertScaleAbs(a, alpha=255 / white(a))),
    "convert:u16:3:-2": Meaning(lambda a, _: np.clip(np.rint(3.0 * a - 2), 0, 65535).astype(U16)),
    "threshold:100": threshold(100, cv2.THRESH_BINARY),
    **{f"threshold:0.5:{name}": threshold(0.5, mode) for mode, name in enumerate(THRESHOLD_MODES)},
    **{f"threshold:99.5:{name}": threshold(99.5, mode) for mode, name in enumerate(THRESHOLD_MODES)},
    "gray": Meaning(lambda a, _: cv2.cvtColor(a, cv2.COLOR_RGB2GRAY), channels=(3, 4)),
    "hsv": Meaning(lambda a, _: cv2.cvtColor(a, cv2.COLOR_RGB2HSV), 1, (3, 4), (U8, F32), 1e-4),
    "xyy": Meaning(xyy, channels=(3, 4)),
    "otsu": Meaning(lambda a, _: cv2.threshold(a, 0, 255, cv2.THRESH_OTSU)[1], **GREY8),
    "otsu:tozero": Meaning(lambda a, _: cv2.threshold(a, 0, 255, cv2.THRESH_OTSU | cv2.THRESH_TOZERO)[1], **GREY8),
    "equalize": Meaning(lambda a, _: cv2.equalizeHist(a), **GREY8),
    "mean": Meaning(lambda a, _: {"mean": cv2.mean(a)[: np.atleast_3d(a).shape[2]]}),
    "extremes": Meaning(extremes),
    "histogram": Meaning(lambda a, _: {"histogram": histogram(a, 256, 0, white(a) + 1)}, depths=(U8, U16)),
    "histogram:8:0.25:128.25": Meaning(lambda a, _: {"histogram": histogram(a, 8, 0.25, 128.25)}),
    **{f"{name}:{side}": morphology(code, side) for name, code in MORPHOLOGY.items() for side in (3, 7, 15)},
    **{f"gaussian:{n}": Meaning(lambda a, _, n=n: cv2.GaussianBlur(a, (n, n), 0), 1) for n in (3, 5, 7, 9)},
    "gaussian:sigma=2": Meaning(lambda a, _: saturated(gaussian_in_floats(a, 2), a), 1),
    **{f"box:{n}": Meaning(lambda a, _, n=n: cv2.blur(a, (n, n)), 1) for n in (1, 3, 5, 31)},
    **{f"median:{n}": Meaning(lambda a, _, n=n: cv2.medianBlur(a, n)) for n in (3, 5)},
    "sobel:x": Meaning(lambda a, _: cv2.Sobel(a, -1, 1, 0)),
    "sobel:y": Meaning(lambda a, _: cv2.Sobel(a, -1, 0, 1)),
    "sobel:y:7:f32": Meaning(lambda a, _: cv2.Sobel(a, cv2.CV_32F, 0, 1, ksize=7), share=1e-5),
    "sobel": Meaning(lambda a, _: saturated(gradient(a, 3), a), 1),
    "sobel:size=5:depth=f32": Meaning(lambda a, _: gradient(a, 5)),
    **{
        f"deriche:1:{mode}": Meaning(lambda a, _, mode=mode: deriche(a, 1, mode), share=3e-5, is_opencv=False)
        for mode in ("smooth", "x", "y")
    },
    "integral": Meaning(lambda a, _: cv2.integral(a, sdepth=cv2.CV_32F) if a.dtype == U8 else floats(cv2.integral(a))),
    "distance": Meaning(lambda a, _: cv2.distanceTransform(a, cv2.DIST_L2, cv2.DIST_MASK_PRECISE), **GREY8),
    "dft": Meaning(lambda a, _: cv2.dft(floats(a), flags=cv2.DFT_COMPLEX_OUTPUT), channels=(1,)),
    "dft,idft": Meaning(lambda a, _: floats(a), channels=(1,), share=1e-5),
    "channel:0": Meaning(lambda a, _: cv2.extractChannel(a, 0)),
    "channel:2": Meaning(lambda a, _: cv2.extractChannel(a, 2), channels=(3, 4)),
    "split": Meaning(lambda a, _: np.vstack(planes(a))),
    "merge:3": Meaning(lambda a, _: cv2.merge(np.vsplit(a, 3)), channels=(1,)),
    "split,merge:4": Meaning(lambda a, _: a, channels=(4,)),
    "crop:4:2:24:20": Meaning(lambda a, _: a[2:22, 4:28].copy()),
    "flip": Meaning(lambda a, _: cv2.flip(a, 1)),
    "flip:vertical": Meaning(lambda a, _: cv2.flip(a, 0)),
    "flip:both": Meaning(lambda a, _: cv2.flip(a, -1)),
    "resize:scale=0.4": resize(0.4, cv2.INTER_AREA),
    "resize:scale=0.5": resize(0.5, cv2.INTER_AREA),
    "resize:scale=2": resize(2, cv2.INTER_LINEAR),
    "resize:scale=0.4:method=linear": resize(0.4, cv2.INTER_LINEAR),
    "resize:scale=3:method=nearest": resize(3, cv2.INTER_NEAREST_EXACT, 0),
}


def gaussian_in_floats(image, sigma):
    """OpenCV's own 8-bit filter has weights of only 8 bits."""
    size = (6 if image.dtype == U8 else 8) * sigma + 1
    return cv2.GaussianBlur(floats(image), (size, size), sigma)
