"""What a run may not send unasked: a sample that writes, and anything to the contract's host."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.support.shop import Shop

CREATE = "Shop/orders/Create an order"
FILE = "apis/Shop/requests/orders/Create an order"


@pytest.fixture(params=["with a digest", "from before the digest"])
def shop(cli, serve, request):
    shop = Shop(cli, serve)
    shop.release.set()
    if request.param != "with a digest":
        for file in cli.project.rglob("*.request.yaml"):
            file.write_text(re.sub(r"sampleDigest: .*\n", "", file.read_text()))
    return shop


def writes(shop):
    return [(seen.method, seen.path) for seen in shop.received if seen.method != "GET"]


def test_a_fresh_import_sends_only_what_is_safe(cli, shop):
    rows = cli.json("run", ".")["requests"]
    skipped = [row for row in rows if row["outcome"] == "skipped"]
    assert (writes(shop), len(shop.received), len(skipped)) == ([], 3, 3)
    assert "still as import wrote it" in skipped[0]["reason"]


@pytest.mark.parametrize("selector", [CREATE, FILE, f"./{FILE}.request.yaml", "Create an order"])
def test_a_selector_that_names_a_sample_sends_it(cli, shop, selector):
    assert (cli("run", ".", selector).code, writes(shop)) == (0, [("POST", "/orders")])


def test_a_folder_does_not_name_it_and_a_run_of_nothing_is_no_pass(cli, shop, project):
    (project / "apis/Shop/requests/users/whoAmI.request.yaml").unlink()
    report = cli.json("run", ".", "Shop/users", code=2)
    assert (report["error"]["code"], shop.received) == ("empty-selection", [])


@pytest.mark.parametrize(
    ("ending", "old", "new", "is_sent"),
    [
        (".body.json", "string", "tea", True),
        (
            ".request.yaml",
            "method: POST",
            "method: POST\nassertions: [{type: status, equals: 200}]",
            True,
        ),
        (".request.yaml", "url: /orders", "url: /orders?fast=1", True),
        (".request.yaml", "name: Create an order", "name: Create  # Try this later.", False),
        (".request.yaml", "method: POST", "method: POST\ntags: [later]\nrepeatable: false", False),
        (".body.json", "\n", "\r\n  ", False),
    ],
)
def test_an_edit_of_what_it_sends_or_checks_makes_it_a_test(cli, shop, ending, old, new, is_sent):
    file = cli.project / (FILE + ending)
    assert old in file.read_text()
    file.write_bytes(file.read_text().replace(old, new).encode())
    assert (cli("run", ".").code, bool(writes(shop))) == (0, is_sent)


def test_a_sample_stays_one_when_its_contract_changes(cli, shop):
    text = shop.contract.read_text().replace("required: [item]", "required: [item, id]")
    shop.contract.write_text(text.replace("{id}", "{no}").replace("name: id,", "name: 'no',"))
    cli.json("import", shop.contract, "--name", "Shop", "--update")
    assert (cli("run", ".").code, writes(shop)) == (0, [])


@pytest.mark.parametrize("edit_first", [True, False])
def test_an_edit_stays_a_test_across_an_update(cli, shop, project, edit_first):
    body = project / f"{FILE}.body.json"
    steps = [
        lambda: body.write_text(body.read_text().replace("string", "tea")),
        lambda: cli.json("import", shop.contract, "--name", "Shop", "--update"),
    ]
    shop.contract.write_text(shop.contract.read_text() + "\nx-note: changed\n")
    for step in steps if edit_first else reversed(steps):
        step()
    assert (cli("run", ".").code, writes(shop)) == (0, [("POST", "/orders")])


def test_a_sample_stays_one_when_its_contract_is_lost(cli, shop, project):
    shutil.rmtree(project / "apis/Shop/definition")
    assert (cli("run", ".").code, writes(shop)) == (0, [])


def test_pytest_skips_a_sample_unless_it_is_named(shop, project):
    def run_pytest(*arguments):
        command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "wirebench"]
        done = subprocess.run(
            [*command, "-rs", "--wirebench", ".", *arguments], capture_output=True
        )
        return f"{done.stdout.decode()}exit {done.returncode}"

    output = run_pytest()
    assert ("3 passed, 3 skipped" in output, "as import wrote it" in output) == (True, True)
    assert writes(shop) == []
    for name in ("orders/Get an order", "users/whoAmI", "other/hang"):
        (project / f"apis/Shop/requests/{name}.request.yaml").unlink()
    assert (output[-6:], run_pytest()[-6:]) == ("exit 0", "exit 5")
    assert "1 passed" in run_pytest(f"wirebench.yaml::{CREATE}")


class TestAnEnvironmentThatForgetsAContainer:
    @pytest.fixture
    def shop(self, cli, serve):
        other = Shop(cli, serve, "Other")
        cli.json("env", "set", "local", "--endpoint", f"Other={other.url}")
        return Shop(cli, serve)

    @pytest.mark.parametrize(
        "command",
        [("send", "Shop/users/whoAmI"), ("call", "shop_who_am_i"), ("run", ".", "Shop/users")],
    )
    def test_nothing_goes_to_the_contracts_host(self, cli, shop, command):
        ran = cli(*command, "-e", "local")
        assert (ran.code != 0, shop.received) == (True, [])
        assert "env set 'local' --endpoint 'Shop=URL'" in ran.out + ran.err

    def test_an_address_that_the_user_chose_is_used(self, cli, shop):
        file = cli.project / "apis/Shop/api.yaml"
        file.write_text(file.read_text().replace(f"baseUrl: {shop.url}", "baseUrl: ${shop}"))
        cli.json("env", "set", "local", f"shop={shop.url}")
        assert cli.json("call", "shop_who_am_i", "-e", "local")["status"] == 200

    def test_an_environment_with_no_endpoints_uses_the_contracts(self, cli, shop):
        cli.json("env", "set", "plain", "a=b")
        assert cli.json("call", "shop_who_am_i", "-e", "plain")["status"] == 200


@pytest.mark.parametrize("words", [("run", "whoAmI"), ("run", ".", "whoAmI"), ("secrets", "list")])
def test_the_project_can_be_named_with_its_option(cli, shop, monkeypatch, words):
    monkeypatch.chdir("..")
    assert cli(*words, "--project", "project").code == 0
    assert len(shop.received) == (words[0] == "run")


def test_mock_takes_the_option_too(cli, shop, monkeypatch):
    monkeypatch.chdir("..")
    assert "'Shop'" in cli("mock", "Shpo", "--project", "project").err
