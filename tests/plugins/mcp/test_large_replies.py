"""A reply too large to hold as a tree gives the results that a tree would."""

import cProfile
import json
import pstats
import tracemalloc

import pytest
from werkzeug import Response

from wirebench_core import limits
from wirebench_core.toolbox import jsontext

TOKEN = "q8Zr2LmX0vB7nK4tY1wP"
ROWS = [{"id": n, "user": {"login": f"é/{n}"}, "price": n + 0.25} for n in range(1000)]
TEXT = json.dumps(ROWS)[1:-1]
BODIES = {
    "a list": f"[{TEXT}]",
    "a page": f'{{"hasMore": true, "data": {{"items": [{TEXT}]}}, "total": 9000}}',
    "laid out": json.dumps({"items": ROWS, "token": TOKEN}, indent=1, ensure_ascii=False),
    "a credential in a row": f'[{{"note": "{TOKEN}"}}, {TEXT}, {{"accessToken": "{TOKEN}"}}]',
    "odd items": f'[{{"id": 1, "id": 12345678901234567890, "price": 1e2}}, 7, [{TEXT}], {TEXT}]',
    "half an emoji": f'[{TEXT}, {{"id": "\\ud83d"}}]',
    "a number that cannot be read": f'[{TEXT}, {{"id": 1e{"9" * 30}}}]',
    "cut short": f"[{TEXT}",
}
CONTRACT = """
openapi: 3.0.3
info: {title: Desk, version: "1"}
paths:
  /rows:
    get:
      operationId: rows
      parameters: [{name: starting_after, in: query, schema: {type: integer}}]
      responses: {"200": {description: ""}}
"""
OBSERVER = """
from pathlib import Path
from wirebench_core.hookspecs import hookimpl

@hookimpl
def wirebench_after_send(exchange):
    Path({file!r}).write_text(type(exchange.result[0]).__name__)
"""


@pytest.fixture
def replies(cli, serve, tmp_path):
    """Its last item answers each request."""
    replies = []
    url = serve.function(lambda _: replies[-1])
    (tmp_path / "desk.yaml").write_text(f"{CONTRACT}servers: [{{url: '{url}'}}]")
    cli.json("import", tmp_path / "desk.yaml", "--name", "Desk")
    return replies


def lower_the_limits(monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 10_000)
    monkeypatch.setattr(jsontext, "_FOLDED_BYTES", 1000)


@pytest.mark.parametrize("name", BODIES)
def test_an_outline_shows_what_the_tree_shows(replies, start, cli, monkeypatch, name):
    replies.append(Response(BODIES[name], content_type="application/json"))
    agent = start("--allow-send")

    def shown():
        options = ({}, {"fields": ["id", "user.login", "user.logn"]}, {"fields": ["data.items.id"]})
        options += ({"pages": 2},)
        results = [agent.call("desk_rows", each) for each in options]
        printed = cli("call", "desk_rows").out.splitlines()[1:-1]
        assert TOKEN not in json.dumps([results, printed])
        return printed, [
            (
                (each.get("result"), each.get("body", "")[:30_000], each.get("more")),
                [note for note in each["notes"] if not note.startswith("Cut to size")],
                list(each.get("handles", ())),
            )
            for each in results
        ]

    of_the_tree = shown()
    lower_the_limits(monkeypatch)
    assert shown() == of_the_tree


@pytest.mark.parametrize("last", ['{"id": 1}', f'{{"accessToken": "{TOKEN}"}}'])
def test_a_call_holds_no_tree_of_a_large_reply(replies, start, monkeypatch, last):
    lower_the_limits(monkeypatch)
    agent = start("--allow-send")
    replies.append(Response(f"[{last}]", content_type="application/json"))
    agent.call("desk_rows")
    body = f"[{','.join([TEXT] * 20)}, {last}]".encode()
    replies.append(Response(body, content_type="application/json"))
    tracemalloc.start()
    try:
        tree = jsontext.parse(body)
        of_the_tree, _ = tracemalloc.get_traced_memory()
        del tree
        tracemalloc.reset_peak()
        assert agent.call("desk_rows")["bodyTruncated"]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert 2 * len(body) < peak < 2 * len(body) + of_the_tree


def test_a_plugin_gets_plain_json_of_a_large_reply(replies, start, monkeypatch, tmp_path):
    lower_the_limits(monkeypatch)
    seen, plugin = tmp_path / "seen.txt", tmp_path / "observer.py"
    plugin.write_text(OBSERVER.format(file=str(seen)))
    replies.append(Response(BODIES["a list"], content_type="application/json"))
    start("--allow-send", plugin_file=str(plugin)).call("desk_rows")
    assert seen.read_text() == "dict"


def test_a_long_list_of_tokens_is_masked_at_a_small_cost_for_each_value(replies, cli, monkeypatch):
    """Any value in it may be a credential. Calls are counted, since a clock is less steady."""
    lower_the_limits(monkeypatch)

    def calls_for(count):
        rows = [
            {"id": n, "robot": f"Robot {n}", "created": "2030-01-31T09:30:00Z", "uses": n * 7}
            for n in range(count)
        ]
        rows[-1]["robot"] = TOKEN
        replies.append(Response(json.dumps(rows), content_type="application/json"))
        with cProfile.Profile() as profile:
            shown = cli("request", "Desk", "GET", "/tokens").out
        assert (TOKEN in shown, shown.count("<redacted>")) == (False, 1)
        assert f'"Robot {count - 2}"' in shown
        return pstats.Stats(profile).total_calls

    calls_for(10)
    assert calls_for(2000) - calls_for(1000) < 45 * 4000  # Each row has four values.
