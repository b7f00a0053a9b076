"""The median latency of /v1/process with each back end forced, and with the switch, on a server that uses CUDA.

operator_switch.py URL [SECONDS_FOR_EACH_SIZE]
"""

import http.client
import os
import socket
import statistics
import sys
import time
from urllib.parse import urlsplit

CHAINS = ("threshold:100,mean", "gaussian:5,median:5,gray,sobel,mean")
SIDES = (32, 128, 512, 2048, 4096)
WAYS = ("&device=cpu", "&device=cuda", "")
FEWEST_ROUNDS = 5


def post(connection: http.client.HTTPConnection, query: str, pixels: bytes) -> tuple[float, str, bytes]:
    start = time.perf_counter()
    connection.request("POST", f"/v1/process?{query}", pixels)
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != http.client.OK:
        sys.exit(body.decode())
    return time.perf_counter() - start, reply.headers["X-Device"], body


def compare(connection: http.client.HTTPConnection, chain: str, side: int, seconds: float) -> None:
    query, pixels = f"ops={chain}&raw=rgb:{side}x{side}", os.urandom(3 * side * side)
    post(connection, f"{query}&mode=benchmark", pixels)
    rounds: list[list[tuple[float, str, bytes]]] = []
    deadline = time.perf_counter() + seconds
    while len(rounds) < FEWEST_ROUNDS or time.perf_counter() < deadline:
        # The order turns, so that the switch and the CPU follow the same things.
        order = WAYS if len(rounds) % 2 else WAYS[::-1]
        results = {way: post(connection, query + way, pixels) for way in order}
        rounds.append([results[way] for way in WAYS])
    if len({body for results in rounds for _, _, body in results}) > 1:
        sys.exit(f"The answers to {query} differ.")
    cpu, cuda, switched = (1e3 * statistics.median(run[0] for run in runs) for runs in zip(*rounds, strict=True))
    print(
        f"{chain:36} {side:4}: cpu {cpu:7.3f} ms, cuda {cuda:7.3f}, switch {switched:7.3f} on {rounds[-1][2][1]:4}"
        f" {switched / min(cpu, cuda):.2f} of the better",
        flush=True,
    )


def main(url: str, seconds: str = "1") -> None:
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.connect()
    connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for side in SIDES:
        for chain in CHAINS:
            compare(connection, chain, side, float(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
