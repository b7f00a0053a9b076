"""Times every route and operator through HTTP, with one client, beside OpenCV. It starts its own server.

The inputs are small, usual, and large (ten times the usual), and then all three at once. A request's floor is what it
would cost if the work were free: a round trip, its bytes each way, and the host's share of decoding. OpenCV runs on
one thread in this process, and is charged the same round trip and bytes. Each median is over BENCH_SECONDS. The run
fails if the OpenAPI description has a route that no case reaches.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import fnmatch
import re
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "api"))

import cv2
import face_cases
import image_cases
from people import write_toy_weights
from processes import BINARY, Server
from timing import KEY, SIZES, Bench

GROUPS = (
    *(image_cases.service, image_cases.session_lists, face_cases.model_lists),
    *(image_cases.pairs, image_cases.sessions, image_cases.formats, image_cases.operators),
    *(face_cases.galleries, face_cases.crops, face_cases.photos),
)


def start_server(binary, folder):
    keys = folder / "keys"
    keys.write_text(f"{KEY}\n{face_cases.COLLECTION_KEY} models={face_cases.COLLECTION}\n")
    server = Server(folder, "--api-key-file", keys, "--weights", write_toy_weights(folder / "weights"), binary=binary)
    server.api.key = KEY
    server.api.point_at(server.url)
    return server


def routes_without_cases(description, cases):
    missing = []
    for pattern, item in description["paths"].items():
        form = re.sub(r"\{\w+\}", "[^/]+", pattern)
        reached = {case.method.lower() for case in cases if re.fullmatch(form, case.path.split("?")[0])}
        missing += [f"{method.upper()} {pattern}" for method in item.keys() - reached - {"parameters"}]
    return sorted(missing)


def run_group(bench, group, sizes, pattern):
    """Returns its cases, also those that the pattern leaves untimed."""
    cases = []
    for size in sizes:
        for case in group(bench.server.api, size):
            cases.append(case)
            if fnmatch.fnmatch(case.label, pattern):
                bench.time(case, size)
    for label in dict.fromkeys(case.label for case in cases if case.mixes):
        if all((label, size) in bench.rows for size in SIZES):
            bench.time_mixture(label)
    return cases


def run(server, options):
    bench = Bench(server, options.memory)
    groups = [group for group in GROUPS if fnmatch.fnmatch(group.__name__, options.groups)]
    cases = [case for group in groups for case in run_group(bench, group, options.sizes, options.only)]
    bench.report()
    missing = routes_without_cases(server.api.get("/openapi.json").json(), cases)
    if missing and len(groups) == len(GROUPS):
        sys.exit(f"These routes have no benchmark: {', '.join(missing)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", nargs="?", default=BINARY)
    parser.add_argument("--only", default="*", help="a pattern of labels, such as 'op *'")
    parser.add_argument("--groups", default="*", help=f"a pattern of {', '.join(group.__name__ for group in GROUPS)}")
    parser.add_argument("--sizes", type=lambda text: text.split(","), default=list(SIZES))
    parser.add_argument("--memory", action="store_true", help="on the CPU, restart for each figure and give its peak")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        server = start_server(options.binary, Path(folder))
        try:
            run(server, options)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
