import pytest

from tests.plugins.soap.contracts import Service


@pytest.fixture
def shop(cli, serve):
    return Service(cli, serve)
