"""Backups, and data that earlier releases stored.

When a stored format changes, run `python tests/api/test_stored.py NAME` to add tests/stored/NAME.tar.xz. Never
replace a file there: each stands for what users of one release have on their disks.
"""

import re
import subprocess
import sys
import tarfile
import tempfile

import pytest
from clips import KINDS, Session, frame
from people import Model, face
from processes import ROOT, Server

STORED = ROOT / "tests/stored"
SUBJECTS = ["p0", "p1", "José / O'Neil"]


def fill(api):
    model = Model(api, "people", input="crop")
    for person, subject in enumerate(SUBJECTS):
        model.enrol(subject, face(person, 0), face(person, 1))


def check_gallery(api, model="people"):
    for person, subject in enumerate(SUBJECTS):
        assert api.post(f"/v1/models/{model}/identify", face(person, 2)).json()["faces"][0]["subject"] == subject
    assert api.get(f"/v1/models/{model}").json()["images"] == 6


def make_archive(name):
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder)
        fill(server.api)
        (server.data_dir / "people.sightd").write_bytes(server.api.get("/v1/models/people/export").content)
        for kind in KINDS:
            Session(server.api, kind, kind).send(1)
            server.store("sessions").persist(f"sightd:session:local:{kind}")
        for store in ("galleries", "sessions"):
            snapshot = server.data_dir / f"{store}.rdb"
            subprocess.run(
                ["redis-cli", "-s", f"{store}/redis.sock", "--rdb", snapshot], cwd=server.data_dir, check=True
            )
        server.stop()
        with tarfile.open(STORED / f"{name}.tar.xz", "x:xz") as archive:
            for file in ("galleries.rdb", "sessions.rdb", "people.sightd"):
                archive.add(server.data_dir / file, file)


def restore(snapshot, folder):
    (folder / "appendonlydir").mkdir(parents=True)
    (folder / "appendonlydir/base.rdb").write_bytes(snapshot)
    (folder / "appendonlydir/appendonly.aof.manifest").write_text("file base.rdb seq 1 type b\n")


@pytest.mark.parametrize("path", sorted(STORED.glob("*.tar.xz")), ids=lambda path: path.name)
def test_what_a_release_stored_still_opens(start_server, tmp_path, path):
    with tarfile.open(path) as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive}
    for store in ("galleries", "sessions"):
        restore(files[f"{store}.rdb"], tmp_path / "old" / store)
    api = start_server("--data-dir", tmp_path / "old").api
    api.post("/v1/models/imported/import", files["people.sightd"])
    check_gallery(api)
    check_gallery(api, "imported")
    answers = {kind: api.post(f"/v1/sessions/{kind}/frames", frame(2)).json() for kind in KINDS}
    assert {answer["frame"] for answer in answers.values()} == {2}
    assert answers["classic"]["targets"][0]["ellipse"]["cx"] == 63.5
    for kind in ("fused", "camshift"):
        assert answers[kind]["targets"][0]["ellipse"]["cx"] == pytest.approx(66.5, abs=2)
    assert answers["flow"]["u"][-1] == pytest.approx(-2, abs=0.2)
    assert answers["mosaic"]["matrix"][0][2] == pytest.approx(4, abs=0.5)


def test_the_documented_backup_restores(start_server, tmp_path):
    server = start_server()
    fill(server.api)
    script = re.search(r"```sh\n(umask.*?)```", (ROOT / "docs/operations.md").read_text(), re.DOTALL)[1]
    environment = server.environment | {"DATA_DIR": "data", "NEW_DIR": str(tmp_path / "new")}
    subprocess.run(["bash", "-ec", script], cwd=server.folder, env=environment, check=True)
    assert (server.folder / "galleries.rdb").stat().st_mode & 0o077 == 0
    check_gallery(start_server("--data-dir", tmp_path / "new").api)


if __name__ == "__main__":
    make_archive(sys.argv[1])
