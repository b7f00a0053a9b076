"""Keys, origins, HTTPS and logs."""

import re
import subprocess

import pytest
from checked_client import description
from clips import Session
from processes import BINARY, Server, self_signed

SCOPES = ["identify", "verify", "sessions", "read", "enrol", "admin"]
KEYS = {name: f"{name}-0123456789abcdef" for name in [*SCOPES, "other"]}
APP = "https://app.example"


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    """Its key file is as Notepad saves one."""
    folder = tmp_path_factory.mktemp("keyed")
    lines = ["# keys", *(f"{KEYS[scope]} scopes={scope}" for scope in SCOPES), KEYS["other"]]
    (folder / "keys").write_text("\r\n".join(lines), "utf-8-sig")
    server = Server(folder, "--api-key-file", folder / "keys", "--cors-origins", APP, "--log-requests")
    yield server
    server.stop()


def operations():
    for path, item in description()["paths"].items():
        for method, operation in item.items():
            if method != "parameters":
                yield method.upper(), re.sub(r"\{\w+\}", "0", path), operation["x-scope"]


def test_every_route_needs_a_key_with_its_scope(keyed):
    for method, path, scope in operations():
        if scope == "open":
            assert not path.startswith(("/v1/", "/api/", "/metrics"))
            continue
        if path.startswith("/api/"):  # CompreFace has statuses of its own for these
            keyed.api.call(method, path, expect=400)
            keyed.api.call(method, path, headers={"x-api-key": KEYS["admin"][:-1]}, expect=(401, 404))
            continue
        keyed.api.call(method, path, expect=401)
        keyed.api.another(KEYS["admin"][:-1]).call(method, path, expect=401)
        for held in SCOPES:
            status = keyed.api.another(KEYS[held]).call(method, path, expect=None).status_code
            assert (status == 403) == (scope not in ("any", held) and held != "admin"), (method, path, held)


def test_a_key_goes_in_either_header(keyed):
    assert keyed.api.get("/v1/info", headers={"x-api-key": KEYS["read"]}).ok
    assert keyed.api.get("/v1/info", expect=401).headers["WWW-Authenticate"].startswith("Bearer")


def test_a_key_cannot_touch_anothers_sessions(keyed, name):
    session, other = Session(keyed.api.another(KEYS["sessions"]), name), keyed.api.another(KEYS["other"])
    session.send(1)
    for call in (other.get, other.delete):
        call(session.path, expect=404)
    session.send(2, other, expect=404)
    assert other.get("/v1/sessions").json()["sessions"] == []
    Session(other, name, expect=201)
    assert session.last_frame() == 1


def test_naming_targets_needs_the_identify_scope(keyed, name):
    Session(keyed.api.another(KEYS["sessions"]), name, "kind=track&model=m", expect=403)


def test_logs_have_request_ids_and_no_secrets_or_names(keyed):
    api = keyed.api.another(KEYS["admin"])
    api.get("/v1/models/m/subjects/Ada%0A%22Lovelace", headers={"X-Request-Id": "trace-1"}, expect=404)
    made = api.get("/v1/info", headers={"X-Request-Id": 'no "good"'}).headers["X-Request-Id"]
    assert {"trace-1", made} <= {entry.get("request_id") for entry in keyed.log()}
    text = keyed.log_path.read_text() + api.get("/metrics").text
    assert "0123456789abcdef" not in text
    assert "Lovelace" not in text


def test_cors_is_only_for_named_origins(keyed):
    def preflight(origin, status):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        return keyed.api.call("OPTIONS", "/v1/flow", headers=headers, expect=status).headers

    assert preflight(APP, 204)["Access-Control-Allow-Origin"] == APP
    assert "Access-Control-Allow-Origin" not in preflight(f"{APP}.evil.example", 403)
    reply = keyed.api.another(KEYS["read"]).get("/v1/info", headers={"Origin": "https://evil.example"})
    assert "Access-Control-Allow-Origin" not in reply.headers


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Host": "127.0.0.1.evil.example"},
        {"Origin": "http://evil.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
    ],
)
def test_without_a_key_other_sites_are_kept_out(api, headers):
    api.get("/v1/models", headers=headers, expect=403)
    api.get("/v1/models", headers={"Origin": api.url})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no key"),
        ("hunter2", "16"),
        (f"{KEYS['read']} scopes=raed", "line 1"),
        (" scopes=identify,sessions", "begins with the key"),
        (f"{KEYS['read']},models=staff", "begins with the key"),
    ],
)
def test_a_bad_key_file_is_named_but_not_quoted(tmp_path, text, words):
    (tmp_path / "keys").write_text(text)
    command = [BINARY, "--port", "0", "--data-dir", tmp_path, "--api-key-file", tmp_path / "keys"]
    log = subprocess.run(command, capture_output=True, text=True, timeout=60).stderr
    assert words in log
    assert not text or text.split()[0] not in log


def test_https(start_server, tmp_path):
    certificate, key = self_signed(tmp_path, "IP:127.0.0.1")
    api = start_server("--tls-certificate", certificate, "--tls-key", key).api
    api.verify = str(certificate)
    assert api.url.startswith("https://")
    assert Session(api, "s").send(1)["frame"] == 1
