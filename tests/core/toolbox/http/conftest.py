from contextlib import closing
from functools import partial

import pytest

from tests.support.raw_http import RawServer
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http import Client, HttpAuth, HttpRequest, Options


@pytest.fixture
def raw(serve):
    return partial(RawServer, serve)


@pytest.fixture
def send():
    """Send a URL or an HttpRequest. Other keywords are those of Options."""

    def send(request, auth=None, milliseconds=20_000, sign=None, **options):
        request = HttpRequest("GET", request) if isinstance(request, str) else request
        options = Options(Deadline(milliseconds), **options)
        return client.send(request, auth or HttpAuth(), options, sign)

    with closing(Client()) as client:
        yield send
