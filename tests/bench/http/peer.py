"""The baseline: the benchmarked routes on OpenCV, aiohttp and uvloop, with one process a core.

    peer.py PORT

It checks nothing and stores nothing, which favours it. A session lives in the process that has its connection.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import functools
import pickle
import struct
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import references
import uvloop
from aiohttp import web
from references import grey

routes = web.RouteTableDef()
gallery, sessions = [], {}
shelf = Path(tempfile.gettempdir(), f"sightd-peer-{os.getuid()}-{os.getpid()}")


@routes.put("/v1/models/{model}")
async def make_model(request):
    gallery.clear()
    return web.json_response({})


@routes.post("/v1/models/{model}/subjects/{subject}/images")
async def enrol(request):
    gallery.append((request.match_info["subject"], grey(await request.read())))
    return web.json_response({})


@routes.post("/v1/models/{model}/train")
async def train(request):
    """The other processes get the result through a file."""
    shelf.write_bytes(pickle.dumps(references.Eigenfaces(gallery)))
    return web.json_response({})


@functools.cache
def trained():
    return pickle.loads(shelf.read_bytes())


@routes.post("/v1/models/{model}/identify")
async def identify(request):
    return web.json_response({"faces": [{"subject": trained().identify(await request.read())}]})


@routes.post("/v1/faces/detect")
async def detect(request):
    return web.json_response({"faces": references.detect(await request.read())})


@routes.post("/v1/register")
async def register(request):
    files = [await part.read() async for part in await request.multipart()]
    return web.json_response({"matrix": references.register(*files)})


@routes.put("/v1/sessions/{id}")
async def open_session(request):
    query, file = request.query, await request.read()
    if query["kind"] == "flow":
        session = references.Flow(file)
    else:
        kind = references.CamShift if "method" in query else references.Csrt
        session = kind(file, tuple(map(int, query["box"].split(","))))
    sessions[request.match_info["id"]] = session
    return web.json_response({})


@routes.post("/v1/sessions/{id}/frames")
async def add_frame(request):
    answer = sessions[request.match_info["id"]].step(await request.read())
    if not isinstance(answer, np.ndarray):
        return web.json_response({"targets": [{"window": answer}]})
    step = int(request.query.get("step", 1))
    field = answer[::step, ::step]
    if request.query.get("format") == "flo":
        return web.Response(body=struct.pack("<4sii", b"PIEH", field.shape[1], field.shape[0]) + field.tobytes())
    return web.json_response(dict(zip("uv", field.astype(float).round(3).reshape(-1, 2).T.tolist(), strict=True)))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    any(os.fork() == 0 for _ in range(len(os.sched_getaffinity(0)) - 1))
    application = web.Application(client_max_size=1 << 26)
    application.add_routes(routes)
    options = {"reuse_port": True, "access_log": None, "print": None, "loop": uvloop.new_event_loop()}
    web.run_app(application, host="127.0.0.1", port=int(sys.argv[1]), backlog=1024, **options)
    shelf.unlink(missing_ok=True)
