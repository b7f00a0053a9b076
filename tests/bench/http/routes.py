"""Times every route and operator through HTTP with one client, on small, usual and ten-times inputs.

    routes.py URL [PATTERN]

`floor` is what the request would cost if the work were free: its bytes each way, and the host's share of decoding.
`growth` is the time for each pixel of the largest input over that of the usual one, and should not exceed 1.
"""

import fnmatch
import functools
import itertools
import os
import re
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import references
import requests
from workloads import crop, discs, encode, jpeg, scene

SIZES = {"small": (208, 160), "usual": (720, 540), "ten times": (2280, 1708)}
SECONDS = float(os.environ.get("BENCH_SECONDS", 0.25))
url, client = sys.argv[1], requests.Session()
client.trust_env = False
rows = []


def median_ms(action):
    action()
    times, deadline = [], time.perf_counter() + SECONDS
    while len(times) < 2 or time.perf_counter() < deadline:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def sender(method, path, check=True, **arguments):
    request = client.prepare_request(requests.Request(method, url + path, **arguments))

    def send():
        reply = client.send(request)
        assert reply.ok or not check, f"{method} {path}: {reply.text}"
        return reply

    return send


def decoding():
    """Seconds spent decoding, and requests answered."""
    text = client.get(f"{url}/metrics").text
    patterns = (r'stage_seconds_sum\{stage="decode"\} (\S+)', r"requests_total\S+ (\S+)")
    return [sum(map(float, re.findall(pattern, text))) for pattern in patterns]


def time_request(label, size, method, path, peer=None, **arguments):
    if len(sys.argv) > 2 and not fnmatch.fnmatch(label, sys.argv[2]):
        return
    send, before = sender(method, path, **arguments), decoding()
    took, after = median_ms(send), decoding()
    there_and_back = bytes(
        len(send().content) + len(client.prepare_request(requests.Request(method, url, **arguments)).body or b"")
    )
    floor = median_ms(sender("POST", "/v1/sessions/absent/frames", False, data=there_and_back))
    floor += 1e3 * (after[0] - before[0]) / max(after[1] - before[1] - 1, 1)
    beside = f"  OpenCV {(theirs := median_ms(peer)):9.2f} ms  x{theirs / took:.1f}" if peer else ""
    rows.append((label, size, took, floor))
    print(f"{label:26}{size:10}{took:9.2f} ms  {took / floor:6.1f} x floor{beside}", flush=True)


@functools.cache
def clip(size):
    width, height = SIZES[size]
    ground = scene(width + 64, height, 77)
    balls = [(width / 2 + 2 * i, height / 2, height / 12, (250, 30, 30)) for i in range(4)]
    return [
        jpeg(discs(ball, size=(width, height), background=ground[:, 7 * i : 7 * i + width]))
        for i, ball in enumerate(balls)
    ]


def time_pairs(size):
    a, b, *_ = frames = clip(size)
    post, pair = functools.partial(time_request, size=size, method="POST"), {"a": a, "b": b}
    post("register", path="/v1/register", files=pair, peer=lambda: references.register(a, b))
    post("bands", path="/v1/bands", files=dict(zip("abcd", frames, strict=True)))
    post("mosaic", path="/v1/mosaic?format=jpeg", files=[("frame", frame) for frame in frames])
    post("anomalies", path="/v1/anomalies", data=a)
    for preset in ("fast", "balanced", "accurate"):
        peer = (lambda: references.Flow(a).step(b)) if preset == "balanced" else None
        post(f"flow {preset}", path=f"/v1/flow?format=flo&preset={preset}", files=pair, peer=peer)
    for output in ("json", "half", "kitti", "color", "occlusion", "summary"):
        post(f"flow as {output}", path=f"/v1/flow?preset=fast&format={output}", files=pair)


