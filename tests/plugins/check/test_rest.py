import copy
import json
import re
import threading
import time
from typing import Annotated

import pytest
from fastapi import Depends, FastAPI, HTTPException, Path
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field
from werkzeug import Response

from tests.plugins.check.library import TOKEN, library
from tests.support.mcp import embed
from tests.support.suites import reply


@pytest.fixture
def start(cli, serve, monkeypatch):
    def start(*faults):
        app = library(*faults)
        said = cli("import", f"{serve.asgi(app)}/openapi.json").out
        monkeypatch.setenv(re.search(r"WIREBENCH_SECRET_\w+", said)[0], TOKEN)
        app.state.seen.clear()
        return app.state

    return start


def test_a_sound_service_has_no_finding_and_ends_as_it_began(cli, start):
    state = start()
    before = copy.deepcopy((state.authors, state.books))
    checked = cli.json("check", "--writes", "--jobs", "3")
    assert (checked["findings"], (state.authors, state.books)) == ([], before)
    assert sorted(checked["neverSucceeded"]) == [
        "Library/DELETE /books",
        "Library/GET /logout",
        "Library/POST /reset",
    ]


def test_without_writes_it_only_reads_and_says_what_it_left_out(cli, start):
    state = start()
    ran = cli("check")
    assert (ran.code, {line.split()[0] for line in state.seen}) == (0, {"GET"})
    assert ("GET /books/73?" in state.seen, "GET /logout?" in state.seen) == (True, False)
    assert "Left out: 8 operations that may change data" in ran.out


FAULTS = {
    "ascii": ("crash", "POST /authors", '/body/name is "Zoë 日本語 🙂"'),
    "open": ("unsecured", "DELETE /authors/{author_id}", "no credentials"),
    "zero": ("crash", "GET /books", "/query/limit is at its minimum"),
    "text": ("undeclared-media-type", "GET /books", "/query/limit is at its maximum"),
    "rare": ("undeclared-status", "POST /books", '/body/shelf is "rare"'),
    "null": ("departure", "GET /books/{book_id}", "another record"),
    "bound": ("accepted", "PUT /books/{book_id}", "/body/copies is past its maximum"),
}


def test_each_fault_is_one_finding(cli, start):
    start(*FAULTS)
    findings = cli.json("check", "--writes", code=1)["findings"]
    found = [(it["kind"], it["operation"].partition("/")[2], it["case"]) for it in findings]
    assert sorted(found) == sorted(FAULTS.values())
    (accepted,) = [each for each in findings if each["kind"] == "accepted"]
    assert sorted(accepted["arguments"]["body"]) == ["author_id", "copies", "title"]


@pytest.mark.parametrize("fault", ["zero", "null", "text"])
def test_a_saved_finding_fails_until_the_service_is_repaired(cli, serve, start, fault):
    start(fault)
    (finding,) = cli.json("check", code=1)["findings"]
    cli.json("save", finding["historyId"], "--name", "Found")
    assert cli("run", ".", "Found").code == 1
    cli.json("env", "set", "repaired", "--endpoint", f"Library={serve.asgi(library())}")
    assert cli("run", ".", "Found", "-e", "repaired").code == 0


def test_the_same_seed_gives_the_same_cases(cli, start):
    state, sent = start(), []
    for seed in ("7", "7", "8"):
        cli.json("check", "Library/GET /books", "--seed", seed, "--max-cases", "5")
        sent.append(state.seen.copy())
        state.seen.clear()
    assert (len(sent[0]), sent[0] == sent[1], sent[0] == sent[2]) == (5, True, False)


def test_it_waits_when_asked_and_is_not_green_without_a_success(cli, serve, start):
    start()
    answers = [Response(status=429, headers={"Retry-After": "0"})] * 2
    url = serve.function(lambda request: answers.pop() if answers else Response(status=401))
    cli.json("env", "set", "locked", "--endpoint", f"Library={url}")
    checked = cli.json("check", "-e", "locked", code=3)
    assert (checked["findings"], checked["error"]["code"]) == ([], "no-success")


def test_an_agent_checks_within_its_gates(cli, start):
    start("zero")
    with embed(cli.project, "--allow-send", "--read-only") as agent:
        assert [each["kind"] for each in agent.call("check")["findings"]] == ["crash"]
        assert agent.refusal("check", writes=True)["code"] == "read-only"


