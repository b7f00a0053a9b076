"""Schemathesis makes requests from the OpenAPI description. None may fail the server or get an undeclared reply."""

import hypothesis
import pytest
import schemathesis
from checked_client import check_reply, description
from clips import Session, frame
from people import face
from processes import Server

schema = schemathesis.openapi.from_dict(description())
ORDINARY = {"id": "s", "model": "m", "subject": "a"}


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("schema"))
    yield server
    server.stop()


def with_real_content(case, api):
    """Random names and bytes are refused at the door, so half of the requests get a session, a model and images."""
    case.path_parameters = {key: ORDINARY.get(key, value) for key, value in case.path_parameters.items()}
    if "id" in case.path_parameters:
        Session(api, "s", ["fused", "flow", "mosaic"][len(str(case.query)) % 3])
    if "model" in case.path_parameters:
        api.put("/v1/models/m", json={"input": "crop"}, expect=None)
        api.post("/v1/models/m/subjects/a/images", face(1), expect=None)
    if case.media_type == "application/octet-stream":
        case.body = frame(1)
    elif case.media_type == "multipart/form-data" and isinstance(case.body, dict):
        case.body = {key: frame(i) for i, key in enumerate(case.body)}


@schema.parametrize()
@hypothesis.settings(
    max_examples=12,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
)
def test_generated_requests(stocked, case):
    if len(str(case.query)) % 2 == 0:
        with_real_content(case, stocked.api)
    reply = stocked.api.session.request(**case.as_transport_kwargs(stocked.url), timeout=60)
    assert reply.status_code < 500 or reply.status_code == 503, reply.text
    check_reply(reply)
