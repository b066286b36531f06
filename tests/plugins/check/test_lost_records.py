"""A record that one operation shows and another does not find, and all that only looks like it."""

import re
from collections import Counter
from itertools import count

import pytest
from fastapi import Depends, FastAPI, HTTPException
from fastapi.security import HTTPBearer
from pydantic import BaseModel

ONE = "/pets/{pet_id}"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("wirebench_check.probe.SETTLING_SECONDS", (0, 0, 0))


class NewPet(BaseModel):
    name: str


class Pet(NewPet):
    id: int


def shop(*traits, pets=None):
    pets = {7: {"id": 7, "name": "Rex"}, 8: {"id": 8, "name": "Tom"}} if pets is None else pets
    guards = [Depends(HTTPBearer())] * ("secured" in traits)
    app = FastAPI(title="Pets", responses={404: {}, 410: {}}, dependencies=guards)
    ids, asked, hidden = count(100), Counter(), set()

    def found(method, number):
        asked[number] += 1
        is_late = "late" in traits and asked[number] < 4
        is_private = "private" in traits and number < 100
        if method in traits or number not in pets or number in hidden or is_late or is_private:
            raise HTTPException(410 if "gone" in traits else 404)
        return pets[number]

    def list_pets() -> list[Pet]:
        if "paged" in traits or "newest" in traits:
            return [pets[max(pets) if "newest" in traits else min(pets)]]
        return [pet for pet in pets.values() if "moderated" not in traits or pet["id"] < 100]

    if "unlisted" not in traits:
        app.get("/pets")(list_pets)

    @app.post("/pets", status_code=202 if "queued" in traits else 201)
    def add_pet(pet: NewPet) -> Pet:
        number = next(ids)
        pets[number] = {"id": number, "name": pet.name}
        if "moderated" in traits or "queued" in traits:
            hidden.add(number)
        return pets[number]

    @app.get(ONE)
    def get_pet(pet_id: int) -> Pet:
        pet = found("GET", pet_id)
        return pets[7] if "first" in traits else pet

    @app.put(ONE)
    def replace_pet(pet_id: int, pet: NewPet) -> Pet:
        found("PUT", pet_id).update(name=pet.name)
        if "hiding" in traits:
            hidden.add(pet_id)
        return pets[pet_id]

    @app.delete(ONE, status_code=204)
    def remove_pet(pet_id: int):
        del pets[found("DELETE", pet_id)["id"]]

    @app.get(ONE + "/photo")
    @app.get("/archive" + ONE)
    def absent(pet_id: int):
        raise HTTPException(404)

    return app


@pytest.fixture
def start(cli, serve, monkeypatch):
    def start(app):
        said = cli("import", f"{serve.asgi(app)}/openapi.json").out
        for name in re.findall(r"WIREBENCH_SECRET_\w+", said):
            monkeypatch.setenv(name, "a-token-of-the-shop")

    return start


def found_by(checked):
    return [(each["kind"], each["operation"].partition("/")[2]) for each in checked["findings"]]


@pytest.mark.parametrize(
    "traits",
    [
        "GET",
        "PUT",
        "DELETE",
        "GET gone",
        "GET secured",
        "GET unlisted",
        "PUT unlisted",
        "first",
        "GET secured paged",
        "GET secured newest",
    ],
)
def test_a_lost_record_is_a_finding_whose_test_is_red_until_the_repair(cli, serve, start, traits):
    traits, pets = traits.split(), {7: {"id": 7, "name": "Rex"}}
    start(shop(*traits, pets=pets))
    checked = cli.json("check", "--writes", code=1)
    kind, method = ("wrong-record", "GET") if traits == ["first"] else ("not-found", traits[0])
    assert found_by(checked) == [(kind, f"{method} {ONE}")]
    cli.json("save", checked["findings"][0]["historyId"], "--name", "Found")
    assert cli("run", ".", "Found").code == 1
    cli.json("env", "set", "repaired", "--endpoint", f"Pets={serve.asgi(shop(pets=pets))}")
    assert cli("run", ".", "Found", "-e", "repaired").code == 0


def test_a_listed_record_is_enough_without_writes(cli, start):
    start(shop("GET"))
    (finding,) = cli.json("check", code=1)["findings"]
    assert finding["message"].endswith("though GET /pets lists it.")


@pytest.mark.parametrize("writes", [(), ("--writes",)])
@pytest.mark.parametrize(
    "traits",
    [
        "",
        "late",
        "secured private",
        "moderated",
        "secured moderated",
        "secured private paged",
        "hiding",
        "queued unlisted",
    ],
)
def test_a_404_with_a_sound_reason_is_no_finding(cli, start, traits, writes):
    start(shop(*traits.split()))
    if writes or "unlisted" not in traits:
        assert cli.json("check", *writes)["findings"] == []
    else:
        assert cli.json("check", code=3)["findings"] == []


def test_an_id_from_another_field_or_an_included_record_is_no_finding(cli, start):
    app = FastAPI(responses={404: {}})

    @app.get("/pets")
    def list_pets():
        return {"items": [{"id": 1, "uuid": "c0ffee"}]}

    @app.get("/toys")
    def list_toys():
        return {"items": [], "included": [{"id": 5}]}

    @app.get("/pets/{id}")
    def get_by_uuid(id: str):  # noqa: A002
        raise HTTPException(404)

    @app.get("/toys/{toy_id}")
    def get_toy(toy_id: int):
        raise HTTPException(404)

    start(app)
    assert cli.json("check")["findings"] == []


def test_a_change_that_names_an_absent_record_of_another_kind_is_no_finding(cli, start):
    app = shop()

    @app.patch(ONE)
    def give_away(pet_id: int, keeper: str):
        raise HTTPException(404)

    start(app)
    assert cli.json("check", "--writes")["findings"] == []


def test_what_never_succeeded_is_named_under_quiet_and_counted(cli, start):
    start(shop())
    *rows, summary = cli("check", "-q").out.splitlines()
    assert sorted(row.split()[2] for row in rows) == ["/archive" + ONE, ONE + "/photo"]
    assert "but not all was checked: 2 operations never had a success" in summary


def test_a_health_check_does_not_hide_that_the_other_routes_are_missing(cli, start):
    app = FastAPI()

    @app.get("/health")
    def health() -> str:
        return "up"

    @app.get("/pets")
    @app.get("/toys")
    def missing():
        raise HTTPException(404)

    start(app)
    assert "Check the address" in cli.json("check", code=3)["error"]["message"]
