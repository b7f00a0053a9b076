"""Reaching Redis, and doing without it."""

import os
import subprocess

import pytest
from clips import Session
from processes import BINARY, free_port, self_signed, wait_for

pytestmark = pytest.mark.concurrent


def is_ready(api):
    return api.get("/health/ready", expect=None).ok


def test_the_embedded_redis_is_started_again(start_server):
    server = start_server()
    session = Session(server.api, "s")
    answer = session.send(1)
    server.kill_store("sessions")
    wait_for(lambda: any(entry["event"] == "redis_ended" for entry in server.log()) and is_ready(server.api))
    assert session.send(1) == answer


@pytest.mark.parametrize("kind", ["classic", "flow"])
@pytest.mark.parametrize("fault", ["down", "full"])
def test_a_frame_that_redis_cannot_take_is_not_applied(start_server, start_redis, kind, fault):
    store = start_redis("--appendonly", "yes")
    api = start_server("--redis", store.url).api
    session, plain = Session(api, "s", kind), Session(api, "plain", kind)
    expected = plain.send(1)
    if fault == "down":
        store.stop()
        assert not is_ready(api)
    else:
        store.connect().config_set("maxmemory", 1)
    assert api.post(f"{session.path}/frames", session.opening.request.body, expect=503).headers["Retry-After"]
    if fault == "down":
        store.start()
        wait_for(lambda: is_ready(api))
    else:
        api.delete(plain.path)
        store.connect().config_set("maxmemory", 0)
    assert session.last_frame() == 0
    assert session.send(1) == expected


def limit_files(server, store, size):
    """A limit on the size of files stands in for a full disk: a write past it fails in the same way."""
    process = server.store(store).info("server")["process_id"]
    subprocess.run(["prlimit", f"--pid={process}", f"--fsize={size}:"], check=True)


def test_a_full_disk_refuses_writes_and_loses_nothing(start_server):
    server = start_server(wrapper=["sh", "-c", 'trap "" XFSZ; exec "$@"', "sh"])
    session, plain = Session(server.api, "s", "flow"), Session(server.api, "plain", "flow")
    server.api.put("/v1/models/before", json={"input": "crop"})
    limit_files(server, "galleries", 1)
    limit_files(server, "sessions", 1)
    server.api.put("/v1/models/during", json={"input": "crop"}, expect=503)
    refused = next(number for number in range(1, 9) if "status" in session.send(number, expect=(200, 503)))
    limit_files(server, "sessions", "unlimited")
    wait_for(lambda: is_ready(server.api))
    assert session.last_frame() == refused - 1
    assert session.send(refused) == [plain.send(number) for number in range(1, refused + 1)][-1]
    assert [model["name"] for model in server.api.get("/v1/models").json()["models"]] == ["before"]


@pytest.mark.parametrize(
    ("options", "credentials"),
    [
        (["--requirepass", "p@ss/word"], ":p%40ss%2Fword"),
        (
            ["--requirepass", "other", "--user", "sightd", "on", ">secret", "~sightd:*", "+@all", "-@dangerous"],
            "sightd:secret",
        ),
    ],
)
def test_passwords_and_acl_users(start_server, start_redis, tmp_path, options, credentials):
    store = start_redis(*options)
    server = start_server("--redis", f"redis://{credentials}@127.0.0.1:{store.port}/2")
    assert Session(server.api, "s").send(1)["frame"] == 1
    assert store.connect(password=options[1], db=2).exists("sightd:session:local:s")
    command = [BINARY, "--port", "0", "--data-dir", tmp_path, "--redis", f"redis://:hunter2@127.0.0.1:{store.port}"]
    refusal = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert "WRONGPASS" in refusal.stderr
    assert "hunter2" not in refusal.stderr


@pytest.mark.skipif(b"libhiredis_ssl" not in BINARY.read_bytes(), reason="this system's hiredis has no TLS")
@pytest.mark.parametrize(
    ("names", "host", "other_host"),
    [("IP:127.0.0.1", "127.0.0.1", "localhost"), ("DNS:localhost", "localhost", "127.0.0.1")],
)
def test_tls_needs_a_trusted_certificate_for_that_host(start_server, start_redis, tmp_path, names, host, other_host):
    (certificate, key), port = self_signed(tmp_path, names), free_port()
    start_redis("--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no")
    api = start_server("--redis", f"rediss://{host}:{port}", "--redis-ca", certificate).api
    assert Session(api, "s").send(1)["frame"] == 1
    for options, words in (
        ([f"rediss://{host}:{port}"], "self-signed"),
        ([f"rediss://{other_host}:{port}", "--redis-ca", certificate], "mismatch"),
    ):
        command = [BINARY, "--port", "0", "--data-dir", tmp_path, "--redis", *options]
        assert words in subprocess.run(command, capture_output=True, text=True, timeout=60).stderr


def test_sentinel_leads_to_the_new_master(start_server, start_redis, tmp_path):
    master = start_redis("--repl-diskless-sync-delay", 0)
    replica = start_redis("--replicaof", "127.0.0.1", master.port)
    wait_for(lambda: replica.connect().info("replication")["master_link_status"] == "up")
    settings = tmp_path / "sentinel.conf"
    settings.write_text(f"sentinel monitor main 127.0.0.1 {master.port} 1\nsentinel down-after-milliseconds main 300\n")
    sentinel = start_redis(settings, "--sentinel")
    wait_for(
        lambda: any(entry.get("master-link-status") == "ok" for entry in sentinel.connect().sentinel_slaves("main"))
    )
    api = start_server("--redis", f"redis+sentinel://127.0.0.1:{sentinel.port}/main").api
    session = Session(api, "s")
    answer = session.send(1)
    wait_for(lambda: replica.connect().hget("sightd:session:local:s", "frame") == b"1")
    master.stop()
    wait_for(lambda: session.send(2, expect=(200, 503)).get("frame") == 2)
    assert answer["frame"] == 1
    assert replica.connect().hget("sightd:session:local:s", "frame") == b"2"


def test_a_redis_that_evicts_galleries_is_refused(start_redis, tmp_path):
    store = start_redis("--maxmemory", "50mb", "--maxmemory-policy", "allkeys-lru")
    command = [BINARY, "--port", "0", "--data-dir", tmp_path, "--redis", store.url]
    assert "noeviction" in subprocess.run(command, capture_output=True, text=True, timeout=60).stderr


def test_the_zeros_that_a_power_cut_leaves_do_not_stop_a_start(start_server):
    server = start_server()
    server.api.put("/v1/models/m", json={"input": "crop"})
    Session(server.api, "s").send(1)
    server.stop()
    for store in ("galleries", "sessions"):
        log = max(server.data_dir.glob(f"{store}/appendonlydir/*.incr.aof"))  # a rewrite under way leaves two
        log.write_bytes(log.read_bytes() + b"*2\r\n$3\r\nDE" + bytes(40000))
    server.start()
    assert server.api.get("/v1/models/m").ok
    assert server.api.get("/v1/sessions/s").json()["frame"] == 1


def test_a_password_that_is_not_percent_encoded_is_not_taken_for_a_host(tmp_path):
    command = [BINARY, "--port", "0", "--data-dir", tmp_path, "--redis", "redis://127.0.0.1:0/secret@127.0.0.1"]
    log = subprocess.run(command, capture_output=True, text=True, timeout=60).stderr
    assert "percent-encoded" in log
    assert "secret" not in log


def test_the_data_folder_is_private(server):
    for path in (server.data_dir, *server.data_dir.glob("*/redis.sock"), *server.data_dir.glob("*/append*/*")):
        assert os.stat(path).st_mode & 0o077 == 0, path
