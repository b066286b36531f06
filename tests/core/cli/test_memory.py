"""A command that runs out of memory says so."""

import io

import pytest

from tests.support.stubs import Stub


class FullBuffer(io.BytesIO):
    def write(self, _):
        self.close()  # As the real one is, once it has failed to grow.
        raise MemoryError


@pytest.mark.parametrize("command", [("send", "Order"), ("run", ".")])
def test_a_reply_that_does_not_fit_is_named(cli, serve, monkeypatch, command):
    Stub(cli, serve)
    monkeypatch.setattr("wirebench_core.toolbox.http.transfer.BytesIO", FullBuffer)
    ran = cli(*command)
    assert ran.code == 3
    assert "out-of-memory" in ran.out + ran.err
    assert "Traceback" not in ran.err
