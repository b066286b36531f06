"""Wirebench beside the best peer at each job."""

from tests.benchmarks.versus import (
    checkers,
    contracts,
    libraries,
    mcp_servers,
    memory,
    mocks,
    runners,
)
from tests.benchmarks.versus.rows import HEADINGS

__all__ = ["BENCHMARKS", "HEADINGS"]

BENCHMARKS = (
    runners.one_request,
    runners.many_requests,
    runners.scripted_requests,
    runners.added_requests,
    runners.parallel_requests,
    checkers.seeded_faults,
    mcp_servers.small_start,
    mcp_servers.large_start,
    mcp_servers.rest_calls,
    mcp_servers.soap_calls,
    mcp_servers.sends,
    contracts.openapi_import,
    contracts.wsdl_imports,
    contracts.cold_commands,
    libraries.soap_reply,
    libraries.schema_check,
    libraries.diffs,
    mocks.mock_rate,
    memory.large_reply,
)
