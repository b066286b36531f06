"""The reader of Postman's files."""

import json

import pytest

from wirebench_core.errors import UsageError
from wirebench_importers.postman.model import Auth, Pair, Url
from wirebench_importers.postman.reader import read_collection, read_environment

URL = {
    "raw": "https://stale.test",
    "protocol": "https",
    "host": ["shop", "test"],
    "path": ["orders", ":id"],
    "query": [{"key": "all", "value": None}, {"key": "off", "value": "1", "disabled": True}],
    "variable": [{"key": "id", "value": 7}],
}


def read(document):
    return read_collection(json.dumps(document), "c.json")


def test_the_parts_of_a_url_count_and_not_its_raw_text():
    [item] = read({"item": [{"name": "a", "request": {"url": URL}}]}).children
    assert item.request.url == Url(
        base="https://shop.test/orders/:id",
        query=(Pair(key="all", value=None), Pair(key="off", value="1", disabled=True)),
        variables=(Pair(key="id", value="7"),),
    )


@pytest.mark.parametrize("bearer", [{"token": "t"}, [{"key": "token", "value": "t"}]])
def test_auth_of_both_versions(bearer):
    found = read({"collection": {"item": [], "auth": {"type": "bearer", "bearer": bearer}}})
    assert found.auth == Auth(type="bearer", parameters={"token": "t"})


def test_format_1_keeps_its_order_and_loses_no_request():
    requests = [
        {"id": name, "name": name, "url": "h/x?a=1", "headers": "A: 1\n//B: 2\n", "tests": "go()"}
        for name in ("stray", "top", "second", "first")
    ]
    folders = [{"id": "f", "name": "F", "order": ["first", "second"], "folders_order": []}]
    found = read({"name": "C", "order": ["top"], "folders": folders, "requests": requests})
    walked = [(parents[-1].name, item.name) for parents, item in found.walk()]
    assert walked == [("F", "first"), ("F", "second"), ("C", "top"), ("C", "stray")]
    item = found.children[1]
    assert item.tests == ("go()",)
    assert item.request.headers == (
        Pair(key="A", value="1"),
        Pair(key="B", value="2", disabled=True),
    )


def test_an_environment_keeps_types_and_disabled_rows():
    values = [{"key": "n", "value": 1}, {"key": "k", "value": "v", "enabled": False}]
    found = read_environment(json.dumps({"name": "E", "values": values}), "e.json")
    assert [(each.value, each.disabled) for each in found.variables] == [(1, False), ("v", True)]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ('{"item": [\n  {,}]}', "c.json:2:4 is not valid JSON"),
        ('{"item": [{"request": {"header": 3}}]}', "/item/0/request/header must be a list"),
        ('{"values": []}', "is a Postman environment, where the collection belongs"),
        ("[]", "is no Postman collection"),
    ],
)
def test_a_broken_file_is_named_with_its_place(source, said):
    with pytest.raises(UsageError, match=said):
        read_collection(source, "c.json")
