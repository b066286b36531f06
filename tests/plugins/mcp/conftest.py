from contextlib import ExitStack

import pytest

from tests.support.mcp import embed
from tests.support.shop import Shop


@pytest.fixture
def shop(cli, serve):
    return Shop(cli, serve)


@pytest.fixture
def start(project):
    """Start a server on the project with some flags, and give its client."""
    with ExitStack() as servers:
        yield lambda *flags, **options: servers.enter_context(embed(project, *flags, **options))


@pytest.fixture
def agent(shop, start):
    return start("--allow-send")
