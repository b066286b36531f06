"""The pager, against one list served in each of the usual ways."""

import pytest
from werkzeug import Response

from wirebench_core import SendError, Workbench, limits
from wirebench_core.sending.options import Sending
from wirebench_core.sending.paging import Pager, links, list_in
from wirebench_core.toolbox import jsontext

ROWS = [{"id": number} for number in range(1, 8)]


def rows(start):
    return ROWS[start : start + 3]


def by_link(query):
    page = int(query.get("p", 1))
    link = f'</rows?p={page + 1}>; rel="next"' if page < 3 else '</rows>; rel="first"'
    return rows(page * 3 - 3), {"Link": link}


def by_url_behind_a_proxy(query):
    start = int(query.get("s", 0))
    following = f"https://inner.test/rows?s={start + 3}" if start < 6 else None
    return {"count": 7, "next": following, "results": rows(start)}, {}


def by_hal(query):
    start = int(query.get("s", 0))
    following = {"next": {"href": f"?s={start + 3}"}} if start < 6 else {}
    return {"_embedded": {"rows": rows(start)}, "_links": following}, {}


def by_cursor(query):
    start = int(query.get("pageToken", "a+/0")[3:])
    return {"rows": rows(start), "nextPageToken": f"a+/{start + 3}" if start < 6 else ""}, {}


def by_last_id(query):
    start = int(query.get("starting_after", 0))
    return {"data": rows(start), "has_more": start < 6}, {}


def by_offset(query):
    return {"items": rows(int(query.get("offset", 0))), "total": 7}, {}


def by_page_from_one(query):
    return rows(int(query.get("page", 1)) * 3 - 3), {}


def by_page_from_zero(query):
    return rows(int(query.get("page", 0)) * 3), {"X-Total-Count": "7"}


def with_a_count_of_the_page(query):
    found = rows(int(query.get("offset", 0)))
    return {"count": len(found), "rows": found}, {}


@pytest.fixture
def read(cli, serve):
    """Read all pages, as a call or as a saved request, from a server that answers as told."""

    def run(answer, parameter="unused", saved=False):
        def respond(request):
            body, headers = answer(request.args)
            return Response(jsontext.encode(body), headers=headers, content_type="application/json")

        get = {
            "operationId": "rows",
            "parameters": [{"name": parameter, "in": "query", "schema": {"type": "string"}}],
            "responses": {"200": {"description": "A page"}},
        }
        contract = {
            "openapi": "3.0.3",
            "info": {"title": "List", "version": "1"},
            "servers": [{"url": serve.function(respond)}],
            "paths": {"/rows": {"get": get}},
        }
        cli.write({"list.json": jsontext.dump(contract)})
        cli.json("import", "list.json")
        with Workbench(cli.project) as bench:
            (request,) = bench.project.requests()
            what = request if saved else bench.pipeline.find("list_rows")
            pages = Pager(bench.pipeline, what, Sending())
            return [row for sent in pages for row in list_in(sent.exchange.response.json)[1]]

    return run


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    ("answer", "parameter"),
    [
        (by_link, "unused"),
        (by_url_behind_a_proxy, "unused"),
        (by_hal, "unused"),
        (by_cursor, "pageToken"),
        (by_last_id, "starting_after"),
        (by_offset, "offset"),
        (by_page_from_one, "page"),
        (by_page_from_zero, "page"),
        (with_a_count_of_the_page, "offset"),
    ],
)
def test_each_row_is_read_once(read, answer, parameter, saved):
    assert read(answer, parameter, saved) == ROWS


def test_a_page_number_that_the_service_ignores_gives_the_list_once(read):
    assert read(lambda query: (ROWS, {}), "page") == ROWS


@pytest.mark.parametrize(
    ("body", "parameter", "cause"),
    [
        (
            {"rows": rows(0), "total": 7},
            "unused",
            "counts 7 items, and 3 were read, and there is no",
        ),
        ({"rows": rows(0), "total": 7}, "page", "repeats an earlier one"),
        ({"rows": rows(0), "nextCursor": "x"}, "unused", "has 'nextCursor', and there is no"),
        (
            {"rows": rows(0), "next": "https://other.test/x"},
            "unused",
            "has 'next', and there is no",
        ),
    ],
)
def test_a_list_that_cannot_be_read_whole_is_an_error(read, body, parameter, cause):
    with pytest.raises(SendError, match=cause):
        read(lambda query: (body, {}), parameter)


def test_paging_is_bounded(read, monkeypatch):
    monkeypatch.setattr(limits, "PAGES", 2)
    with pytest.raises(SendError, match="goes on after 2 pages"):
        read(by_link)


def test_links_are_read_by_relation():
    header = '<a?x=1,2>; title="x, <y>"; rel="next last", <b>;REL=prev'
    assert links([("link", header)]) == {"next": "a?x=1,2", "last": "a?x=1,2", "prev": "b"}
