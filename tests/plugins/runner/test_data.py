import json

import pytest

CLEAN = 'zip,name\n01234,"Åse, ""Jr."""\n99,Bo\n'
ROWS = [["01234", 'Åse, "Jr."'], ["99", "Bo"]]


@pytest.fixture
def sent(shop):
    shop.request("a", '["${zip}", "${name}"]')

    def run(content, *arguments, name="rows.csv"):
        shop.cli.write({name: content if isinstance(content, bytes) else content.encode()})
        ran = shop.run("--data", name, *arguments)
        return [json.loads(each["body"]) for each in shop.seen] if ran.code == 0 else ran

    return run


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        'zip\tname\r\n01234\t"Åse, ""Jr."""\r\n99\tBo\r\n'.encode("utf-16"),
        'zip;name\n01234;"Åse, ""Jr."""\n99;Bo',
        'sep=|\nzip|name\n01234|Åse, "Jr."\n99|Bo\n',
        'Customers, March;;\n;;\n zip ;name;\n01234;"Åse, ""Jr.""";\n;;\n99;Bo;\n;;\n',
        "Customers\n\n" + CLEAN,
        'zip, name\n01234, "Åse, ""Jr."""\n99, Bo\n',
        '[{"zip": "01234", "name": "Åse, \\"Jr.\\""}, {"zip": 99, "name": "Bo"}]',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(sent, content):
    assert sent(content, name="rows.txt") == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig"])
def test_a_named_code_page_is_read_unless_a_byte_order_mark_says_otherwise(sent, encoding):
    assert sent(CLEAN.encode(encoding), "--data-encoding", "windows-1252") == ROWS


def test_a_cell_keeps_its_line_breaks_and_may_be_empty(sent):
    assert sent('zip,name\n1,"a\nb"\n2,\n') == [["1", "a\nb"], ["2", ""]]


def test_json_numbers_keep_their_digits(sent):
    content = '[{"zip": 9007199254740993, "name": 1.10}, {"zip": true, "name": null}]'
    assert sent(content, name="r.json") == [["9007199254740993", "1.10"], ["true", "null"]]


def test_one_column_may_hold_another_separator(sent):
    assert sent("zip\na;b\nc;d\n", "--var", "name=x") == [["a;b", "x"], ["c;d", "x"]]


def test_iterations_take_the_rows_in_turn(sent, shop):
    assert sent(CLEAN, "--iterations", "3") == [*ROWS, ROWS[0]]
    assert [row["iteration"] for row in shop.rows("--data", "rows.csv")] == [1, 2]


def test_an_assertion_can_expect_a_value_from_the_row(sent, shop):
    check = {"type": "match", "expression": "$.query.q", "equals": "${name}"}
    shop.request("a", url="/a?q=${zip}", assertions=[check])
    ran = sent("zip,name\n1,1\n2,3\n")
    assert [line.split()[:3] for line in ran.out.splitlines()[:2]] == [
        ["PASS", "Shop/a", "[1]"],
        ["FAIL", "Shop/a", "[2]"],
    ]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("r.csv", "", "no row of values"),
        ("r.csv", "zip,name\n", "no row of values"),
        ("r.csv", "zip,zip\n1,2\n", "line 1: 2 columns are named 'zip'"),
        ("r.csv", "zip,name\n1,a\n2,b,c\n", "line 3: column 3 has a value"),
        ("r.csv", 'zip,name\n1,"a\n2,b\n', "line 2: unexpected end of data"),
        ("r.csv", CLEAN.encode("cp1252"), "as in --data-encoding windows-1252"),
        ("r.json", "", "no row of values"),
        ("r.csv", CLEAN + "Exported today\n", "line 4: it ends before the column 'name'"),
        ("r.xlsx", b"PK\x03\x04", "Save its sheet as CSV"),
        ("r.json", '{"zip": 1}', "Write a list of rows"),
        ("r.json", "[{}, 2]", "Row 2 is not an object"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(sent, shop, name, content, said):
    ran = sent(content, name=name)
    assert (ran.code, shop.seen) == (2, [])
    assert said in ran.err
