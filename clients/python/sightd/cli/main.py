"""Arguments and exit statuses."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from ..client import Client
from ..results import Box
from ..transport import Error
from . import commands
from .table import inert

EPILOG = "The API key is read from SIGHTD_KEY. Exit status: 0 done, 1 failed, 2 bad usage, 3 some images were refused."
CLIP = "a video file, a folder of frames, or the frames in order"


def box(text: str) -> Box:
    return Box(*map(float, text.split(",")))


def option(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sightd-client", description="Sends files to a sightd server.", epilog=EPILOG)
    choices = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[Client, argparse.Namespace], int], summary: str) -> argparse.ArgumentParser:
        sub = choices.add_parser(run.__name__, help=summary, description=summary, epilog=EPILOG)
        sub.set_defaults(run=run)
        sub.add_argument("--url", help="of the server (default: SIGHTD_URL, or http://127.0.0.1:8080)")
        sub.add_argument("-o", "--output", type=Path, help="a .csv or .json file for the results (default: print them)")
        sub.add_argument("--json", action="store_true", help="give JSON rather than CSV")
        sub.add_argument(
            "-s", "--set", type=option, action="append", default=[], metavar="NAME=VALUE", help="an option of the route"
        )
        return sub

    sub = command(commands.enrol, "enrol a folder that holds a folder of images for each person")
    sub.add_argument("model", help="it is made if it does not exist")
    sub.add_argument("folder", type=Path)
    sub.add_argument("--crop", action="store_true", help="the images are ready-cut faces rather than photos")

    sub = command(commands.identify, "name the faces in images")
    sub.add_argument("model")
    sub.add_argument("images", type=Path, nargs="+", help="files or folders")
    sub.add_argument("--annotate", type=Path, metavar="FOLDER", help="write the images with their faces marked")

    sub = command(commands.track, "follow boxes or faces through a video")
    sub.add_argument("video", type=Path, nargs="+", help=CLIP)
    sub.add_argument("--box", type=box, action="append", default=[], metavar="X,Y,W,H", help="in the first frame")
    sub.add_argument("--annotate", type=Path, metavar="FILE", help="write an .mp4 or .avi with the windows drawn")

    sub = command(commands.flow, "compute optical flow through a video")
    sub.add_argument("video", type=Path, nargs="+", help=CLIP)
    sub.add_argument("--fields", type=Path, metavar="FOLDER", help="write each frame's field as a .npy file")
    sub.add_argument("--annotate", type=Path, metavar="FILE", help="write an .mp4 or .avi of the flow in colour")
    sub.add_argument("--max", type=float, default=10, help="the motion in pixels that has full colour (default: 10)")

    sub = command(commands.mosaic, "join overlapping frames into one image")
    sub.add_argument("frames", type=Path, nargs="+", help=CLIP)
    sub.add_argument("--image", type=Path, required=True, metavar="FILE", help="the .png, .jpg or .tif to write")

    sub = command(commands.register, "find the transform from one image to another")
    sub.add_argument("a", type=Path)
    sub.add_argument("b", type=Path)
    return parser


def main(argv: list[str] | None = None) -> int:
    arguments = make_parser().parse_args(argv)
    arguments.options = dict(arguments.set)
    try:
        with Client(arguments.url, bgr=True) as client:
            refused = arguments.run(client, arguments)
    except BrokenPipeError:  # the reader, such as head, has had enough
        return 141
    except (Error, OSError, ValueError) as error:
        print(inert(f"sightd-client: {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    if refused:
        print(f"sightd-client: {refused} refused; see the error column.", file=sys.stderr)
    return 3 if refused else 0
