from datetime import UTC, datetime
from decimal import Decimal
from unittest import mock

import pytest

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import ids, jsontext, media, xmltext
from wirebench_core.toolbox.slugs import Slugs, slug


def test_numbers_that_a_double_would_alter_travel_as_strings():
    numbers = [2**53, 2**53 + 1, Decimal("19.99"), Decimal("0.12345678901234567890"), True]
    expected = b'[9007199254740992,"9007199254740993",19.99,"0.12345678901234567890",true]'
    assert jsontext.portable(numbers) == expected


@pytest.mark.parametrize(
    "text", ["-9007199254740993", "1E+400", "-1.5E-400", "0.10000000000000001"]
)
@pytest.mark.parametrize("around", ['{"a":%s}', "[%s]", '["",%s]'])
def test_such_a_number_is_found_wherever_it_stands(text, around):
    value = jsontext.parse(around % text)
    assert jsontext.portable(value).decode() == around % f'"{text}"'


def test_an_id_holds_the_moment_at_which_it_was_made():
    with mock.patch("time.time_ns", return_value=1_896_082_200_007_900_000):
        assert ids.time_of(ids.new_id()) == "2030-01-31T09:30:00.007Z"
    assert ids.timestamp(datetime(2030, 1, 31, 9, 30, 0, 7900, UTC)) == "2030-01-31T09:30:00.007Z"


@pytest.mark.parametrize(
    ("content", "content_type"),
    [
        ("<a>é</a>".encode(), "text/xml"),
        ("<a>é</a>".encode("latin-1"), "text/xml; charset=ISO-8859-1"),
        ("<a>é</a>".encode("utf-16"), "text/xml; charset=utf-8"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>'.encode("latin-1"), "text/xml"),
        ('<?xml version="1.0" encoding="utf-16"?><a>é</a>'.encode(), 'text/xml; charset="utf-8"'),
    ],
)
def test_a_mark_beats_the_header_which_beats_the_declaration(content, content_type):
    assert xmltext.parse(media.text_of(content, content_type)).text == "é"


def test_an_external_entity_is_never_read(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    with pytest.raises(UsageError):
        xmltext.parse(
            f'<!DOCTYPE a [<!ENTITY e SYSTEM "{tmp_path.as_uri()}/private.txt">]><a>&e;</a>'
        )


def test_entity_expansion_is_refused():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    with pytest.raises(UsageError, match="amplification"):
        xmltext.parse(f'<!DOCTYPE a [<!ENTITY e0 "boom">{entities}]><a>&e10;</a>')


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Why: a/b?", "Why_ a_b_"),
        ("  two \t words ", "two words"),
        ("../up", "__up"),
        ("", "unnamed"),
        ("CON", "CON_"),
        ("x" * 79 + ". y", "x" * 79 + "_"),
    ],
)
def test_slugs_are_safe_file_names(name, expected):
    assert slug(name) == expected


def test_slugs_that_clash_in_any_case_are_numbered():
    slugs = Slugs(["add"])
    assert [slugs.claim(name) for name in ("Add", "Add-2", "ADD")] == ["Add-2", "Add-2-2", "ADD-3"]


def test_a_namespace_need_not_be_a_uri_but_the_rest_must_be_well_formed():
    assert xmltext.parse('<a xmlns="Моя служба"/>').tag == "{Моя служба}a"
    with pytest.raises(UsageError, match="invalid-xml"):
        xmltext.parse("<a>" + '<b xmlns="My Service"/>' * 200 + "<c></a>")


@pytest.mark.parametrize(
    ("body", "charset"), [("+2AA-", "utf-7"), ("\\ud800", "unicode_escape"), ("a-b", "punycode")]
)
def test_a_charset_cannot_name_a_codec_that_is_no_safe_encoding(body, charset):
    assert media.text_of(body.encode(), f"text/plain; charset={charset}") == body
