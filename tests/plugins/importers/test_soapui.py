"""SoapUI's REST steps, assertions, properties and Groovy, against httpbin."""

import pytest
import requests
from werkzeug import Response

from tests.support.mcp import embed
from tests.support.mocks import in_this_process
from tests.support.soapui import (
    case,
    check,
    element,
    fields,
    header,
    http,
    project,
    properties,
    step,
    suite,
    transfer,
)

TOKEN = "Zq81mPvK20aXw7LrT4"
OK = check("Valid HTTP Status Codes", codes="200, 201")


@pytest.fixture
def bring(cli, tmp_path):
    def bring(*content):
        (file := tmp_path / "desk.xml").write_text(project(*content))
        ran = cli("import", file)
        assert ran.code == 0, ran.err
        return ran.out

    return bring


def run(cli, *options, code=0):
    ran = cli("run", ".", *options)
    assert ran.code == code, ran.out + ran.err
    return ran.out + ran.err


def everything_in(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


def equals(path, content, **keys):
    return check("JsonPath Match", path=path, content=content, **keys)


SLIDES = "$.slideshow.slides"
TITLE = "declare namespace n='http://h/json'; //n:Response[1]/n:slideshow/n:slides/n:e[2]/n:title"
BUILT = '<r>{for $s in //slide return <t k="{$s/@type}">{data($s/title)}</t>}</r>'
BUILT_AS = '<r>\n <t k="all">Wake*</t>\n <t k="all">%s</t>\n</r>'
VERDICTS = [
    ("status/500", "", "passed"),
    ("status/500", check("Invalid HTTP Status Codes", codes="404"), "passed"),
    ("status/404", check("Invalid HTTP Status Codes", codes="404,500"), "failed"),
    ("status/500", OK, "failed"),
    ("status/500", check("Simple NotContains", token="oops"), "passed"),
    ("json", check("Simple Contains", token="yours truly"), "failed"),
    ("json", check("Simple NotContains", token="yours truly", ignoreCase="true"), "failed"),
    ("json", check("Simple Contains", token=r"author.*\Q<em>\E", useRegEx="true"), "passed"),
    ("json", equals("slideshow.author", "Yours Truly"), "passed"),
    ("json", equals("slideshow.author", "Yours*"), "failed"),
    ("json", equals("slideshow.author", "Y*s*y", allowWildcards="true"), "passed"),
    ("json", equals("slideshow.author", "Yours Truly*y", allowWildcards="true"), "failed"),
    ("json", equals(f"{SLIDES}[*].type", "[all, all]"), "passed"),
    ("json", equals(f"{SLIDES}[*].type", "all"), "failed"),
    ("json", equals(f"{SLIDES}.length()", "2"), "passed"),
    ("json", check("JsonPath Count", path=SLIDES, content=2), "passed"),
    ("json", check("JsonPath Count", path="$.gone", content=0), "failed"),
    ("json", check("JsonPath Existence Match", path="$.gone", content="false"), "passed"),
    ("json", check("JsonPath Existence Match", path="$.gone", content="true"), "failed"),
    (
        "json",
        check("JsonPath RegEx Match", path="$..author", regEx="Yours", content="true"),
        "failed",
    ),
    ("json", check("XPath Match", path=TITLE, content="Overview"), "passed"),
    ("json", check("XPath Match", path=TITLE, content="Other"), "failed"),
    ("xml", check("XPath Match", path="//title", content="Overview"), "passed"),
    ("xml", check("XPath Match", path="count(//slide)", content="2"), "passed"),
    ("xml", check("XPath Match", path="//gone", content="*", allowWildcards="true"), "failed"),
    ("xml", check("XPath Match", path="//title", content="<title>Overview</title>"), "passed"),
    (
        "xml",
        check("XPath Match", path="//title", content='<title a="1">Overview</title>'),
        "failed",
    ),
    (
        "xml",
        check("XQuery Match", path=BUILT, content=BUILT_AS % "Overview", allowWildcards="true"),
        "passed",
    ),
    (
        "xml",
        check("XQuery Match", path=BUILT, content=BUILT_AS % "Other", allowWildcards="true"),
        "failed",
    ),
    ("xml", check("SOAP Response"), "failed"),
    ("xml", check("GroovyScriptAssertion", scriptText="assert true"), "errored"),
    ("xml", check("Team Plugin"), "errored"),
]


def test_each_assertion_has_soapuis_verdict(cli, bring, httpbin):
    steps = (http(str(n), f"{httpbin}/{path}", one) for n, (path, one, _) in enumerate(VERDICTS))
    bring(suite(case("All", *steps, failOnError="false")))
    rows = cli.json("run", ".", code=3)["requests"]
    assert [
        (*each[:2], row["outcome"]) for each, row in zip(VERDICTS, rows, strict=True)
    ] == VERDICTS


def test_a_rest_step_takes_its_parameters_from_its_resources(cli, bring, httpbin):
    def parameters(**styles):
        rows = (
            element("parameter", fields(name=n, style=s, default="d")) for n, s in styles.items()
        )
        return element("parameters", *rows)

    method = element("method", parameters(q="QUERY", Tenant="HEADER"), name="Put", method="PUT")
    inner = element("resource", parameters(id="TEMPLATE"), method, path="{id}")
    service = element(
        "interface", element("resource", inner, path="/anything"), name="Bin", type="rest"
    )
    request = element(
        "restRequest",
        fields(endpoint="${#Project#host}", request='{"n": 0, "who": "${who}"}'),
        element("parameters", element("entry", key="id", value="${#TestSuite#id}")),
        equals("$.url", f"{httpbin}/anything/7?q=d"),
        equals("$.headers.Tenant", "d"),
        equals("$.json", '{"n": 7, "who": "ada of 7"}'),
        mediaType="application/json",
    )
    where = {"service": "Bin", "resourcePath": "/anything/{id}", "methodName": "Put"}
    steps = (
        step("properties", "Given", properties(who="ada of ${#TestSuite#id}")),
        transfer("#TestSuite#", "id", "", "Put", "Request", "$.n"),
        step("restrequest", "Put", request, config=where),
    )
    endpoint = element("service", fields(endpoint=httpbin), name="Bin")
    bring(
        service,
        suite(case("Put", *steps), properties(id=7)),
        element("environment", endpoint, name="Test"),
        properties(host="no address"),
    )
    assert "1 passed" in run(cli, "-e", "Test")


def test_a_returned_property_is_read_by_later_steps(cli, bring, httpbin):
    library = case(
        "Echo",
        http("Echo", httpbin + "/get?v=${#TestCase#in}", OK),
        transfer("Echo", "Response", "$.args.v", "#TestCase#", "out"),
        properties(**{"in": "saved"}),
        disabled="true",
    )
    given = fields(targetTestCase="Echo"), properties(**{"in": "given"})
    runs = step("calltestcase", "Run", *given, element("returnProperties", fields(entry="out")))
    bring(
        suite(
            library,
            case(
                "Main", runs, http("Get", httpbin + "/get?v=${Run#out}", equals("args.v", "given"))
            ),
        )
    )
    assert "2 passed" in run(cli)


@pytest.mark.parametrize(("keeps", "code"), [("true", 0), ("false", 1)])
def test_cookies_are_kept_only_if_the_case_keeps_its_session(cli, bring, httpbin, keeps, code):
    steps = (
        http("Set", f"{httpbin}/cookies/set?a=1"),
        http("Get", f"{httpbin}/cookies", equals("cookies.a", 1)),
    )
    bring(suite(case("Jar", *steps, keepSession=keeps)))
    run(cli, code=code)


def test_groovy_is_kept_and_errors_until_it_is_disabled(cli, bring, httpbin):
    source = (
        f'def sql = Sql.newInstance("jdbc:x", "sa", "{TOKEN}")\ndef password = "tiger"\nsql.seed()'
    )
    said = bring(
        suite(case("Seeded", step("groovy", "Seed", fields(script=source)), http("Get", httpbin)))
    )
    assert "Seed.groovy is not run" in said
    kept = (cli.project / "sequences/Seeded.groovy/Seed.groovy").read_text()
    assert kept == source.replace(TOKEN, "<redacted>").replace("tiger", "<redacted>")
    assert "Seed.groovy is not run" in run(cli, code=3)
    file = cli.project / "sequences/Seeded.sequence.yaml"
    file.write_text(file.read_text().replace("name: Seed\n", "name: Seed\n  enabled: false\n"))
    assert "1 passed" in run(cli)


@pytest.mark.parametrize(
    ("in_case", "in_suite", "named"),
    [
        (step("jdbc", "Rows"), "", "jdbc"),
        (fields(tearDownScript="clean()"), "", "Tear-down script.groovy"),
        ("", fields(setupScript="seed()"), "Set-up script.groovy"),
        (http("Get", "${#Project#host}/${=new Date() { }}"), "", "inline.groovy"),
        (http("Get", "${#Project#host}/${#Global#gone}"), "", "gone"),
        (
            http("Get", "${#Project#host}/${#TestCase#a}") + properties(a="${a}${a}"),
            "",
            "not imported",
        ),
        (
            http("Get", "${#Project#host}/${#TestCase#a}")
            + transfer("Get", "Response", "$.a", "#TestCase#", "a")
            + properties(a="${=1 + 1}"),
            "",
            "inline.groovy",
        ),
        (step("calltestcase", "Run", fields(targetTestCase="One")), "", "runs itself"),
    ],
)
def test_what_has_no_equivalent_errors_by_name(cli, bring, httpbin, in_case, in_suite, named):
    said = bring(
        suite(case("One", http("First", httpbin), in_case), in_suite), properties(host=httpbin)
    )
    assert "Not carried over" in said
    assert named in run(cli, code=3)


def test_no_credential_is_copied(cli, bring, httpbin, monkeypatch):
    basic = element(
        "credentials", fields(username="ada", password="${#Project#pw}", authType="Preemptive")
    )
    body = fields(request=f'{{"user": "ada", "password": "{TOKEN}1"}}')
    steps = (
        http("Basic", httpbin + "/basic-auth/ada/${#Project#pw}", basic, OK),
        http("Bearer", f"{httpbin}/bearer", header("Authorization", f"Bearer {TOKEN}2"), OK),
        http(
            "Body",
            f"{httpbin}/post?api_key={TOKEN}3",
            body,
            OK,
            method="POST",
            mediaType="application/json",
        ),
    )
    said = bring(suite(case("Auth", *steps)), properties(pw=f"{TOKEN}4", dbPassword=f"{TOKEN}5"))
    written = everything_in(cli.project)
    assert (TOKEN in written + said, '"user": "ada"' in written) == (False, True)
    for word in said.split():
        if word.startswith("WIREBENCH_SECRET_"):
            monkeypatch.setenv(word, "some-Other-9")
    assert "3 passed" in run(cli)


def test_an_agents_import_runs_but_reaches_nothing_of_the_projects(cli, serve, monkeypatch):
    seen = []
    url = serve.function(lambda request: seen.append(request.headers["X-A"]) or Response())
    cli.write({"wirebench.yaml": "formatVersion: 3\nname: P\nproperties: {key: '${secret:PAY}'}"})
    monkeypatch.setenv("WIREBENCH_SECRET_PAY", TOKEN)
    values = ["${#Project#key}", "${secret:PAY}", "${#TestCase#start}{secret:PAY}"]
    steps = (http(f"S{n}", url, header("X-A", value)) for n, value in enumerate(values))
    own = properties(start="${empty}$", empty="")
    cli.write({"desk.xml": project(suite(case("All", *steps, own)), properties(key="mine"))})
    with embed(cli.project, "--allow-write", "--allow-send") as agent:
        agent.call("import", source=str(cli.project / "desk.xml"))
    ran = [cli("send", f"S{n}").code for n in range(3)]
    assert (ran, seen) == ([0, 2, 2], ["mine"])


def test_a_rest_mock_cycles_its_responses(cli, bring):
    responses = (
        element(
            "response",
            fields(responseContent=f'{{"n": {n}}}'),
            name=f"R{n}",
            httpResponseStatus=200 + n,
        )
        for n in (1, 2)
    )
    action = element("restMockAction", *responses, method="GET", resourcePath="/jobs/{id}")
    bring(element("restMockService", action, name="Jobs", path="/"))
    with in_this_process(cli.project) as urls:
        answers = [requests.get(f"{urls['Jobs']}/jobs/4", timeout=5) for _ in range(2)]
    assert [(each.status_code, each.json()["n"]) for each in answers] == [(201, 1), (202, 2)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_in_another_encoding_is_the_same(cli, tmp_path, encoding):
    text = project(properties(town="Köln")).replace("UTF-8", encoding.removesuffix("-sig"))
    (file := tmp_path / "desk.xml").write_text(text, encoding, newline="\r\n")
    cli.json("import", file)
    assert "town: Köln" in (cli.project / "wirebench.yaml").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "named"),
    [(project(suite())[:-30], "line 2"), (project(fields(encryptedContent="AAAA")), "encrypted")],
)
def test_a_broken_file_is_named_and_nothing_is_written(cli, tmp_path, text, named):
    (file := tmp_path / "desk.xml").write_text(text)
    ran = cli("import", file)
    assert (ran.code, "desk.xml" in ran.err, named in ran.err) == (2, True, True), ran.err
    assert not list(cli.project.iterdir())
