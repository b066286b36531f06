"""A response that is a failure passes only if an assertion expects that failure."""

import json
from importlib.resources import files

import pytest
from werkzeug import Response

from tests.support.suites import OK, reply

SLA = {"type": "sla", "maxMs": 600_000}
NO_FAULT = {"type": "soap-fault"}
ENVELOPE = '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>{}</e:Body></e:Envelope>'
FAULT = ENVELOPE.format(
    "<e:Fault><faultcode>e:Server</faultcode><faultstring>{}</faultstring></e:Fault>"
)
ERRORS = {"data": {"book": {"id": 1}}, "errors": [{"message": "No author"}]}


def status(code):
    return {"type": "status", "equals": code}


def match(expression, **keys):
    return {"type": "match", "expression": expression, **keys}


@pytest.mark.parametrize(
    ("code", "assertions", "outcome"),
    [
        (401, [], "failed"),
        (404, [SLA], "failed"),
        (500, [{"type": "header", "header": "Content-Type", "exists": True}], "failed"),
        (403, [match("$.books", exists=False)], "failed"),
        (401, [match("$[*]", exists=True)], "failed"),
        (404, [status([200, 404])], "passed"),
        (400, [match("$.detail", equals="no")], "passed"),
        (304, [], "passed"),
    ],
)
def test_an_error_status(shop, code, assertions, outcome):
    shop.script("/a", reply({"detail": "no"}, code))
    shop.request("a", assertions=assertions)
    assert shop.outcomes(code=int(outcome == "failed")) == [("a", outcome)]


def test_a_redirect_that_was_not_followed_fails_unless_the_request_follows_none(shop, serve):
    shop.script("/a", reply({}, 302, [("Location", f"{serve.closed()}/login")]))
    shop.request("a", assertions=[])
    assert shop.run().code == 1
    shop.request("a", assertions=[], settings={"followRedirects": False})
    assert shop.run().code == 0


@pytest.mark.parametrize(
    ("response", "assertions", "outcome"),
    [
        (Response("<html>Bad gateway</html>", 502), [NO_FAULT], "failed"),
        (Response("", 503), [NO_FAULT], "failed"),
        (Response("", 200), [NO_FAULT], "failed"),
        (Response(FAULT.format("no"), 500), [match("//e:Body/*", exists=True)], "failed"),
        (Response("<html>Log in</html>", 200), [NO_FAULT, *OK], "failed"),
        (Response("<html>Log in</html>", 200), [], "failed"),
        (Response(FAULT.format("a&#x1E;b"), 500), [NO_FAULT], "errored"),
        (Response(FAULT.format("no"), 200), OK, "failed"),
        (Response(FAULT.format("no"), 500), [match("count(//*:Item)", equals=0)], "failed"),
        (Response(FAULT.format("no"), 500), [match("not(//*:Error)", equals=True)], "failed"),
        (
            Response(FAULT.format("no"), 500),
            [match("contains(//faultstring, 'no')", equals=True)],
            "passed",
        ),
        (Response(FAULT.format("no"), 500), [{**NO_FAULT, "expect": "present"}], "passed"),
        (Response("<html>Who?</html>", 401), [NO_FAULT, status(401)], "passed"),
        (Response(ENVELOPE.format("<AddResponse/>")), [NO_FAULT], "passed"),
    ],
)
def test_a_soap_reply(cli, serve, tmp_path, response, assertions, outcome):
    wsdl = files("wirebench_demo").joinpath("calculator.wsdl").read_text()
    (tmp_path / "a.wsdl").write_text(wsdl.replace("{address}", serve.function(lambda _: response)))
    cli.json("import", tmp_path / "a.wsdl")
    with (cli.project / "interfaces/Calculator/operations/Add/Request 1.request.yaml").open(
        "a"
    ) as file:
        file.write(f"assertions: {json.dumps(assertions)}\n")
    (row,) = cli("run", ".", "Calculator/Add/Request 1", "--json").json["requests"]
    assert row["outcome"] == outcome


@pytest.mark.parametrize("kind", ["graphql", "raw"])
@pytest.mark.parametrize(
    ("body", "assertions", "outcome"),
    [
        (ERRORS, [], "failed"),
        (ERRORS, [*OK, match("$.data.book.id", equals=1)], "failed"),
        (ERRORS, [*OK, match("$.errors[0].message", matches="author")], "passed"),
        ({"data": {"errors": 3}, "errors": []}, OK, "passed"),
    ],
)
def test_a_graphql_reply(shop, kind, body, assertions, outcome):
    shop.script("/a", reply(body))
    query = "query Book { book { id } }"
    shop.cli.write(
        {"apis/Shop/requests/a.txt": query if kind == "graphql" else json.dumps({"query": query})}
    )
    shop.request("a", method="POST", body={"kind": kind, "file": "a.txt"}, assertions=assertions)
    assert shop.outcomes(code=int(outcome == "failed")) == [("a", outcome)]


def test_errors_in_any_other_reply_are_data(shop):
    shop.script("/a", reply(ERRORS))
    shop.request("a", '{"query": "tea"}')
    assert shop.run().code == 0


@pytest.mark.parametrize(
    "text", ['{"stock": ${n}}', '{"a": [1, ${n} ]}', '{"a": ${n}${n}, "b": 1}']
)
def test_an_empty_value_outside_quotes_stops_the_send(shop, text):
    shop.request("a", text)
    (row,) = shop.rows("--var", "n=", code=3)
    assert (row["error"]["code"], shop.seen) == ("placeholder-empty", [])


def test_an_empty_value_in_quotes_or_beside_a_number_is_sent(shop):
    shop.request("a", '{"name": "${n}", "stock": ${n}5}')
    assert (shop.run("--var", "n=").code, shop.seen[0]["body"]) == (0, '{"name": "", "stock": 5}')


