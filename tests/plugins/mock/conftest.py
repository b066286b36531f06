from contextlib import ExitStack

import pytest

from tests.plugins.mock.contracts import BOOKS, SHELF
from tests.support.mocks import LIBRARY, STOCK, in_this_process


@pytest.fixture
def library(cli):
    cli.write({"library.yaml": LIBRARY})
    cli.json("import", "library.yaml")


@pytest.fixture
def stock(cli):
    cli.write(STOCK)
    cli.json("import", "contract/stock.wsdl")


@pytest.fixture
def shelf(cli):
    cli.write({"shelf.yaml": SHELF})
    cli.json("import", "shelf.yaml")


@pytest.fixture
def books(cli):
    cli.write({"books.wsdl": BOOKS})
    cli.json("import", "books.wsdl")


@pytest.fixture
def start(project):
    """Starts the project's only mock, and returns its URL."""
    with ExitStack() as running:

        def started(**options):
            (url,) = running.enter_context(in_this_process(project, **options)).values()
            return url

        yield started
