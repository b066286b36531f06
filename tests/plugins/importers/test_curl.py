"""A curl command that is imported sends what curl would."""

import subprocess

import pytest

from tests.support.imports import Recorder, project_text
from tests.support.mcp import embed

FORM = "application/x-www-form-urlencoded"
BASH = [
    ("curl URL/a?x=1\\&y=a+b", "GET /a?x=1&y=a+b", None, ""),
    ("curl -sSXPUT URL/a -d x=1 -d 'y=é'", "PUT /a", FORM, "x=1&y=é"),
    ("curl URL -G -d a=1 --data-urlencode 'b=c&d'", "GET /?a=1&b=c%26d", None, ""),
    ("curl URL --data-urlencode 'q=a b&c'", "POST /", FORM, "q=a+b%26c"),
    ("""curl URL --json '{"a":' --json '"${b}"}'""", "POST /", "application/json", '{"a":"${b}"}'),
    (r"curl URL --data-raw $'@a\r\n\'\xc3\xa9'", "POST /", FORM, "@a\r\n'é"),
    (r'''curl URL -d "a=\"b\"\$c\'"''', "POST /", FORM, 'a="b"$c\\\''),
    ('# list\nID=7\ncurl \\\n  "URL/a/${ID}" -X DELETE # gone', "DELETE /a/7", None, ""),
    ("curl URL --data-binary @- <<'END'\n$a\n b\nEND", "POST /", FORM, "$a\n b\n"),
    ("echo a=1 | curl URL -d @- 2>&1 | cat", "POST /", FORM, "a=1"),
    ("curl URL -H 'Content-Type: text/xml' --data-binary @b.xml", "POST /", "text/xml", "<a/>\n"),
    ("curl URL/up/ -T b.xml", "PUT /up/b.xml", None, "<a/>\n"),
    ("curl -I URL/{{a}} -g", "HEAD /%7B%7Ba%7D%7D", None, ""),
]
WINDOWS = [
    ('curl URL ^\n  -d "{\\"a\\": \\"b c\\"}" -d "^"', "POST /", FORM, '{"a": "b c"}&^'),
    (
        'curl ^"URL/?a=1^&b=^%^C3^%^A9^" ^\n -d ^"^{^\\^"a^\\^":1^}^\n\nx^"',
        "POST /?a=1&b=%C3%A9",
        FORM,
        '{"a":1}\nx',
    ),
    (
        'set NUM=7\ncurl "URL/%NUM%%C3%A9" ^\n -d "say ""hi"" $x"',
        "POST /7%C3%A9",
        FORM,
        'say "hi" $x',
    ),
    ("curl.exe URL `\n  -d 'it''s' -d \"`\"$`\"\"", "POST /", FORM, 'it\'s&"$"'),
]


@pytest.fixture
def server(serve):
    return Recorder(serve)


def imported(cli, server, command, name="request.txt"):
    source = cli.project.parent / name
    source.write_bytes(command.replace("URL", server.url).encode())
    (source.parent / "b.xml").write_bytes(b"<a/>\n")
    return cli.json("import", source)


def sent(cli, server):
    ran = cli("send", _path(cli))
    assert ran.code == 0, ran.err + ran.out
    return server.seen[-1]


def _path(cli):
    (file,) = cli.project.rglob("*.request.yaml")
    return file.relative_to(cli.project).as_posix()


def summary(seen):
    return f"{seen.method} {seen.target}", seen.headers.get("content-type"), seen.body.decode()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("command", "line", "content_type", "body"), BASH + WINDOWS)
def test_it_sends_the_same_request(cli, server, command, line, content_type, body, line_end):
    assert not imported(cli, server, command.replace("\n", line_end))["problems"]
    assert summary(sent(cli, server)) == (line, content_type, body)


@pytest.mark.system
@pytest.mark.parametrize(("command", "line", "content_type", "body"), BASH[:-1])
def test_curl_agrees(cli, server, command, line, content_type, body):
    (cli.project / "b.xml").write_bytes(b"<a/>\n")
    subprocess.run(["bash", "-c", command.replace("URL", server.url)], check=True)
    assert summary(server.seen[-1]) == (line, content_type, body)


def test_a_form_has_its_parts_and_files(cli, server):
    imported(cli, server, "curl URL -F a=1 -F 'f=@b.xml;type=text/x;filename=c.xml' -F 't=<b.xml'")
    body = sent(cli, server).body.decode()
    assert 'name="f"; filename="c.xml"\r\nContent-Type: text/x\r\n\r\n<a/>\n' in body
    assert 'name="t"\r\n\r\n<a/>\n' in body


def test_credentials_become_secrets(cli, server, monkeypatch):
    command = (
        "curl 'URL/a?api_key=k3y-0123456789&page=2' -u ann:pa55-word -b 'session=s3ss10n-abcdef' "
        """-H "X-Auth-Token: $MY_TOKEN" --json '{"password": "hunter-22", "city": "Oslo"}'"""
    )
    secrets = imported(cli, server, command)["secrets"]
    text = project_text(cli.project)
    assert not [v for v in ("k3y-0123", "pa55-word", "s3ss10n", "hunter-22") if v in text]
    assert "WIREBENCH_SECRET_MY_TOKEN" in [each["variable"] for each in secrets]
    for each in secrets:
        monkeypatch.setenv(each["variable"], "given")
    seen = sent(cli, server)
    assert seen.target == "/a?api_key=given&page=2"
    assert seen.body == b'{"password": "given", "city": "Oslo"}'
    assert (seen.headers["x-auth-token"], seen.headers["authorization"]) == (
        "given",
        "Basic YW5uOmdpdmVu",
    )


def test_stdin_may_hold_several_commands(cli, server):
    ran = cli("import", "-", "--json", stdin=f"curl {server.url}/a\n\ncurl {server.url}/b\n")
    assert ran.json["added"][0]["requests"] == 2
    assert cli("run", ".").code == 0
    assert [seen.target for seen in server.seen] == ["/a", "/b"]


def test_the_report_names_what_is_left_out(cli, server):
    report = imported(cli, server, 'curl URL URL/b --cert me.pem -H "X-At: $(touch made)"')
    said = " ".join(each["message"] for each in report["problems"])
    assert all(word in said for word in ("--cert", "/b'", "$(touch made)"))
    assert cli("send", _path(cli)).error_code == "placeholder-unresolved"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("curl http://localhost \\\n -d 'a", "input:2: The ' that opens here is never closed"),
        ("curl -X POST", "input:1: The command has no URL"),
        ("curl http://localhost -H", "The option -H has no value"),
        ("curl http://localhost -m soon", "--max-time is no number"),
    ],
)
def test_a_broken_command_is_named_and_nothing_is_written(cli, command, said):
    ran = cli("import", "-", stdin=command)
    assert (ran.code, said in ran.err, list(cli.project.iterdir())) == (2, True, [])


def test_an_agents_import_reaches_no_secret_of_another_use(cli, server, monkeypatch):
    cli.write({"wirebench.yaml": "formatVersion: 3\nname: P\nproperties: {key: '${secret:PAY}'}\n"})
    monkeypatch.setenv("WIREBENCH_SECRET_PAY", "pay-0123456789")
    with embed(cli.project, "--allow-write", "--allow-send") as agent:
        for at, variable in enumerate(("WIREBENCH_SECRET_PAY", "key", "PAY")):
            header = "Authorization" if variable == "PAY" else "X-A"
            agent.call("import", text=f'curl {server.url}/{at} -H "{header}: ${variable}"')
            assert agent.refusal("send", item=f"GET {at}")
    assert not server.seen
