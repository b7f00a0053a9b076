"""The real binary and a real Redis, on loopback."""

import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import redis
from checked_client import Client

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SIGHTD_TEST_BINARY", ROOT / "build/sightd")).resolve()
PATIENCE_SECONDS = 60


def wait_for(condition, seconds=PATIENCE_SECONDS):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def clean_environment():
    """G_SLICE lets the sanitizers see GLib's small blocks come and go."""
    return {"G_SLICE": "always-malloc"} | {
        name: value for name, value in os.environ.items() if not name.startswith("SIGHTD_")
    }


class Server:
    """A sightd process with its own data folder. `api` calls it, and follows it across restarts."""

    def __init__(self, folder, *options, wrapper=(), environment=None, binary=BINARY):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        self.log_path = self.folder / "log"
        self.command = [*wrapper, binary, "--port", "0", "--data-dir", self.data_dir, *options]
        self.environment = clean_environment() | (environment or {})
        self.api = Client("")
        self.start()

    @property
    def url(self):
        return self.api.url

    def log(self):
        return [json.loads(line) for line in self.log_path.read_text().split("\n")[:-1] if line.startswith("{")]

    def start(self):
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(list(map(str, self.command)), stderr=log, env=self.environment)

        def ready_url():
            assert self.process.poll() is None, self.log_path.read_text()
            return next((entry["url"] for entry in self.log() if entry["event"] == "ready"), None)

        self.api.point_at(wait_for(ready_url))

    def stop(self):
        """A clean stop. It fails if a sanitizer found anything."""
        if self.process.returncode is None:
            self.process.terminate()
            assert self.process.wait(PATIENCE_SECONDS) == 0, self.log_path.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def store(self, name):
        """A connection to the embedded Redis, `galleries` or `sessions`."""
        if not hasattr(self, "data_fd"):  # a socket's path is too short for pytest's folders
            self.data_fd = os.open(self.data_dir, os.O_RDONLY)
        return redis.Redis(unix_socket_path=f"/proc/self/fd/{self.data_fd}/{name}/redis.sock", retry=None)

    def kill_store(self, name):
        os.kill(self.store(name).info("server")["process_id"], signal.SIGKILL)


class ExternalRedis:
    def __init__(self, folder, *options):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.command = ["redis-server", *map(str, options), "--bind", "127.0.0.1", "--port", str(self.port)]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port))

    def connect(self, **options):
        return redis.Redis("127.0.0.1", self.port, retry=None, **options)

    def stop(self):
        self.process.kill()
        self.process.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def self_signed(folder, names):
    """Returns the paths of a new certificate and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    options = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName={names}"
    subprocess.run(["openssl", *options.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key