def test_it_leaves_alone_what_belongs_to_the_caller_and_deletes_what_it_named(cli, serve):
    app, profile, notes = FastAPI(responses={404: {}}), {"name": "Ada"}, {}

    @app.get("/languages")
    def list_languages() -> list[str]:
        return ["en"]

    @app.patch("/settings")
    def change_settings(language: str, name: str = ""):
        profile.update(language=language, name=name)

    @app.post("/me/avatar", operation_id="userUpdateAvatar")
    def change_avatar(image: str):
        profile["image"] = image

    @app.put("/notes/{note_name}", status_code=201)
    def keep_note(note_name: str, text: str):
        notes[note_name] = text

    @app.delete("/notes/{note_name}")
    def remove_note(note_name: str):
        if notes.pop(note_name, None) is None:
            raise HTTPException(404)

    cli.json("import", f"{serve.asgi(app)}/openapi.json")
    checked = cli.json("check", "--writes")
    assert (profile, notes, checked.get("leftBehind", {})) == ({"name": "Ada"}, {}, {})
    assert len(checked["neverSucceeded"]) == 2


@pytest.mark.parametrize("is_declared", [True, False])
def test_a_public_operation_does_not_hide_that_every_credential_is_refused(cli, serve, is_declared):
    app = FastAPI(title="Locked")
    secured = [Depends(HTTPBearer(auto_error=False))] * is_declared

    @app.get("/health")
    def health() -> str:
        return "up"

    @app.get("/orders", dependencies=secured)
    @app.get("/invoices", dependencies=secured)
    def refuse():
        raise HTTPException(401)

    cli.json("import", f"{serve.asgi(app)}/openapi.json")
    cli.json("auth", "set", "Locked", "none")
    assert "Check the credentials" in cli.json("check", code=3)["error"]["message"]


def shelves(stored, *, is_faulty=False):
    """Its keys are short, and a PUT renames a shelf or makes one, and says nothing of it."""
    app = FastAPI(title="Shelves", responses={404: {"model": dict}})

    class Shelf(BaseModel):
        slug: str = Field(json_schema_extra={"maxLength": 20} if is_faulty else {})

    @app.post("/shelves", status_code=201)
    def add_shelf(shelf: Shelf) -> Shelf:
        if shelf.slug in stored or not re.fullmatch(r"\w{1,20}", shelf.slug):
            raise HTTPException(404)
        stored[shelf.slug] = "new"
        return shelf

    @app.put("/shelves/{slug}", status_code=204)
    def replace_shelf(slug: str, shelf: Shelf):
        stored[shelf.slug] = stored.pop(slug, "new")

    @app.get("/shelves/{slug}")
    def get_shelf(slug: str):
        if slug not in stored and is_faulty:
            return PlainTextResponse("No such shelf", 404)
        return JSONResponse({}, 200 if slug in stored else 404)

    @app.delete("/shelves/{slug}", status_code=204)
    def remove_shelf(slug: str):
        if stored.pop(slug, None) is None:
            raise HTTPException(404)

    return app


@pytest.mark.parametrize("is_faulty", [False, True])
def test_a_rename_overwrites_no_record_and_loses_none_unseen(cli, serve, is_faulty):
    stored = {"123": "theirs"}
    cli.json("import", f"{serve.asgi(shelves(stored, is_faulty=is_faulty))}/openapi.json")
    checked = cli.json("check", "--writes", code=int(is_faulty))
    assert stored.pop("123") == "theirs"
    assert sum(checked.get("leftBehind", {}).values()) == len(stored)
    assert bool(stored) == is_faulty


def test_a_finding_in_a_404_is_saved_as_a_test_that_a_repair_passes(cli, serve):
    cli.json("import", f"{serve.asgi(shelves({}, is_faulty=True))}/openapi.json")
    findings = cli.json("check", "--writes", code=1)["findings"]
    (finding,) = [each for each in findings if each["case"] == "a made-up id"]
    cli.json("save", finding["historyId"], "--name", "Found")
    assert cli("run", ".", "Found").code == 1
    cli.json("env", "set", "repaired", "--endpoint", f"Shelves={serve.asgi(shelves({}))}")
    assert cli("run", ".", "Found", "-e", "repaired").code == 0


