import gc
import math
import os
import sys
from pathlib import Path

import pytest

from tests.support.cli import Cli
from tests.support.servers import Servers
from wirebench_core.toolbox.http import address_of, connections, failures


def pytest_configure():
    """At Python's usual pace, looking for garbage takes a tenth of the time."""
    gc.set_threshold(50_000, 5, 20)


def pytest_collection_finish():
    gc.freeze()  # The modules and the tests stay, so no scan needs to visit them.
    if spyne := sys.modules.get("spyne.const"):
        spyne.MIN_GC_INTERVAL = math.inf  # Or its servers scan the whole process every second.


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own working folder, cache and History, and no secret or proxy."""
    for name in list(os.environ):
        is_ours = name.startswith(("WIREBENCH_", "NWIRE_")) and "_TEST_" not in name
        if is_ours or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("WIREBENCH_CACHE_DIR", str(tmp_path / "_cache"))
    monkeypatch.setenv("WIREBENCH_HISTORY_DIR", str(tmp_path / "_history"))
    # Beside the test's folder, in which no secret may be found.
    monkeypatch.setenv("WIREBENCH_LOGIN_DIR", f"{tmp_path}-logins")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def loopback_only():
    """pytest-socket guards only Python's sockets, so libcurl's are guarded here."""
    send = connections.Pool.send

    def guarded(pool, request, options):
        address = address_of(request.url)
        if address.host not in ("127.0.0.1", "::1", "localhost"):
            raise failures.host_not_found(address.origin, "tests reach only loopback")
        return send(pool, request, options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(connections.Pool, "send", guarded)
        yield


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty folder, which is also the working folder."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def cli(project):
    return Cli(project)


@pytest.fixture
def serve():
    with Servers() as servers:
        yield servers


@pytest.fixture(scope="session")
def httpbin():
    """The URL of an httpbin server."""
    from httpbin import app

    with Servers() as servers:
        yield servers.wsgi(app)


@pytest.fixture(scope="session")
def corpus():
    default = Path(__file__).parents[2] / "shared" / "corpus"
    folder = Path(os.environ.get("WIREBENCH_TEST_CORPUS", default))
    assert folder.is_dir(), "Set WIREBENCH_TEST_CORPUS to the folder of public contracts."
    return folder
