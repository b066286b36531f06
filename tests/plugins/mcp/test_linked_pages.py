"""A link to a next page reaches no further than `--tools`."""

import json

import pytest
from werkzeug import Response

PATHS = {
    "/rows": "rows",
    "/rows?view=all": "everyRow",
    "/rows/{id}": "row",
    "/feed/{cursor}": "feed",
    "/feed/drafts": "drafts",
    "/feed/{cursor}/owner": "owner",
    "/older": "older",
    "/payroll": "payroll",
}
SELECTED = "desk_rows,desk_feed,desk_older"
CALLS = {"/rows": ("desk_rows", {}), "/feed/a": ("desk_feed", {"path": {"cursor": "a"}})}


@pytest.fixture
def linking(cli, serve):
    """Serve a first page with this link under `/v1`. Gives the requests that arrive."""

    def begin(link, in_body=False):
        received = []

        def respond(request):
            received.append(request.full_path)
            following = link.format(origin=url) if len(received) == 1 else None
            body = {"rows": [len(received)], "next": following if in_body else None}
            headers = {"Link": f'<{following}>; rel="next"'} if following and not in_body else {}
            return Response(json.dumps(body), headers=headers, content_type="application/json")

        url = serve.function(respond)
        paths = {
            path: {"get": {"operationId": name, "responses": {"200": {"description": ""}}}}
            for path, name in PATHS.items()
        }
        info, servers = {"title": "Desk", "version": "1"}, [{"url": f"{url}/v1"}]
        contract = {"openapi": "3.0.3", "info": info, "servers": servers, "paths": paths}
        cli.write({"desk.json": json.dumps(contract)})
        cli.json("import", "desk.json")
        return received

    return begin


@pytest.mark.parametrize("in_body", [False, True])
@pytest.mark.parametrize(
    ("first", "link", "named"),
    [
        ("/rows", "/v1/payroll?page=2", "'Desk/GET /payroll'"),
        ("/rows", "{origin}/v1/payroll/", "'Desk/GET /payroll'"),
        ("/rows", "/v1/rows/2", "'Desk/GET /rows/{id}'"),
        ("/rows", "?page=2&view=all", "'Desk/GET /rows?view=all'"),
        ("/rows", "/v1/unlisted", "no operation of Desk"),
        ("/rows", "/v2/rows?page=2", "no operation of Desk"),
        ("/feed/a", "/v1/feed/drafts?page=2", "'Desk/GET /feed/drafts'"),
        ("/feed/a", "/v1/feed/b%2Fowner?page=2", "'Desk/GET /feed/{cursor}/owner'"),
        ("/feed/a", "/v1/feed/..%2Fpayroll?page=2", "no operation of Desk"),
    ],
)
def test_a_link_to_what_is_excluded_is_not_followed(linking, start, first, link, named, in_body):
    received = linking(link, in_body)
    tool, arguments = CALLS[first]
    called = start("--allow-send", "--tools", SELECTED).call(tool, arguments, pages=3)
    assert len(received) == 1
    assert (called["result"]["rows"], called["ok"], called["incomplete"]) == ([1], False, True)
    assert "outside this server's --tools" in called["notes"][0]
    assert named in called["notes"][0]


@pytest.mark.parametrize(
    ("first", "link", "tools"),
    [
        ("/rows", "?page=2", SELECTED),
        ("/rows", "{origin}/v1/rows/?page=2", SELECTED),
        ("/rows", "https://inner.test/v1/rows?page=2", SELECTED),
        ("/rows", "/v1/rows/page/2", SELECTED),
        ("/rows", "/v1/older?page=2", SELECTED),
        ("/feed/a", "/v1/feed/b", SELECTED),
        ("/feed/a", "/v1/feed/b%2Fc", SELECTED),
        ("/rows", "/unlisted", "Desk"),
    ],
)
def test_a_link_to_what_is_selected_is_followed(linking, start, first, link, tools):
    linking(link)
    tool, arguments = CALLS[first]
    called = start("--allow-send", "--tools", tools).call(tool, arguments, pages=3)
    assert (called["result"]["rows"], called["ok"]) == ([1, 2], True)


def test_one_page_is_whole_and_says_why_no_more_can_be_had(linking, start):
    linking("/v1/payroll")
    called = start("--allow-send", "--tools", SELECTED).call("desk_rows")
    assert (called["ok"], called["more"]) == (True, True)
    assert "outside this server's --tools" in called["notes"][0]


@pytest.mark.parametrize(("link", "sends"), [("/v1/payroll", 1), ("?page=2", 2)])
@pytest.mark.parametrize("step", ["call: desk_rows", "request: Desk/rows/rows"])
def test_a_sequence_pages_no_further(linking, start, cli, step, link, sends):
    received = linking(link)
    cli.write({"sequences/All.sequence.yaml": f"name: All\nsteps: [{{{step}, pages: true}}]"})
    ran = start("--allow-send", "--tools", SELECTED).start("run", items=["sequences/All"]).result()
    assert len(received) == sends
    assert ("outside this server's --tools" in ran.content[0].text) == (sends == 1)
