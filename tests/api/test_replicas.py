"""Several servers on one Redis."""

import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from checked_client import Client
from clips import Session, frame
from processes import ROOT, free_port, is_listening, wait_for

pytestmark = pytest.mark.concurrent


@pytest.fixture
def replicas(start_server, start_redis):
    url = start_redis().url
    return start_server("--redis", url), start_server("--redis", url)


@pytest.mark.parametrize("kind", ["classic", "flow", "mosaic"])
def test_a_session_moves_between_replicas(replicas, kind):
    moving, plain = Session(replicas[0].api, "moving", kind), Session(replicas[0].api, "plain", kind)
    for number in range(1, 7):
        assert moving.send(number, replicas[number // 2 % 2].api) == plain.send(number)
    replicas[0].api.delete(moving.path)
    moving.send(7, replicas[1].api, expect=404)


@pytest.mark.parametrize("kind", ["classic", "flow"])
def test_two_replicas_never_both_commit_a_frame(replicas, kind):
    session = Session(replicas[0].api, "s", kind)
    with ThreadPoolExecutor(2) as pool:
        for number in range(1, 30):
            sent = [
                pool.submit(session.send, number, replicas[i].api, file=frame(number + i), expect=(200, 409))
                for i in (0, 1)
            ]
            assert sorted(each.result().get("status", 200) for each in sent) == [200, 409]


@pytest.fixture
def proxy(replicas, tmp_path):
    """nginx with the configuration that ships, on free ports."""
    port, text = free_port(), (ROOT / "deploy/docker/nginx.conf").read_text()
    text = text.replace("listen 8080", f"listen 127.0.0.1:{port}").replace("/tmp/", f"{tmp_path}/")
    for i, replica in enumerate(replicas, 1):
        text = text.replace(f"sightd-{i}:8080", replica.url.removeprefix("http://"))
    (tmp_path / "nginx.conf").write_text(text)
    options = "daemon off; master_process off;"
    command = ["/usr/sbin/nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf", "-g", options]
    with (tmp_path / "nginx.log").open("w") as log, subprocess.Popen(command, stderr=log) as process:
        wait_for(lambda: is_listening(port))
        yield Client(f"http://127.0.0.1:{port}")
        process.terminate()


def test_nginx_logs_no_names(replicas, proxy, tmp_path):
    for replica in replicas:
        replica.kill()
    assert proxy.session.delete(f"{proxy.url}/v1/models/m/subjects/Ann").status_code == 502
    assert "Ann" not in (tmp_path / "nginx.log").read_text()


def test_behind_nginx_a_killed_replica_loses_no_frame(replicas, proxy):
    plain = Session(replicas[1].api, "plain")
    expected = [plain.send(number) for number in range(1, 30)]
    half_way = threading.Barrier(17)

    def play(index):
        session, answers = Session(proxy.another(), f"s{index}"), []
        for number in range(1, 30):
            if number == 10:
                half_way.wait()
            url = f"{proxy.url}{session.path}/frames?frame={number}"
            answers.append(wait_for(lambda url=url, number=number: session.api.session.post(url, frame(number))).json())
            del answers[-1]["id"]
        return answers

    with ThreadPoolExecutor(16) as pool:
        results = pool.map(play, range(16))
        half_way.wait()
        cached = [replica.api.metric("sightd_cached_sessions") for replica in replicas]
        replicas[0].kill()
        assert list(results) == [expected] * 16
    assert sum(cached) <= 17, "each session stays on one replica"


def test_a_stopping_server_drops_readiness_and_then_drains(start_server):
    server = start_server("--drain-delay", 1)
    session = Session(server.api, "s")

    def slow_body():
        yield frame(1)[:100]
        wait_for(lambda: server.api.metric("sightd_connections") >= 2)
        server.process.send_signal(signal.SIGTERM)
        wait_for(lambda: server.api.get("/health/ready", expect=None).status_code == 503)
        wait_for(lambda: not is_listening(int(server.url.rsplit(":", 1)[1])))
        yield frame(1)[100:]

    assert requests.post(f"{server.url}{session.path}/frames", slow_body()).json()["frame"] == 1
    assert server.process.wait(60) == 0
