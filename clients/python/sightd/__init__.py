"""A client for the sightd vision server. Start with `Client`."""

from . import results
from .client import Client
from .images import Image
from .model import Model
from .results import Box
from .sessions import FlowSession, MosaicSession, TrackSession
from .transport import Error, Refused, Unreachable

__all__ = [
    "Box",
    "Client",
    "Error",
    "FlowSession",
    "Image",
    "Model",
    "MosaicSession",
    "Refused",
    "TrackSession",
    "Unreachable",
    "results",
]
