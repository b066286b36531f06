import pytest

from tests.support.suites import Shop


@pytest.fixture
def shop(cli, serve):
    return Shop(cli, serve)
