"""A running server under strain:  stress.py URL CHECK...

mixed      short jobs' latency while long ones run
overload   the rate with ten times as many clients as --max-requests; start the server with a small one
memory     the same with large frames, for a server with --max-queued-mb 256, which holds three such requests
sessions   opens 10,000 tracking sessions, and sends each a frame
soak:N     N minutes of mixed traffic. Each tenth of the time it prints the most memory seen, and what is held
           after an idle spell
"""

import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import requests
from load import enrol, measure
from workloads import WORKLOADS, crop, encode, jpeg, pairs, scene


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


def overload(url, workload=None, capacity=None, seconds=8):
    capacity = capacity or requests.get(f"{url}/v1/info").json()["limits"]["requests"]
    workload = workload or WORKLOADS["register"]()
    for clients in (capacity, 10 * capacity) * 2:
        with ThreadPoolExecutor(1) as pool:
            result = pool.submit(measure, url, workload, clients, seconds)
            time.sleep(seconds - 1)
            health = requests.get(f"{url}/health/ready")
        print(f"{clients} clients: {result.result()}; health {health.status_code} in {health.elapsed}")
        time.sleep(2)  # for the requests that were left unanswered


def memory(url):
    large = scene(4020, 3000)
    overload(url, pairs("/v1/flow?preset=fast&step=64", [(jpeg(large[:, :4000]), jpeg(large[:, 20:]))]), 3, 15)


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


def chores(url, number):
    """What the steady loads leave out: things that are made and deleted, sizes that differ, and bad input."""
    width, model = 400 + number * 37 % 900, f"{url}/v1/models/soak-{number}"
    strip, session = scene(width + 200, 360, number % 5), f"{url}/v1/sessions/soak-{number}"
    frames = [jpeg(strip[:, left : left + width]) for left in (0, 100, 200)]
    with requests.Session() as client:
        replies = [client.put(model, json={"input": "crop"})]
        replies += [client.post(f"{model}/subjects/{i % 4}/images", encode(crop(i % 4, i))) for i in range(12)]
        replies += [client.post(f"{model}/identify", encode(crop(1, 20))), client.get(f"{model}/export")]
        replies += [client.put(f"{session}?kind=mosaic", frames[0]), client.post(f"{session}/frames", frames[1])]
        replies += [client.get(f"{session}/image"), client.delete(session), client.delete(model)]
        replies += [client.put(f"{session}?kind=flow&ttl=2", frames[0]), client.post(f"{url}/v1/anomalies", frames[0])]
        replies += [client.post(f"{url}/v1/process?ops=gaussian:5,gray,dft&format=tiff", frames[2])]
        for reply in replies:
            reply.raise_for_status()
        assert client.post(f"{url}/v1/process", frames[0][:-2000]).status_code == 400


def memory_mb(url):
    return [gauge(url, name) / 2**20 for name in ("process_resident_memory_bytes", "sightd_device_memory_bytes")]


def soak(url, minutes, idle_seconds=21):
    """Each round opens its sessions anew, with a different number of clients."""
    workloads = [make() for make in WORKLOADS.values()]
    enrol(url, workloads[0].gallery)
    rounds = 0
    for tenth in range(1, 11):
        end, samples = time.monotonic() + 6 * float(minutes), []
        while time.monotonic() < end:
            rounds += 1
            chosen = [workloads[rounds % len(workloads)], workloads[(0, 1, 4)[rounds % 3]]]
            with ThreadPoolExecutor() as pool:
                loads = [pool.submit(measure, url, workload, 1 + rounds % 7, 1) for workload in chosen]
                chores(url, rounds)
            assert not any(load.result().broken for load in loads)
            samples.append(memory_mb(url))
        time.sleep(float(idle_seconds))  # for the server to give its spare buffers back
        (host, device), (idle_host, idle_device) = map(max, zip(*samples, strict=True)), memory_mb(url)
        print(
            f"{tenth * float(minutes) / 10:4.1f} min, {gauge(url, 'sightd_requests_total'):8.0f} requests: host "
            f"{host:5.0f} MB, idle {idle_host:5.0f}; device {device:5.0f} MB, idle {idle_device:5.0f}",
            flush=True,
        )


if __name__ == "__main__":
    for check, *arguments in (word.split(":") for word in sys.argv[2:]):
        checks = {function.__name__: function for function in (mixed, overload, memory, sessions, soak)}
        checks[check](sys.argv[1], *arguments)
