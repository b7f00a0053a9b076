"""Requests a second and latency of running servers, side by side. It needs wrk.

    load.py URL [PEER_URL] [--only JOB,JOB] [--clients 1,192] [--seconds 4]

Each client has its own connection and session, and waits for each reply.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import requests
from workloads import EIGENFACES, WORKLOADS


class Result(NamedTuple):
    rate: float  # of successes
    median_ms: float
    tail_ms: float
    refused: int
    broken: int

    def __str__(self):
        faults = f" ({self.refused} refused, {self.broken} broken)" if self.refused or self.broken else ""
        return f"{self.rate:9.1f}/s  p50 {self.median_ms:7.2f} ms  p99 {self.tail_ms:7.2f} ms{faults}"


def measure(url, workload, clients, seconds):
    with tempfile.TemporaryDirectory() as folder:
        for number, body in enumerate(workload.bodies, 1):
            Path(folder, str(number)).write_bytes(body)
        command = [
            "wrk",
            "-t",
            clients,
            "-c",
            clients,
            "-d",
            seconds,
            "--timeout",
            60,
            "-s",
            Path(__file__).with_name("client.lua"),
            url,
        ]
        command += [
            "--",
            folder,
            clients,
            len(workload.bodies),
            workload.content_type,
            workload.path,
            *filter(None, [workload.opening]),
        ]
        report = subprocess.check_output(list(map(str, command)), text=True)
    replies, duration, median, tail, refused, broken = map(int, report.split("RESULT")[1].split())
    openings = clients if workload.opening else 0
    return Result(max(replies - refused - openings, 0) * 1e6 / duration, median / 1e3, tail / 1e3, refused, broken)


def enrol(url, gallery):
    with requests.Session() as client:
        client.put(f"{url}/v1/models/load", json=EIGENFACES).raise_for_status()
        for subject, file in gallery:
            client.post(f"{url}/v1/models/load/subjects/{subject}/images", file).raise_for_status()
        client.post(f"{url}/v1/models/load/train").raise_for_status()


def run_job(url, workload, client_counts, seconds):
    """A second of the heaviest load comes first, for buffers to grow and each of the peer's processes to start."""
    if workload.gallery:
        enrol(url, workload.gallery)
    results = []
    for clients, duration in [(max(client_counts), 1), *((count, seconds) for count in client_counts)]:
        results.append(measure(url, workload, clients, duration))
        time.sleep(min(clients / max(results[-1].rate, 1), 5) + 0.1)  # for the requests that were left unanswered
    return results[1:]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("urls", nargs="+")
    parser.add_argument("--only", type=lambda text: text.split(","), default=list(WORKLOADS))
    parser.add_argument("--clients", type=lambda text: list(map(int, text.split(","))), default=[1, 192])
    parser.add_argument("--seconds", type=int, default=4)
    options = parser.parse_args()
    for name in options.only:
        workload = WORKLOADS[name]()
        columns = [run_job(url, workload, options.clients, options.seconds) for url in options.urls]
        for clients, *row in zip(options.clients, *columns, strict=True):
            ratio = f"  x{row[0].rate / row[-1].rate:.1f}" if len(row) > 1 and row[-1].rate >= 1 else ""
            print(f"{name:17}{clients:4} clients", " | ".join(map(str, row)) + ratio, flush=True)


if __name__ == "__main__":
    main()
