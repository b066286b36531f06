import pytest

from tests.support import certificates
from tests.support.vault import Vault


@pytest.fixture
def keys(cli):
    """Key files for the client and the service, in the project."""
    for name in ("client", "service"):
        cli.write(
            {
                f"{name}.pem": certificates.pem(name),
                f"{name}.key": certificates.key(name),
                f"{name}.crt": certificates.certificate(name),
            }
        )
    cli.write({"ca.crt": certificates.authority("ours").cert_pem.bytes()})


@pytest.fixture
def vault(cli, serve, keys):
    return Vault(cli, serve)
