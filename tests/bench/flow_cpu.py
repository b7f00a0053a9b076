"""Times flow on one CPU core beside OpenCV's DIS. sightd's times include HTTP and a .flo reply.

python tests/bench/flow_cpu.py FRAME_A FRAME_B
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2

sys.path.insert(0, str(Path(__file__).parents[1] / "api"))
from pictures import encode
from processes import Server

PEERS = {"fast": cv2.DISOPTICAL_FLOW_PRESET_FAST, "balanced": cv2.DISOPTICAL_FLOW_PRESET_MEDIUM}
REPEATS = 30


def cpu_milliseconds(work: Callable[[], object], pid: int) -> float:
    """The median CPU time that process `pid` spends on `work`."""
    clock = ~pid << 3 | 2  # as clock_getcpuclockid gives on Linux
    times = []
    for _ in range(REPEATS):
        start = time.clock_gettime(clock)
        work()
        times.append(time.clock_gettime(clock) - start)
    return 1e3 * sorted(times)[REPEATS // 2]


def main(paths: list[str]) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    a, b = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in paths)
    files = {"a": encode(a, "pgm"), "b": encode(b, "pgm")}
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder, "--device", "cpu")
        try:
            for preset in ("fast", "balanced", "accurate"):
                request = partial(server.api.post, f"/v1/flow?preset={preset}&format=flo", files=files)
                line = f"{preset:9} {cpu_milliseconds(request, server.process.pid):7.1f} ms"
                if preset in PEERS:
                    peer = partial(cv2.DISOpticalFlow_create(PEERS[preset]).calc, a, b, None)
                    line += f"   OpenCV {cpu_milliseconds(peer, os.getpid()):7.1f} ms"
                print(line)
        finally:
            server.stop()


if __name__ == "__main__":
    main(sys.argv[1:])
