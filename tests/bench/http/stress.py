"""A running server under strain:  stress.py URL CHECK...

mixed      short jobs' latency while long ones run
overload   the rate with ten times as many clients as --max-requests; start the server with a small one
sessions   opens 10,000 tracking sessions, and sends each a frame
soak:N:PID N minutes of all jobs at once, with the memory of that process every tenth of the time: after an
           idle spell for the first, fifth and last
"""

import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from load import enrol, measure
from workloads import WORKLOADS, crop, encode, jpeg, scene


def gauge(url, name):
    return sum(map(float, re.findall(rf"^{name}\S* (\S+)", requests.get(f"{url}/metrics").text, re.MULTILINE)))


def mixed(url):
    large, strip = scene(3860, 2160), scene(640 + 20 * 150, 512, 1)
    pair = {"a": jpeg(large[:, :3840]), "b": jpeg(large[:, 20:])}
    frames = [("frame", jpeg(strip[:, 150 * i : 150 * i + 640])) for i in range(21)]
    requests.put(f"{url}/v1/models/long", json={"input": "crop"})
    for person in range(10):
        files = [("image", encode(crop(person, shot))) for shot in range(100)]
        requests.post(f"{url}/v1/models/long/subjects/{person}/images", files=files).raise_for_status()
    long_jobs = {
        "4K flow": lambda client: client.post(f"{url}/v1/flow?preset=accurate&step=64", files=pair),
        "a mosaic": lambda client: client.post(f"{url}/v1/mosaic?format=jpeg", files=frames),
        "training": lambda client: client.post(f"{url}/v1/models/long/evaluate"),
    }
    workload = WORKLOADS["classic-camshift"]()
    for name, job in long_jobs.items():
        client = requests.Session()
        job(client).raise_for_status()
        with ThreadPoolExecutor(1) as pool:
            short, count = pool.submit(measure, url, workload, 16, 2), 0
            while not short.done():
                count += job(client).ok
        print(f"beside {name} ({count} times): {short.result()}", flush=True)
    requests.delete(f"{url}/v1/models/long")


def overload(url):
    capacity, workload = requests.get(f"{url}/v1/info").json()["limits"]["requests"], WORKLOADS["register"]()
    for clients in (capacity, capacity, 10 * capacity):
        with ThreadPoolExecutor(1) as pool:
            result = pool.submit(measure, url, workload, clients, 4)
            time.sleep(3)
            health = requests.get(f"{url}/health/ready")
        print(f"{clients} clients: {result.result()}; health {health.status_code} in {health.elapsed}")


def sessions(url, count=10_000):
    workload, clients = WORKLOADS["track"](), threading.local()

    def send(number, method, ending, body):
        clients.session = getattr(clients, "session", None) or requests.Session()
        clients.session.trust_env = False
        return clients.session.request(method, f"{url}/v1/sessions/many-{number}{ending}", data=body).ok

    with ThreadPoolExecutor(8) as pool:
        for step in (("PUT", workload.opening, workload.bodies[0]), ("POST", "/frames", workload.bodies[1])):
            print(step[0], sum(pool.map(lambda number, step=step: send(number, *step), range(count))), "succeeded")
    cached, size = (gauge(url, f"sightd_cached_{name}") for name in ("sessions", "session_bytes"))
    print(f"{cached:.0f} sessions in {size / 2**20:.0f} MB")


def soak(url, minutes, process):
    """Each round opens its sessions anew, with a different number of clients."""
    workloads = [make() for make in WORKLOADS.values()]
    enrol(url, workloads[0].gallery)
    start, rounds = time.monotonic(), 0
    for tenth in range(1, 11):
        while time.monotonic() < start + 6 * float(minutes) * tenth:
            rounds += 1
            chosen = [workloads[rounds % len(workloads)], workloads[(0, 1, 4)[rounds % 3]]]
            with ThreadPoolExecutor() as pool:
                results = list(
                    pool.map(lambda workload, clients=1 + rounds % 7: measure(url, workload, clients, 1), chosen)
                )
            assert not any(result.broken for result in results)
        time.sleep(21 * (tenth in (1, 5, 10)))  # long enough for the server to give its spare buffers back
        resident = int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1024
        device = gauge(url, "sightd_device_memory_bytes") / 2**20
        print(f"{time.monotonic() - start:6.0f} s  host {resident:6.0f} MB  device {device:6.0f} MB", flush=True)


if __name__ == "__main__":
    for check, *arguments in (word.split(":") for word in sys.argv[2:]):
        {"mixed": mixed, "overload": overload, "sessions": sessions, "soak": soak}[check](sys.argv[1], *arguments)
