"""Measures how many members and how many strangers a model names, over galleries of several sizes.

    strangers.py URL LIST.csv [--settings JSON] [--sizes 1,2,5,20] [--images 5] [--draws 40]

The list has the columns file, subject and role. A gallery is a random draw of subjects, each with their first images
whose role is `enrol`. Their other roles' images are the members' probes; everyone else's images are the strangers.
"""

import argparse
import csv
import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests

STRANGERS_A_DRAW = 100


@dataclass(frozen=True)
class Face:
    subject: str
    enrols: bool
    file: bytes


class Model:
    def __init__(self, url: str, settings: dict[str, Any]) -> None:
        self.url, self.session = f"{url}/v1/models/strangers-benchmark", requests.Session()
        self.session.delete(self.url)
        self.session.put(self.url, json=settings).raise_for_status()

    def enrol(self, subject: str, faces: list[Face]) -> None:
        files = [("image", face.file) for face in faces]
        self.session.post(
            f"{self.url}/subjects/{quote(subject, safe='')}/images?faces=1", files=files
        ).raise_for_status()

    def identify(self, face: Face) -> tuple[str | None, str | None]:
        """The best candidate and the name given, for the largest face."""
        found = self.session.post(f"{self.url}/identify?faces=1", data=face.file).json()["faces"]
        return (found[0]["candidates"][0]["subject"], found[0]["subject"]) if found else (None, None)


def measure(args: argparse.Namespace, faces: list[Face], size: int) -> str:
    chance = random.Random(size)
    everyone = sorted({face.subject for face in faces if face.enrols})
    first: list[bool] = []
    named: list[bool] = []
    intruders: list[bool] = []
    for _ in range(max(args.draws // size, 2)):
        members = chance.sample(everyone, size)
        model = Model(args.url, args.settings)
        for subject in members:
            model.enrol(subject, [face for face in faces if face.subject == subject and face.enrols][: args.images])
        for face in faces:
            if face.subject in members and not face.enrols:
                best, name = model.identify(face)
                first.append(best == face.subject)
                named.append(name == face.subject)
        others = [face for face in faces if face.subject not in members]
        intruders += [
            model.identify(face)[1] is not None for face in chance.sample(others, min(STRANGERS_A_DRAW, len(others)))
        ]
        model.session.delete(model.url)
    shares = (f"{100 * sum(hits) / len(hits):5.1f}% of {len(hits)}" for hits in (first, named, intruders))
    return "{:4} subjects: rank-1 {}, named {}, strangers named {}".format(size, *shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("list", type=Path)
    parser.add_argument("--settings", type=json.loads, default={})
    parser.add_argument("--sizes", type=lambda text: [int(size) for size in text.split(",")], default=[1, 2, 5, 20])
    parser.add_argument("--images", type=int, default=5, help="enrolled for each subject")
    parser.add_argument("--draws", type=int, default=40, help="subjects drawn in all, for each size")
    args = parser.parse_args()
    with args.list.open() as lines:
        rows = list(csv.DictReader(lines))
    faces = [
        Face(row["subject"], row["role"] == "enrol", (args.list.parent / row["file"]).read_bytes()) for row in rows
    ]
    for size in args.sizes:
        print(measure(args, faces, size), flush=True)


if __name__ == "__main__":
    main()
