"""A gallery of faces."""

from .images import Image
from .results import Enrolment, Evaluation, IdentifiedFace, ModelInfo, Training, Verdict, parse
from .transport import Option, Transport, segment


class Model:
    """A handle, from `Client.model` or `Client.create_model`."""

    def __init__(self, transport: Transport, name: str) -> None:
        self.name = name
        self._http, self._path = transport, f"/v1/models/{segment(name)}"

    def _subject(self, subject: str) -> str:
        return f"{self._path}/subjects/{segment(subject)}"

    def info(self) -> ModelInfo:
        return parse(ModelInfo, self._http.send("GET", self._path).json())

    def enrol(self, subject: str, *images: Image, **options: Option) -> list[Enrolment]:
        """A result for each image. It raises `Refused` only if none was stored."""
        parts = [("image", image) for image in images]
        reply = self._http.send("POST", f"{self._subject(subject)}/images", options, parts=parts)
        return parse(list[Enrolment], reply.json()["images"])

    def identify(self, image: Image, **options: Option) -> list[IdentifiedFace]:
        """The faces, largest first. A stranger's `subject` is None."""
        reply = self._http.send("POST", f"{self._path}/identify", options, image=image)
        return parse(list[IdentifiedFace], reply.json()["faces"])

    def verify(self, subject: str, image: Image, **options: Option) -> Verdict:
        return parse(Verdict, self._http.send("POST", f"{self._subject(subject)}/verify", options, image=image).json())

    def subjects(self) -> dict[str, int]:
        """Each subject's number of images."""
        return {entry["subject"]: entry["images"] for entry in self._http.pages(f"{self._path}/subjects", "subjects")}

    def images(self, subject: str) -> list[str]:
        """The ids of a subject's images."""
        return [entry["id"] for entry in self._http.pages(f"{self._subject(subject)}/images", "images")]

    def image(self, subject: str, image_id: str) -> bytes:
        return self._http.send("GET", f"{self._subject(subject)}/images/{segment(image_id)}").data

    def train(self, **options: Option) -> Training:
        """Optional, since a model trains by itself."""
        return parse(Training, self._http.send("POST", f"{self._path}/train", options).json())

    def evaluate(self, **options: Option) -> Evaluation:
        return parse(Evaluation, self._http.send("POST", f"{self._path}/evaluate", options).json())

    def eigenfaces(self, **options: Option) -> bytes:
        """A PNG file."""
        return self._http.send("GET", f"{self._path}/eigenfaces", options).data

    def export(self) -> bytes:
        """A file for `Client.import_model`."""
        return self._http.send("GET", f"{self._path}/export").data

    def delete_image(self, subject: str, image_id: str) -> None:
        self._http.send("DELETE", f"{self._subject(subject)}/images/{segment(image_id)}")

    def delete_subject(self, subject: str) -> None:
        self._http.send("DELETE", self._subject(subject))

    def delete(self) -> None:
        self._http.send("DELETE", self._path)
