from contextlib import closing
from functools import partial

import pytest

from tests.support.raw_http import RawServer
from wirebench_core.model.auth import Credentials
from wirebench_core.model.files import Transport
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http import Client, HttpRequest, Options


@pytest.fixture
def raw(serve):
    return partial(RawServer, serve)


@pytest.fixture
def send():
    """Send a URL or an HttpRequest. Other keywords are those of Options and Transport."""

    def send(request, credentials=None, milliseconds=20_000, **settings):
        own = {key: settings.pop(key) for key in Options.__struct_fields__ if key in settings}
        options = Options(Deadline(milliseconds), transport=Transport(**settings), **own)
        request = HttpRequest("GET", request) if isinstance(request, str) else request
        return client.send(request, credentials or Credentials(), options)

    with closing(Client()) as client:
        yield send
