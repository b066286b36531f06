import pytest

from tests.support.projects import request, typed_project

GET = "method: GET\nurl: /anything\n"


def test_a_request_can_be_two_lines(cli, httpbin):
    typed_project(cli, httpbin, request("Ping", GET))
    sent = cli.json("send", "Ping")
    assert (sent["item"], sent["status"], sent["outcome"]) == ("Api/Ping", 200, "passed")


def test_an_unquoted_value_keeps_its_text(cli, httpbin):
    rows = "query: [{name: v, value: 1.10}, {name: no, value: 01234}, {name: 7, value: True}]\n"
    typed_project(cli, httpbin, request("Ping", GET + rows))
    assert cli.json("send", "Ping")["url"].endswith("?v=1.10&no=01234&7=True")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_read_alike_however_they_were_saved(cli, httpbin, encoding):
    text = (GET + "name: Café\nquery: [{name: q, value: é}]\n").replace("\n", "\r\n")
    typed_project(cli, httpbin, request("a b", text.encode(encoding)))
    assert cli.json("send", "Api/Café")["url"].endswith("?q=%C3%A9")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (GET + "headers:\n  - name: a\n    enabled: maybe\n", "line 5: headers[0].enabled"),
        (GET + "assertions:\n  - type: staus\n", "Did you mean 'status'?"),
        (GET + "headers: {a: b}\n", "line 3: headers: Expected a list"),
        (GET + "auth: {type: basic, password: hunter2}\n", "never goes in a project file"),
        (GET + "name: [unclosed\n", "line 4"),
        (GET + "assertions: []\nassertions: []\n", "line 4: the key 'assertions' is given twice"),
        (GET + "kind: grpc\n", "line 3: kind: Expected rest"),
        ("name: é".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_broken_file_is_named_with_its_cause(cli, httpbin, text, said):
    typed_project(cli, httpbin, request("Ping", text))
    ran = cli("send", "Ping")
    assert (ran.code, ran.error_code) == (2, "project-file-invalid")
    assert "Ping.request.yaml" in ran.err
    assert said in ran.err
    assert "hunter2" not in ran.err


def test_a_key_may_override_a_merged_one(cli, httpbin):
    rows = "query: [&row {name: a, value: x}, {<<: *row, name: b}]\n"
    typed_project(cli, httpbin, request("Ping", GET + rows))
    assert cli.json("send", "Ping")["url"].endswith("?a=x&b=x")


def test_a_yml_file_is_not_passed_over_in_silence(cli, httpbin):
    typed_project(cli, httpbin, {"environments/local.yml": ""})
    assert "Rename it to local.yaml." in cli("env", "list").err


def test_an_endpoint_is_never_passed_over_in_silence(cli, httpbin):
    typed_project(cli, f"{httpbin}/anything/real", request("Ping", "url: /ping\n"))
    cli.write({"environments/test.yaml": f"endpoints:\n  api: {httpbin}/anything/test\n"})
    assert cli.json("send", "Ping", "-e", "test")["url"].endswith("/anything/test/ping")

    cli.write({"environments/test.yaml": "endpoints: {Apj: x, mail: y}"})
    (warning,) = cli("env", "list").err.splitlines()
    assert warning.endswith("for 'Apj', which is no interface or API. Did you mean 'Api'?")


def test_a_newer_format_is_refused(cli):
    cli.write({"wirebench.yaml": "formatVersion: 12\n"})
    assert cli("operations").error_code == "project-format-too-new"


def test_a_container_of_unknown_kind_does_not_fail_the_project(cli, httpbin):
    files = {
        "apis/Other/api.yaml": "kind: telepathy\nwavelength: 3\n",
        "apis/Other/requests/Think.request.yaml": "assertions: [{type: vibes}]\n",
    }
    typed_project(cli, httpbin, {**request("Ping", GET), **files})
    listed = cli.json("operations")
    assert [row["ref"] for row in listed["operations"]] == ["Api/Ping"]
    assert any("telepathy" in note for note in listed["notes"])
    assert cli("send", "Think").error_code == "unsupported-kind"


def test_siblings_sort_by_order_then_name_and_bare_folders_last(cli, httpbin):
    files = {
        **request("b", GET + "order: 1\n"),
        **request("a", GET + "order: 1\n"),
        **request("bare/x", GET),
        **request("first/y", GET),
        "apis/Api/requests/first/folder.yaml": "name: First\norder: 0\n",
    }
    typed_project(cli, httpbin, files)
    refs = [row["ref"] for row in cli.json("operations")["operations"]]
    assert refs == ["Api/First/y", "Api/a", "Api/b", "Api/bare/x"]


def test_items_are_found_by_path_selector_or_unique_name(cli, httpbin):
    typed_project(cli, httpbin, {**request("one/Get", GET), **request("two/Get", GET)})
    for item in ("Api/two/Get", "Api/two/", r".\apis\Api\requests\two\Get.request.yaml"):
        assert cli.json("send", item)["item"] == "Api/two/Get"
    assert cli("send", "Get").error_code == "item-ambiguous"
    assert "Did you mean 'Api/two/Get'" in cli("send", "Api/two/Got").err


def test_requests_of_one_path_are_told_apart_by_their_files(cli, httpbin):
    files = {name: f"name: Same\nurl: /anything/{name}\n" for name in ("one", "two")}
    typed_project(cli, httpbin, request("one", files["one"]) | request("two", files["two"]))
    first, second = (row["items"][0] for row in cli.json("operations")["operations"])
    sent = [cli.json("send", item) for item in (first, second)]
    assert [each["url"].rpartition("/")[2] for each in sent] == ["one", "two"]
    assert cli.json("snapshot", "save", first)["historyId"] == sent[0]["historyId"]


def test_a_missing_script_is_refused_rather_than_skipped(cli, httpbin):
    typed_project(cli, httpbin, request("Ping", GET + "scripts: {pre: Ping.pre.js}\n"))
    assert cli("send", "Ping").error_code == "script-file-missing"


@pytest.mark.parametrize("name", ["../../../../private.txt", "link.txt"])
def test_a_body_cannot_come_from_outside_the_project(cli, httpbin, tmp_path, name):
    (tmp_path / "private.txt").write_text("private")
    body = f"body: {{kind: raw, language: text, file: {name}}}\n"
    typed_project(cli, httpbin, request("Leak", "method: POST\nurl: /anything\n" + body))
    (cli.project / "apis/Api/requests/link.txt").symlink_to(tmp_path / "private.txt")
    ran = cli("send", "Leak")
    assert ran.code == 2
    assert cli.json("history", "list")["total"] == 0


def test_the_project_is_found_from_a_folder_below_it(cli, httpbin, monkeypatch):
    typed_project(cli, httpbin, request("Ping", GET))
    monkeypatch.chdir(cli.project / "apis/Api")
    assert cli.json("send", "Ping")["status"] == 200


def test_env_set_keeps_comments(cli, httpbin):
    typed_project(cli, "x", {"environments/dev.yaml": "# ours\nproperties:\n  a: 1.10 # pinned\n"})
    cli.json("env", "set", "dev", "b=x=y", "--endpoint", f"Api={httpbin}")
    assert (
        "# ours\nproperties:\n  a: 1.10 # pinned"
        in (cli.project / "environments/dev.yaml").read_text()
    )
    (environment,) = cli.json("env", "list")["environments"]
    assert environment["properties"] == {"a": "1.10", "b": "x=y"}
    assert environment["endpoints"] == {"Api": httpbin}
