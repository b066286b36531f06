"""The guard's options, and serving in a thread. tests/plugins/mcp has its rules one by one."""

from contextlib import closing
from http.client import HTTPConnection

import pytest
from starlette.requests import Request
from starlette.responses import Response

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import loopback


async def echo(scope, receive, send):
    await Response(await Request(scope, receive).body())(scope, receive, send)


def post(url, body, **headers):
    with closing(HTTPConnection(url.removeprefix("http://"))) as connection:
        connection.request("POST", "/", body, headers)
        response = connection.getresponse()
        return response.status, response.read()


def test_an_open_server_takes_other_origins_but_no_other_host_and_no_large_body():
    with loopback.running(loopback.Guard(echo, any_origin=True, max_body=4)) as url:
        assert post(url, b"1234", Origin="http://pages.example") == (200, b"1234")
        assert post(url, iter([b"12", b"34"])) == (200, b"1234")
        assert post(url, b"12345")[0] == post(url, iter([b"12345"]))[0] == 413
        assert post(url, b"", Host="pages.example")[0] == 403
    with pytest.raises(ConnectionRefusedError):
        post(url, b"")


def test_only_loopback_is_bound_and_a_taken_port_is_named():
    with loopback.listen() as listener:
        address, port = listener.getsockname()
        assert address == "127.0.0.1"
        with pytest.raises(UsageError, match=f"port-unavailable.*{port}"):
            loopback.listen(port)