def time_sessions(size):
    a, b, *_ = clip(size)
    width, height = SIZES[size]
    box = (width // 2 - height // 12, height * 5 // 12, height // 6, height // 6)
    track = f"kind=track&box={','.join(map(str, box))}&method="
    peers = {
        "fused": references.Csrt(a, box),
        "classic-camshift": references.CamShift(a, box),
        "flow": references.Flow(a),
    }
    kinds = {name: track + name for name in ("fused", "camshift", "classic-camshift")} | {"flow": "kind=flow"}
    for name, query in kinds.items():
        time_request(f"open {name}", size, "PUT", f"/v1/sessions/bench?{query}", data=a)
        sender("PUT", f"/v1/sessions/bench?{query}", data=a)()
        peer = functools.partial(peers[name].step, b) if name in peers else None
        time_request(
            f"frame {name}", size, "POST", "/v1/sessions/bench/frames" + "?step=8" * (name == "flow"), peer, data=b
        )
    time_request("get session", size, "GET", "/v1/sessions/bench")
    sender("PUT", "/v1/sessions/bench?kind=mosaic", data=a)()
    time_request("mosaic image", size, "GET", "/v1/sessions/bench/image?format=jpeg")
    time_request("frame mosaic", size, "POST", "/v1/sessions/bench/frames", data=b)
    client.delete(f"{url}/v1/sessions/bench")


def time_faces(size):
    """Here the size is the gallery's too: 10, 100 and 1,000 images."""
    model, probe = "/v1/models/bench", encode(crop(0, 999))
    sender("PUT", model, json={"input": "crop"})()
    for person in range({"small": 1, "usual": 10, "ten times": 100}[size]):
        sender(
            "POST", f"{model}/subjects/p{person}/images", files=[("f", encode(crop(person, i))) for i in range(10)]
        )()
    time_request("train", size, "POST", f"{model}/train")
    for path in ("identify", "subjects/p0/verify", "reconstruct", "subjects/p0/images"):
        time_request(path, size, "POST", f"{model}/{path}", data=probe)
    time_request("evaluate", size, "POST", f"{model}/evaluate")
    for path in ("", "/subjects", "/subjects/p0", "/mean", "/eigenfaces", "/export"):
        time_request(f"get model{path}", size, "GET", model + path)
    client.delete(url + model)
    if references.DETECTOR.exists():
        photo = clip(size)[0]
        time_request("detect", size, "POST", "/v1/faces/detect", lambda: references.detect(photo), data=photo)


def time_operators(size):
    """Those that take one channel get the image through `gray`, or another step that makes their input."""
    before = {"idft": "gray,dft,", "merge": "split,"}
    for operator in client.get(f"{url}/v1/operators").json()["operators"]:
        name, chain = operator["name"], operator["example"]
        needs_plane = operator["takes"] in ("gray8", "plane") or name == "dft"
        chain = before.get(name, "gray," * needs_plane) + chain
        files = {"a": clip(size)[0]}
        if name == "matmul":
            files["b"] = encode(scene(*SIZES[size][::-1])[..., 0], "pgm")
        elif "b" in chain.split(":"):
            files["b"] = clip(size)[1]
        output = "format=raw&" * (operator["yields"] != "numbers")
        time_request(f"op {name}", size, "POST", f"/v1/process?{output}ops={chain}", files=files)


def time_mixed_batch():
    """Pairs of all sizes at once should take no longer than one after another."""

    def register(size):
        requests.post(f"{url}/v1/register", files=dict(zip("ab", clip(size), strict=False))).raise_for_status()

    sizes = [*SIZES] * 4
    with ThreadPoolExecutor(len(sizes)) as pool:
        together = median_ms(lambda: list(pool.map(register, sizes)))
    in_turn = median_ms(lambda: list(map(register, sizes)))
    print(f"{len(sizes)} pairs of mixed sizes: {together:.1f} ms at once, {in_turn:.1f} ms in turn")


def report():
    print("\nFurthest from the floor:")
    for label, size, took, floor in sorted(rows, key=lambda row: row[3] - row[2])[:8]:
        print(f"  {label} ({size}): {took - floor:.1f} ms")
    times = {(label, size): took for label, size, took, _ in rows}
    growth = {label: took / times[label, "usual"] / 10 for (label, size), took in times.items() if size == "ten times"}
    print(
        "Fastest growth:", ", ".join(f"{label} {growth[label]:.2f}" for label in sorted(growth, key=growth.get)[:-6:-1])
    )


cv2.setNumThreads(1)
for path in ("/health/live", "/health/ready", "/metrics", "/openapi.json", "/v1/info", "/v1/models", "/v1/sessions"):
    time_request(path, "usual", "GET", path)
for group, size in itertools.product((time_pairs, time_sessions, time_faces, time_operators), SIZES):
    group(size)
time_mixed_batch()
report()
