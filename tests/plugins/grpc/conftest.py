import pytest

from tests.plugins.grpc import grpc_depot


@pytest.fixture(scope="session")
def depot(tmp_path_factory):
    """The `host:port` of a server with reflection."""
    with grpc_depot.running(tmp_path_factory.mktemp("generated")) as target:
        yield target


@pytest.fixture
def imported(cli, depot):
    cli.json("import", f"grpc://{depot}")
    return cli


@pytest.fixture
def protos(tmp_path):
    grpc_depot.write_protos(tmp_path / "my protos")
    return tmp_path / "my protos"
