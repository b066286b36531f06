import itertools
import subprocess
import sys

import pytest

from tests.support.suites import reply

DATA = ("--data", "rows.csv")


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("sku,Name,Case\n1,Ada,no stock", "no stock"),
        ("sku,name\n1,Ada", "Ada"),
        ("password,user\nhunter2,ada", "ada"),
        ("password\nhunter2", None),
        ("name,password\nwith hunter2-hunter2,hunter2-hunter2", None),
        ("name,sku\n,1", None),
    ],
)
def test_a_row_has_a_name_that_is_no_credential(shop, table, name):
    shop.request("a")
    shop.cli.write({"rows.csv": table})
    (row,) = shop.rows(*DATA)
    assert (row["name"], row["iteration"], row.get("dataRow")) == ("a", 1, name)
    title = f"a [1] {name or ''}".strip()
    assert f"Shop/{title}  200" in shop.run(*DATA, "--reporter", "junit=r.xml").out
    assert f'name="{title}"' in (shop.cli.project / "r.xml").read_text()


def test_a_column_matches_in_another_case_unless_two_do(shop):
    shop.request("a", url="/a?x=${email}&y=${#Data#EMAIL}")
    shop.cli.write({"rows.csv": "Email\nada"})
    assert shop.run(*DATA).code == 0
    assert shop.seen[0]["query"] == {"x": "ada", "y": "ada"}
    assert "both a property and a column" in shop.run(*DATA, "--var", "email=bo").err
    shop.cli.write({"rows.csv": "Email,EMAIL\nada,bo"})
    assert shop.rows(*DATA, code=3)[0]["error"]["code"] == "placeholder-unresolved"


def test_labels_show_values_but_no_credentials(shop, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_PIN", "4711")
    name = "${user}, ${password}, ${secret:pin}, ${nested}, ${unknown}"
    checks = [{"type": "status", "equals": "${code}"}, {"type": "sla", "maxMs": 9999, "name": name}]
    shop.request("a", assertions=checks)
    shop.cli.write({"rows.csv": "user,password,code\n${code},hunter2,200"})
    (row,) = shop.rows(*DATA, "--var", "nested=${secret:pin}")
    assert [each["label"] for each in row["assertions"]] == [
        "status is 200",
        "${code}, <redacted>, <redacted>, <redacted>, ${unknown}",
    ]


@pytest.mark.parametrize("selection", [(), ("--sequence", "Flow")])
def test_each_row_keeps_its_own_golden_wherever_it_moves(shop, selection):
    prices, clock = {"tea": 1, "jam": 2, "a/b": 3}, itertools.count()
    shop.script("/a", lambda asked: reply({"price": prices[asked.args["q"]], "at": next(clock)}))
    shop.request("a", url="/a?q=${sku}")
    item = "a"
    if selection:
        shop.sequence("a")
        item = "sequences/Flow.goldens/a.golden.yaml"
    shop.cli.write({"rows.csv": "sku\ntea\njam"})
    arguments = (*selection, *DATA)
    folder = "sequences/Flow.goldens" if selection else "apis/Shop/requests"
    assert [row["baseline"]["file"] for row in shop.rows(*arguments, "--update-baseline")] == [
        f"{folder}/a.goldens/{sku}.golden.yaml" for sku in ("tea", "jam")
    ]
    assert shop.cli("snapshot", "ignore", item, "/at").code == 0

    shop.cli.write({"rows.csv": "sku\na/b\njam\ntea"})
    prices["tea"] = 9
    statuses = [row["baseline"]["status"] for row in shop.rows(*arguments, "--baseline", code=1)]
    assert statuses == ["missing", "matched", "differs"]
    assert "--data rows.csv --update-baseline" in shop.run(*arguments, "--baseline").out
    assert shop.run(*arguments, "--update-baseline").code == 0
    ran = shop.run(*arguments, "--baseline", "--require-baseline")
    assert (ran.code, ran.err) == (0, "")


def test_rows_without_a_golden_of_their_own_share_the_requests(shop):
    shop.script("/a", reply({"ok": True}))
    shop.request("a")
    shop.cli.write({"rows.csv": "sku\ntea\njam"})
    shop.run("--update-baseline")
    assert {row["baseline"]["status"] for row in shop.rows(*DATA, "--baseline")} == {"matched"}
    assert shop.run(*DATA, "--iterations", "3", "--update-baseline").code == 2


def test_pytest_selects_a_row_by_its_name(shop):
    shop.request("a", url="/a?n=${n}")
    shop.cli.write({"rows.csv": "case,n\nplenty,9\nsoldout,0"})
    options = ["--wirebench", ".", "--wirebench-data", "rows.csv", "-k", "soldout"]
    subprocess.run([sys.executable, "-m", "pytest", *options], capture_output=True, check=True)
    assert [each["query"] for each in shop.seen] == [{"n": "0"}]
