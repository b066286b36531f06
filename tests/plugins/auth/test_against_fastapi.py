"""FastAPI declares each scheme in its OpenAPI document, and finds the credential in a request."""

import re
from typing import Annotated

import pytest
from fastapi import Depends, FastAPI, HTTPException
from fastapi.security import APIKeyCookie, APIKeyHeader, APIKeyQuery, HTTPBearer

from tests.support.secured import SECRET, assert_hidden


def shop(scheme):
    app = FastAPI(title="Shop")

    @app.get("/key", operation_id="echo")
    def echo(found: Annotated[object, Depends(scheme)]):
        key = getattr(found, "credentials", found)
        if key != SECRET:
            raise HTTPException(403, f"{key} is unknown")
        return {"seen": key}

    return app


@pytest.mark.parametrize(
    "scheme",
    [HTTPBearer(), APIKeyHeader(name="X-Shop"), APIKeyQuery(name="k"), APIKeyCookie(name="k")],
    ids=lambda scheme: type(scheme).__name__,
)
def test_an_imported_scheme_signs_in_with_the_right_key_only(cli, serve, monkeypatch, scheme):
    imported = cli("import", f"{serve.asgi(shop(scheme))}/openapi.json")
    (variable,) = set(re.findall(r"WIREBENCH_SECRET_\w+", imported.out))
    without = cli("call", "Shop/echo", "--json").json
    assert without["status"] == 401
    assert variable in " ".join(without["notes"])
    for key, status in (("a-wrong-one", 403), (SECRET, 200)):
        monkeypatch.setenv(variable, key)
        called = cli("call", "Shop/echo", "--json")
        assert called.json["status"] == status
        assert "<redacted>" in called.out
        assert_hidden(cli, called, secret=key)
