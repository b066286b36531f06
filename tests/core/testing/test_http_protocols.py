"""SOAP and REST pass the kit. gRPC and WebSocket run it beside their own servers."""

import pytest

from wirebench_core.testing import ContractConformance, Specimen
from wirebench_demo.services import running


@pytest.fixture(scope="module")
def address():
    with running() as services:
        yield services.address


class TestSoap(ContractConformance):
    @pytest.fixture
    def specimen(self, address):
        return Specimen(
            plugin="soap",
            endpoint=f"{address}/calculator",
            source=f"{address}/calculator?wsdl",
            operation="Add",
            arguments={"a": 2, "b": 3},
            heavy=("lxml", "zeep", "requests"),
        )


class TestRest(ContractConformance):
    @pytest.fixture
    def specimen(self, address):
        return Specimen(
            plugin="rest",
            endpoint=f"{address}/shop",
            source=f"{address}/shop/openapi.yaml",
            operation="GET /products/{id}",
            arguments={"path": {"id": 7}},
            heavy=("prance", "jsonschema_rs", "requests"),
        )
