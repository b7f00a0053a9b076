"""Each operator's time on the GPU beside NPP's, on the same images, and the operators that NPP lacks.

compare.py BUILD_FOLDER
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

GOAL = 1.1


def output_of(*command: str | Path, **variables: str) -> str:
    return subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=True).stdout


def npp_report(build: Path, image: str, chain: str) -> list[str]:
    """A process for each chain, since a fault on the device would fail all that follow it."""
    try:
        return output_of(build / "bench-npp", image, chain).rstrip("\n").split("\t")
    except subprocess.CalledProcessError as error:
        return [chain, "failed", f"exit status {error.returncode}", ""]


def main(build: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        image = f"{folder}/image"
        lines = output_of(build / "bench-kernels", "--device", "cuda", "operators", SIGHTD_BENCH_IMAGE=image)
        ours = {chain: 1e3 * float(time) for chain, time in re.findall(r"(\S+) \(\d channels\) +([\d.]+) ms", lines)}
        theirs = [npp_report(build, image, chain) for chain in ours]
    print(f"{lines.splitlines()[0]}\n{'microseconds':44}{'sightd':>9}{'NPP':>9}{'ratio':>7}")
    ratios = {chain: ours[chain] / float(detail) for chain, outcome, detail, _ in theirs if outcome == "timed"}
    for chain, outcome, detail, note in theirs:
        if outcome != "lacking":
            result = f"{float(detail):9.1f} {ratios[chain]:6.2f}" if chain in ratios else f"  {outcome}: {detail}"
            print(f"{chain[:43]:44}{ours[chain]:9.1f}{result}  {note}".rstrip())
    slow = [chain for chain, ratio in ratios.items() if ratio > GOAL]
    print("NPP lacks:", *(chain for chain, outcome, _, _ in theirs if outcome == "lacking"))
    print("Not measured:", *[chain for chain, outcome, _, _ in theirs if outcome == "failed"] or ["none"])
    print(f"Over {GOAL} times NPP's time, of {len(ratios)}:", *slow or ["none"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
