"""What a competent user would do with OpenCV for each job, from the encoded files."""

import functools
import os
from pathlib import Path

import cv2
import numpy as np

WEIGHTS = Path(os.environ.get("SIGHTD_WEIGHTS", Path.home() / ".local/share/sightd/weights"))
DETECTOR = WEIGHTS / "face_detection_yunet_2023mar.onnx"


def grey(file):
    return cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_GRAYSCALE)


def colour(file):
    return cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)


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
    def __init__(self, file):
        self.method, self.last = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM), grey(file)

    def step(self, file):
        before, self.last = self.last, grey(file)
        return self.method.calc(before, self.last, None)
