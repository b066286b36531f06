import pytest

from tests.plugins.nwire.blog import blog
from tests.support.mcp import embed
from tests.support.servers import Servers


@pytest.fixture
def inspect(serve, monkeypatch):
    """Serve an ASGI app, and name it as the one to inspect."""

    def start(app):
        url = serve.asgi(app)
        monkeypatch.setenv("NWIRE_INSPECT_URL", url)
        return url

    return start


@pytest.fixture
def url(inspect):
    return inspect(blog())


@pytest.fixture
def cli(cli):
    assert cli("init").code == 0
    return cli


@pytest.fixture
def agent(url, cli):
    with embed(cli.project, "--allow-send") as connected:
        yield connected


@pytest.fixture(scope="session")
def shared_blog():
    """The URL of an app whose buffers hold what other tests left there."""
    with Servers() as servers:
        yield servers.asgi(blog())
