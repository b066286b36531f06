import pytest

from tests.plugins.rest.apis import Api, Recorder


@pytest.fixture
def server(serve):
    return Recorder(serve)


@pytest.fixture
def api(cli, server):
    return Api(cli, server)
