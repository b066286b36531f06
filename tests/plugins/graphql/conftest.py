import pytest

from tests.plugins.graphql.library import Library


@pytest.fixture
def library():
    return Library()


@pytest.fixture
def url(serve, library):
    return serve.asgi(library) + "/graphql"


@pytest.fixture
def imported(cli, url):
    cli.json("import", url, "--name", "Library")
    return cli
