"""Every way to send an image gives the same answer."""

import base64
import json
import subprocess

import pytest
from clips import frame
from pictures import decode

A, B = frame(0), frame(2)
ROUTE = "/v1/flow?step=32"


@pytest.fixture(scope="module")
def expected(api):
    return api.post(ROUTE, files={"a": A, "b": B}).json()


def multipart(disposition, before=b"", after=b"\r\n"):
    parts = [
        b"--X y\r\n" + (disposition % name).encode() + b"\r\n\r\n" + file + b"\r\n"
        for name, file in (("a", A), ("b", B))
    ]
    return before + b"".join(parts) + b"--X y--" + after


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        (
            'multipart/form-data; boundary="X y"',
            multipart("Content-Type: a/b\r\nContent-Disposition: form-data; name=%s; filename=f; filename*=utf-8''f"),
        ),
        (
            'multipart/form-data; charset=UTF-8; boundary="X y"',
            multipart('content-disposition: form-data; name="%s"', after=b""),
        ),
        (
            'Multipart/Form-Data;boundary="X y"; charset=ISO-8859-1',
            multipart('Content-Disposition: form-data; filename="x; name=c"; name="%s"', b"preamble\r\n"),
        ),
    ],
    ids=["dotnet", "java", "awkward"],
)
def test_multipart_as_other_libraries_send_it(api, expected, content_type, body):
    assert api.post(ROUTE, body, headers={"Content-Type": content_type}).json() == expected


@pytest.mark.parametrize(
    "code",
    [
        base64.b64encode,
        base64.encodebytes,
        lambda file: base64.urlsafe_b64encode(file).rstrip(b"="),
        lambda file: b"data:image/png;base64," + base64.b64encode(file),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_base64_in_json(api, expected, code, encoding):
    text = json.dumps({"b": code(B).decode(), "a": code(A).decode()}, indent=1).replace("\n", "\r\n")
    assert api.post(ROUTE, text.encode(encoding)).json() == expected


@pytest.mark.parametrize("header", ["Transfer-Encoding: chunked", "Expect: 100-continue"])
def test_chunked_and_expecting_uploads(api, expected, tmp_path, header):
    (tmp_path / "a").write_bytes(A)
    (tmp_path / "b").write_bytes(B)
    command = ["curl", "-sf", "--noproxy", "*", "-H", header, "-F", "a=@a", "-F", "b=@b", api.url + ROUTE]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path)) == expected


def test_raw_pixels(api, expected):
    files = {"a": decode(A).tobytes(), "b": decode(B).tobytes()}
    assert api.post(f"{ROUTE}&raw=rgb:200x160", files=files).json() == expected
    assert "96000" in api.post(f"{ROUTE}&raw=rgb:200x161", files=files, expect=400).json()["detail"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"files": {"a": A}}, '"b" is missing'),
        ({"files": [("a", A), ("a", A), ("b", B)]}, "twice"),
        ({"files": {"a": A, "b": B, "step": b"4"}}, '"step"'),
        ({"files": {"a": A, "b": b"text"}}, "Image b"),
        ({"json": {"a": "http://127.0.0.1/a.png", "b": ""}}, "does not fetch"),
        ({"data": '{"a": "", "a": ""}'}, "twice"),
        (
            {
                "data": multipart("Content-Disposition: form-data; name=%s")[:-20],
                "headers": {"Content-Type": 'multipart/form-data; boundary="X y"'},
            },
            "closing boundary",
        ),
        ({"data": A, "headers": {"Content-Encoding": "gzip"}}, "Content-Encoding"),
        ({"params": {"stpe": 2}}, "stpe"),
        ({"params": {"preset": "best"}}, "fast, balanced, accurate"),
    ],
)
def test_bad_requests_name_their_cause(api, arguments, words):
    assert words in api.post(ROUTE, expect=(400, 415), **arguments).json()["detail"]
