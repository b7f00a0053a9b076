"""What a competent user would do with OpenCV for each job, from the encoded files."""

import functools
import os
import sys
from pathlib import Path

import cv2
import numpy as np

sys.path.append(str(Path(__file__).parents[2] / "api"))
from opencv_operators import AFFINE, MEANINGS, PERSPECTIVE, floats

WEIGHTS = Path(os.environ.get("SIGHTD_WEIGHTS", Path.home() / ".local/share/sightd/weights"))
DETECTOR = WEIGHTS / "face_detection_yunet_2023mar.onnx"
DIS_FAST, DIS_MEDIUM = cv2.DISOPTICAL_FLOW_PRESET_FAST, cv2.DISOPTICAL_FLOW_PRESET_MEDIUM

# Where the tests' reference does more than a caller of OpenCV would, or there is none.
OPERATORS = {
    "power:0.8": lambda a, _: cv2.LUT(a, (np.arange(256) ** 0.8).round().astype(np.uint8)),
    "convert:f32": lambda a, _: floats(a),
    "xyy": lambda a, _: cv2.cvtColor(floats(a), cv2.COLOR_RGB2XYZ),
    "extremes": lambda a, _: cv2.minMaxLoc(a.reshape(len(a), -1)),
    "split": lambda a, _: cv2.split(a),
    "components": lambda a, _: cv2.connectedComponents(a),
    "matmul": lambda a, b: cv2.gemm(floats(a), floats(b), 1, np.empty(0), 0),
    "idft": lambda a, _: cv2.idft(floats(a), flags=cv2.DFT_SCALE),
    "dft,idft": lambda a, _: cv2.idft(cv2.dft(floats(a)), flags=cv2.DFT_SCALE),
    "affine": lambda a, _: cv2.warpAffine(a, AFFINE, a.shape[1::-1]),
    "perspective": lambda a, _: cv2.warpPerspective(a, PERSPECTIVE, a.shape[1::-1]),
    # OpenCV's core has no Deriche filter, so this is the nearest that it has.
    "deriche": lambda a, _: cv2.Sobel(cv2.GaussianBlur(floats(a), (0, 0), 2), -1, 1, 0),
}


def grey(file):
    return cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_GRAYSCALE)


def colour(file):
    return cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)


def unchanged(file):
    return cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED)


def operator(chain):
    """A function of the images a and b."""
    return OPERATORS.get(chain) or OPERATORS.get(chain.split(":")[0]) or MEANINGS[chain].function


def process(chain, a, b=None):
    return operator(chain)(unchanged(a), b and unchanged(b))


def convert(file, ending):
    return cv2.imencode(f".{ending}", unchanged(file))


class Lbph:
    def __init__(self, gallery):
        self.model = cv2.face.LBPHFaceRecognizer_create()
        self.model.train([image for _, image in gallery], np.int32([subject for subject, _ in gallery]))

    def identify(self, file):
        return self.model.predict(grey(file))


class Eigenfaces:
    def __init__(self, gallery):
        self.subjects = [subject for subject, _ in gallery]
        rows = np.float32([image.ravel() for _, image in gallery])
        self.mean, self.basis = cv2.PCACompute(rows, None, maxComponents=100)
        self.points = (rows - self.mean) @ self.basis.T
        self.norms = (self.points**2).sum(1)

    def identify(self, file):
        point = self.basis @ (grey(file).ravel() - self.mean[0])
        return self.subjects[(self.norms - 2 * self.points @ point).argmin()]


@functools.cache
def detector(width, height):
    return cv2.FaceDetectorYN.create(str(DETECTOR), "", (width, height), 0.7)


def detect(file):
    image = colour(file)
    faces = detector(image.shape[1], image.shape[0]).detect(image)[1]
    return [] if faces is None else faces.tolist()


def register(a, b):
    """ORB, the quickest that works; it is good to about half a pixel."""
    orb = cv2.ORB_create(1000, fastThreshold=7)
    (from_points, from_codes), (to_points, to_codes) = (orb.detectAndCompute(grey(file), None) for file in (a, b))
    neighbours = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(from_codes, to_codes, k=2)
    matches = [best for best, second in neighbours if best.distance < 0.8 * second.distance]
    source = np.float32([from_points[match.queryIdx].pt for match in matches])
    matrix = cv2.estimateAffine2D(source, np.float32([to_points[match.trainIdx].pt for match in matches]))[0]
    return None if matrix is None else matrix.tolist()


def mosaic(files):
    """Each frame is registered to the first and pasted over it, with no adjustment and no blending."""
    canvas = colour(files[0])
    for file in files[1:]:
        matrix = np.array(register(file, files[0]))
        cv2.warpAffine(colour(file), matrix, canvas.shape[1::-1], canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return cv2.imencode(".jpg", canvas)


def anomalies(file):
    """The pixel that is furthest from the rest, by Mahalanobis distance."""
    pixels = floats(colour(file)).reshape(-1, 3)
    pixels -= cv2.reduce(pixels, 0, cv2.REDUCE_AVG)
    whitened = pixels @ np.linalg.cholesky(np.linalg.inv(pixels.T @ pixels))
    return np.einsum("ij,ij->i", whitened, whitened).argmax()


class CamShift:
    def __init__(self, file, window):
        x, y, width, height = self.window = window
        patch = cv2.cvtColor(colour(file)[y : y + height, x : x + width], cv2.COLOR_BGR2HSV)
        hues = cv2.calcHist([patch], [0], cv2.inRange(patch, (0, 60, 32), (180, 255, 255)), [180], [0, 180])
        self.hues = cv2.normalize(hues, None, 0, 255, cv2.NORM_MINMAX)

    def step(self, file):
        likelihood = cv2.calcBackProject([cv2.cvtColor(colour(file), cv2.COLOR_BGR2HSV)], [0], self.hues, [0, 180], 1)
        window = cv2.CamShift(likelihood, self.window, (3, 10, 1))[1]
        self.window = window if min(window[2:]) > 0 else self.window
        return self.window


class Csrt:
    def __init__(self, file, window):
        self.tracker = cv2.TrackerCSRT_create()
        self.tracker.init(colour(file), window)

    def step(self, file):
        return self.tracker.update(colour(file))[1]


class Flow:
    def __init__(self, file, preset=DIS_MEDIUM):
        self.method, self.last = cv2.DISOpticalFlow_create(preset), grey(file)

    def step(self, file):
        before, self.last = self.last, grey(file)
        return self.method.calc(before, self.last, None)
