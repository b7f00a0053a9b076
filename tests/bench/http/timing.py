"""Times one request at a time against a server of its own, and reports what stands out."""

import functools
import http.client
import os
import re
import statistics
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import requests

SECONDS = float(os.environ.get("BENCH_SECONDS", 0.25))
# Each has about ten times the pixels, images, models or sessions of the one before.
SIZES = {"small": (228, 171), "usual": (720, 540), "large": (2280, 1707)}
COUNTS = {"small": 1, "usual": 10, "large": 100}
MIXTURE = 4 * ["small", "usual"] + ["large"]
KEY = "the-benchmark-key-for-everything"


@dataclass
class Case:
    label: str
    method: str
    path: str
    arguments: dict = field(default_factory=dict)  # for `requests`
    peer: Callable | None = None  # the same job in OpenCV, from the same files
    before: Callable | None = None  # untimed, before each request: makes what it erases, or erases what it makes
    mixes: bool = False  # whether its sizes can be sent together

    @functools.cached_property
    def prepared(self):
        headers = {"x-api-key": KEY} | self.arguments.get("headers", {})
        return requests.Request(self.method, "http://sightd", **self.arguments | {"headers": headers}).prepare()


class Row(NamedTuple):
    case: Case
    ms: float
    floor_ms: float
    work_ms: float  # on the CPU back end its CPU time, which other programs disturb less; otherwise `ms`
    megabytes: float | None


def medians_ms(action, before, *clocks):
    times, deadline = [], time.perf_counter() + SECONDS
    while len(times) < (3 if SECONDS else 1) or time.perf_counter() < deadline:
        if before:
            before()
        starts = [clock() for clock in clocks]
        action()
        times.append([clock() - start for clock, start in zip(clocks, starts, strict=True)])
    return [1e3 * statistics.median(column) for column in zip(*times, strict=True)]


def median_ms(action):
    return medians_ms(action, None, time.perf_counter)[0]


def least_ms(action):
    return 1e3 * min(timeit.repeat(action, number=1, repeat=30))


class Connection(http.client.HTTPConnection):
    """`requests` would add more time than many routes take."""

    def __init__(self, url):
        super().__init__(urlsplit(url).netloc)

    def call(self, case, expect=range(200, 300)):
        self.request(case.method, case.path, case.prepared.body, case.prepared.headers)
        reply = self.getresponse()
        body = reply.read()
        assert reply.status in expect, f"{case.label}: {reply.status} {body[:500]}"
        return body


class Bench:
    def __init__(self, server, measures_memory):
        self.server = server
        self.on_cpu = server.api.get("/v1/info").json()["device"] == "cpu"
        self.measures_memory = measures_memory and self.on_cpu
        self.connection = Connection(server.url)
        self.rows = {}
        self.mixtures = {}
        probe = Case("bytes alone", "POST", "/v1/sessions/absent/frames", {"data": bytes(2_000_000)})
        self.empty_ms = least_ms(functools.partial(self.connection.call, Case("nothing", "GET", "/health/live")))
        self.ms_a_byte = least_ms(lambda: self.connection.call(probe, [404])) / len(probe.prepared.body)

    def megabytes(self, name):
        return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{self.server.process.pid}/status").read_text())[1]) / 1e3

    def cpu_seconds(self):
        """Linux numbers a process's clock so, and Python lacks clock_getcpuclockid."""
        return time.clock_gettime(~self.server.process.pid << 3 | 2)

    def decoding_ms(self):
        text = self.connection.call(Case("metrics", "GET", "/metrics")).decode()
        return 1e3 * sum(map(float, re.findall(r'stage_seconds_sum\{stage="decode"\} (\S+)', text)))

    def first_call(self, case):
        """The reply, and how far a fresh server's peak of memory rose. A used one would have buffers to spare."""
        if self.measures_memory:
            self.server.restart()
        self.connection = Connection(self.server.url)
        if case.before:
            case.before()
        idle = self.megabytes("VmHWM")
        reply = self.connection.call(case)
        return reply, self.megabytes("VmHWM") - idle if self.measures_memory else None

    def time(self, case, size):
        reply, megabytes = self.first_call(case)
        ms, cpu_ms = medians_ms(lambda: self.connection.call(case), case.before, time.perf_counter, self.cpu_seconds)
        if case.before:
            case.before()
        decoded = self.decoding_ms()
        self.connection.call(case)
        transport = self.empty_ms + self.ms_a_byte * (len(case.prepared.body or b"") + len(reply))
        floor = transport + self.decoding_ms() - decoded
        self.rows[case.label, size] = Row(case, ms, floor, cpu_ms if self.on_cpu else ms, megabytes)
        line = f"{case.label:34}{size:6}{ms:9.2f} ms {ms / floor:7.1f} x floor {cpu_ms:9.2f} ms of CPU"
        if megabytes is not None:
            line += f" {megabytes:6.0f} MB"
        if case.peer:
            case.peer()
            theirs = transport + median_ms(case.peer)
            line += f"  OpenCV {theirs:9.2f} ms  x{theirs / ms:.1f}"
        print(line, flush=True)

    def time_mixture(self, label):
        """Inputs of all sizes at once should take no longer than one after another."""
        rows = [self.rows[label, size] for size in MIXTURE]
        connections = [Connection(self.server.url) for _ in rows]
        with ThreadPoolExecutor(len(rows)) as pool:
            together = median_ms(lambda: list(pool.map(Connection.call, connections, [row.case for row in rows])))
        self.mixtures[label] = together / sum(row.ms for row in rows)
        print(f"{label:34}mixed {together:9.2f} ms {self.mixtures[label]:7.1f} x one after another", flush=True)

    def growth(self, figure):
        """The large input's figure over ten times the usual one's. Below 1 ms or 1 MB, a figure is mostly noise."""
        return {
            label: figure(row) / max(figure(self.rows[label, "usual"]), 1) / 10
            for (label, size), row in self.rows.items()
            if size == "large" and (label, "usual") in self.rows
        }

    def report(self):
        gaps = {label: row.ms - row.floor_ms for (label, size), row in self.rows.items() if size == "usual"}
        print_worst("Milliseconds above the floor, at the usual size", gaps)
        print_worst("Growth of time, where 1 is in step with the input", self.growth(lambda row: row.work_ms))
        if self.measures_memory:
            print_worst("Growth of memory", self.growth(lambda row: row.megabytes))
        print_worst("Mixed sizes at once, over one after another", self.mixtures)


def print_worst(title, figures):
    print(f"\n{title}:")
    for label in sorted(figures, key=figures.get, reverse=True)[:10]:
        print(f"  {label:34}{figures[label]:8.2f}")
