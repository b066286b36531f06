"""A real server, called through the contract that it publishes."""

import base64
from typing import Annotated, Literal

import pytest
from fastapi import Cookie, Depends, FastAPI, Form, Header, Query, UploadFile
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

from tests.support.mcp import connect


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(ge=1, le=9)


class Dog(BaseModel):
    kind: Literal["dog"]
    friends: list["Dog"] = []


class Adoption(BaseModel):
    pet: Cat | Dog = Field(discriminator="kind")
    note: str | None = None


app = FastAPI(title="Shelter")


@app.post("/homes/{home}", operation_id="adopt")
def adopt(
    home: int,
    adoption: Adoption,
    tag: Annotated[list[str], Query()] = (),
    x_trace: Annotated[str | None, Header()] = None,
    theme: Annotated[str | None, Cookie()] = None,
):
    return {"home": home, "pet": adoption.pet, "others": [tag, x_trace, theme]}


@app.post("/photos", operation_id="upload")
async def upload(photo: UploadFile, caption: Annotated[str, Form()]):
    return [photo.filename, list(await photo.read()), caption]


@app.get("/staff", operation_id="staff")
def staff(credentials: Annotated[object, Depends(HTTPBearer())]):
    return len(credentials.credentials)


@pytest.fixture
def imported(cli, serve):
    return cli.json("import", serve.asgi(app) + "/openapi.json")


def test_calls_give_typed_results(cli, imported):
    pet = {"kind": "dog", "friends": [{"kind": "dog", "friends": []}]}
    arguments = {
        "path": {"home": 7},
        "query": {"tag": ["a b", "c&d"]},
        "headers": {"x-trace": "t"},
        "cookies": {"theme": "dark"},
        "body": {"pet": pet, "note": None},
    }
    called = cli.json("call", "shelter_adopt", "--args", arguments)
    assert called["result"] == {"home": 7, "pet": pet, "others": [["a b", "c&d"], "t", "dark"]}
    assert (imported["problems"], called["notes"]) == ([], [])
    photo = "data:;name=cat.png;base64," + base64.b64encode(b"\0\xff").decode()
    called = cli.json(
        "call", "shelter_upload", "--args", {"body": {"photo": photo, "caption": "é"}}
    )
    assert called["result"] == ["cat.png", [0, 255], "é"]


def test_an_agent_calls_an_operation_as_a_tool(cli, imported):
    pet = {"kind": "cat", "lives": 9}
    with connect(cli.project, "--allow-send") as agent:
        assert (
            agent.call("shelter_adopt", path={"home": 1}, body={"pet": pet})["result"]["pet"] == pet
        )
        refusal = agent.refusal(
            "shelter_adopt", path={"home": 1}, body={"pet": pet | {"lives": 10}}
        )
    assert "/body/pet/lives" in refusal["message"]


def test_the_server_accepts_the_saved_samples(cli, imported):
    assert [cli.json("send", name)["status"] for name in ("Adopt", "Upload")] == [200, 200]


def test_the_variable_that_the_import_names_opens_a_protected_operation(cli, imported, monkeypatch):
    assert cli.json("call", "shelter_staff")["status"] == 401
    monkeypatch.setenv(imported["notes"][0].split()[1], "0123456789")
    assert cli.json("call", "shelter_staff")["result"] == 10