def test_warnings_reach_every_report(shop, project):
    shop.request("a", colour="blue")
    kinds = ("json", "junit", "html")
    assert shop.run(*(f"--reporter={kind}=../{kind}" for kind in kinds)).code == 0
    for kind in kinds:
        assert "colour: This key is unknown" in (project.parent / kind).read_text()


@pytest.mark.parametrize("found", ["", None])
def test_an_id_that_is_empty_never_makes_a_url_of_the_whole_list(shop, found):
    shop.script("/a", reply({"id": found}))
    shop.request("a")
    shop.request("drop", method="DELETE", url="/books/${#Sequence#id}?force=1")
    take = {"name": "id", "from": "body", "expression": "$.id"}
    shop.sequence({"request": "a", "transfers": [take]}, "drop")
    error = shop.rows("--sequence", "Flow", code=3)[1]["error"]
    assert (error["code"], shop.paths) == ("placeholder-empty", ["/a"])


def test_an_empty_value_elsewhere_in_a_url_is_sent(shop):
    shop.request("a", url="/books${n}/${n}x?next=/${n}")
    assert (shop.run("--var", "n=").code, shop.paths) == (0, ["/books/x"])


@pytest.mark.parametrize(
    ("tag", "code"), [("destrutive", 2), ("Destructive", 2), ("destructive,slow", 2), ("slow", 0)]
)
def test_a_mistyped_tag_stops_the_run(shop, tag, code):
    shop.request("a", tags=["destructive"])
    ran = shop.run("--skip-tag", tag)
    assert (ran.code, len(shop.seen), tag in ran.err) == (code, int(code == 0), True)


def test_a_run_that_cannot_start_leaves_no_earlier_report(shop, project):
    shop.request("a")
    assert (shop.run("--reporter=junit=r.xml").code, (project / "r.xml").exists()) == (0, True)
    shop.request("b", expect=OK)
    assert (shop.run("--reporter=junit=r.xml").code, (project / "r.xml").exists()) == (2, False)
    assert shop.run("--reporter=json=wirebench.yaml").error_code == "invalid-input"


@pytest.mark.parametrize(
    "text", ["baseUrl: http://127.0.0.1:1", "urls: {Shop: 'http://127.0.0.1:1'}"]
)
def test_an_address_under_another_key_of_an_environment_is_refused(shop, text):
    shop.request("a")
    shop.cli.write({"environments/local.yaml": text})
    ran = shop.run("-e", "local")
    assert (ran.code, shop.seen, "'endpoints'" in ran.err) == (2, [], True)


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (reply({"accessToken": "Zq81xLp0Vb27nMc4Ty"}), reply({"accessToken": False})),
        (Response("password=Zq81xLp0 state=ok"), Response("password=x state=FAILED state=ok")),
        (
            Response("<body><h1>A</h1><p>B</p></body>", mimetype="text/html"),
            Response("<body><p>B</p><h1>A</h1></body>", mimetype="text/html"),
        ),
    ],
)
def test_a_golden_notices(shop, first, later):
    shop.request("a")
    shop.script("/a", first, first, later)
    codes = [shop.run(flag).code for flag in ("--update-baseline", "--baseline", "--baseline")]
    assert codes == [0, 0, 1]


def test_a_request_that_someone_tried_to_switch_off_is_not_sent(shop):
    shop.request("a", method="POST", enabled=False)
    ran = shop.run()
    assert (ran.code, shop.seen, "--skip-tag" in ran.err) == (2, [], True)


def test_a_golden_that_a_rename_left_behind_is_named(shop):
    shop.request("a")
    shop.cli.write({"apis/Shop/requests/old.golden.yaml": "body: x"})
    ran = shop.run("--baseline", "-q")
    assert ("old.golden.yaml is no request's" in ran.err, "1 had no golden" in ran.out) == (
        True,
        True,
    )


@pytest.mark.parametrize("value", ["1,5", "007", "abc"])
def test_text_outside_quotes_that_is_no_json_value_stops_the_send(shop, value):
    shop.request("a", '{"sizes": [${n}]}')
    (row,) = shop.rows("--var", f"n={value}", code=3)
    assert (row["error"]["code"], shop.seen) == ("placeholder-not-json", [])


@pytest.mark.parametrize(
    ("code", "location", "outcome"),
    [(301, "/a/", "failed"), (301, "/b", "failed"), (302, "/a/", "failed"), (302, "/b", "passed")],
)
def test_a_post_that_was_only_sent_elsewhere_fails(shop, code, location, outcome):
    shop.script("/a", reply({}, code, [("Location", location)]))
    shop.request("a", "{}", assertions=[status("2xx")])
    assert shop.outcomes(code=int(outcome == "failed")) == [("a", outcome)]


@pytest.mark.parametrize("name", ["", "Content-Type:"])
def test_a_header_that_cannot_exist_is_no_proof_of_absence(shop, name):
    shop.request("a", assertions=[{"type": "header", "header": name, "exists": False}])
    assert shop.outcomes(code=3) == [("a", "errored")]


@pytest.mark.parametrize("url", ["/drop", "/${#Sequence#id}"])
def test_a_skipped_tag_holds_back_a_sequence_that_sends_the_request(shop, url):
    shop.script("/a", reply({"id": 7}))
    shop.request("a")
    shop.request("drop", method="DELETE", url=url, tags=["risky"])
    take = {"name": "id", "from": "body", "expression": "$.id"}
    shop.sequence({"request": "a", "transfers": [take]}, "drop")
    ran = shop.run("--sequence", "*", "--skip-tag", "risky")
    assert (shop.paths, ran.code) == ([], 2)