def test_it_deletes_no_made_up_id_that_could_be_taken(cli, serve):
    app, deleted = FastAPI(), []

    @app.get("/health")
    def health() -> str:
        return "up"

    @app.delete("/rooms/{code}")
    def remove_room(code: Annotated[str, Path(pattern="^[0-9]{5}$")]):
        deleted.append(code)

    cli.json("import", f"{serve.asgi(app)}/openapi.json")
    assert (len(cli.json("check", "--writes")["neverSucceeded"]), deleted) == (1, [])


def test_a_saved_finding_keeps_its_record_and_is_red_without_it(cli, start):
    state = start("rare")
    (finding,) = cli.json("check", "--writes", code=1)["findings"]
    cli.json("save", finding["historyId"], "--name", "Found")
    assert "declares no status 409" in cli("run", ".", "Found").out
    del state.authors[finding["arguments"]["body"]["author_id"]]
    ran = cli("run", ".", "Found")
    assert (ran.code, "Its record is gone" in ran.out) == (1, True)


def test_a_check_names_the_flag_that_excludes_every_operation(cli, start):
    start()
    with embed(cli.project, "--allow-send", "--tools", "none") as agent:
        assert "--tools" in agent.refusal("check")["message"]


def test_a_check_that_an_agent_cancels_stops_sending(cli, serve, start):
    start()
    seen, released = [], threading.Event()

    def answer(request):
        seen.append(request.path)
        released.wait(10)
        return Response(status=404)

    cli.json("env", "set", "slow", "--endpoint", f"Library={serve.function(answer)}")
    with embed(cli.project, "--allow-send") as agent:
        running = agent.start("check", environment="slow")
        while not seen and not running.done():
            time.sleep(0.01)
        running.cancel()
        agent.tools()
        time.sleep(0.3)
        released.set()
        time.sleep(0.5)
    assert len(seen) == 1


@pytest.mark.parametrize("fault", ["null", "bound", "open", "ascii"])
def test_a_saved_finding_fails_when_it_is_refused_for_another_reason(cli, serve, start, fault):
    start(fault)
    (finding,) = cli.json("check", "--writes", code=1)["findings"]
    cli.json("save", finding["historyId"], "--name", "Found")
    replies = {status: (status, "no") for status in (401, 403, 404, 405, 409, 410, 422, 429)}
    replies["taken"] = (400, "This email already exists.")
    answers = [
        Response(json.dumps({"detail": text}), status, content_type="application/json")
        for status, text in replies.values()
    ]
    url = serve.function(lambda request: answers.pop(0))
    cli.json("env", "set", "other", "--endpoint", f"Library={url}")
    codes = {name: cli("run", ".", "Found", "-e", "other").code for name in replies}
    repairs = {"null": [], "bound": [422], "open": [401, 403], "ascii": [422]}[fault]
    assert codes == {name: int(name not in repairs) for name in replies}


def notes(checked):
    """It stores a note as it comes, and checks only the fields that are named."""
    fields = {name: {"type": "string", "maxLength": 8} for name in ("title", "text", "colour")}
    note = {"type": "object", "properties": fields}
    given, listed = (
        {"content": {"application/json": {"schema": it}}} for it in (note, {"items": note})
    )
    operations = {
        "get": {"responses": {"200": listed}},
        "post": {"requestBody": given, "responses": {"200": given}},
    }
    contract = {"openapi": "3.1.0", "info": {"title": "Notes"}, "paths": {"/notes": operations}}
    stored = []

    def answer(request):
        if request.method == "GET":
            return reply(stored if request.path == "/notes" else contract)
        body = request.get_json(silent=True)
        body = body if isinstance(body, dict) else None if checked else {}
        values = (body.get(name, "") for name in checked if body)
        if body is None or not all(isinstance(it, str) and len(it) <= 8 for it in values):
            return reply({}, 400)
        stored.append(body)
        return reply(body)

    return answer


@pytest.mark.parametrize("checked", [("title", "text"), ()])
def test_a_lacking_check_is_one_finding_wherever_its_value_shows(cli, serve, checked):
    cli.json("import", f"{serve.function(notes(checked))}/openapi.json")
    (finding,) = cli.json("check", "--writes", code=1)["findings"]
    assert finding["kind"] == "accepted"
    assert ("It refused no invalid case" in finding["message"]) == (not checked)
