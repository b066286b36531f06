import copy
import re

import pytest
from fastapi import FastAPI, HTTPException
from werkzeug import Response

from tests.plugins.check.library import TOKEN, library
from tests.support.mcp import embed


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
