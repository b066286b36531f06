import queue

import grpc
import pytest

from tests.plugins.grpc import grpc_depot
from tests.support import certificates
from tests.support.mcp import embed
from wirebench_core.testing import ContractConformance, Specimen

PARCEL = {
    "labelText": "Zoë",
    "serial": "9007199254740993",
    "size": "LARGE",
    "seal": "AP8=",
    "contents": [{"locker": 0}],
    "shelves": {"-3": "low"},
    "street": "Elm",
    "due": "2030-01-02T03:04:05Z",
    "extras": {"a": [True, None, "b"]},
    "attached": {"@type": "type.googleapis.com/google.protobuf.Duration", "value": "1.500s"},
    "weight": 19.99,
}


class TestConformance(ContractConformance):
    @pytest.fixture
    def specimen(self, depot):
        return Specimen(
            plugin="grpc",
            endpoint=f"grpc://{depot}",
            source=f"grpc://{depot}",
            operation="Echo",
            arguments={"labelText": "a"},
            heavy=("grpc", "grpc_tools", "google.protobuf"),
        )


def call(cli, method, arguments, **options):
    return cli.json("call", f"Depot/{method}", "--args", arguments, **options)


def saved(cli, method, message, more=""):
    cli.write(
        {
            "apis/Depot/requests/Mine.request.yaml": "service: depot.v1.Depot\n"
            f"method: {method}\nmessage: Mine.json\n{more}",
            "apis/Depot/requests/Mine.json": message,
        }
    )


def test_every_kind_of_field_makes_the_round_trip(imported):
    called = call(imported, "Echo", PARCEL)
    assert (called["status"], called["statusText"], called["result"]) == (0, "OK", PARCEL)


def test_the_other_spellings_of_the_mapping_are_accepted(imported):
    arguments = {"label_text": "a", "serial": 2**63 - 1, "size": 1, "weight": "NaN"}
    expected = {"labelText": "a", "serial": str(2**63 - 1), "size": "SMALL", "weight": "NaN"}
    assert call(imported, "Echo", arguments)["result"] == expected


@pytest.mark.parametrize(
    "arguments",
    [{"street": "a", "locker": 1}, {"size": "HUGE"}, {"serial": 2**63}, {"due": "soon"}],
)
def test_a_message_that_breaks_the_contract_is_not_sent(imported, arguments):
    assert imported("call", "depot_echo", "--args", arguments).error_code == "invalid-input"
    assert imported.json("history", "list")["total"] == 0


def test_streams_are_lists(imported):
    two = [{"labelText": "a"}, {"labelText": "b"}]
    assert call(imported, "Split", {"contents": two})["result"] == two
    assert call(imported, "Pack", {"messages": two})["result"] == {"contents": two}
    assert call(imported, "Relay", {"messages": two})["result"] == two
    assert call(imported, "Relay", {"messages": []})["result"] == []


def test_a_message_that_is_not_an_object_is_the_argument_value(imported):
    assert call(imported, "Shout", {"value": "hi"})["result"] == "HI"


def test_every_imported_request_can_be_sent(imported):
    samples = [row["path"] for row in imported.json("run", ".", code=2)["requests"]]
    assert imported.json("run", ".", *samples)["summary"]["passed"] == 5


def test_a_status_is_data(imported):
    called = call(imported, "Echo", {"labelText": "NOT_FOUND"})
    assert (called["ok"], called["status"]) == (False, 5)
    assert called["fault"] == {"code": "NOT_FOUND", "reason": "as asked"}
    saved(imported, "Echo", '{"labelText": "INTERNAL"}')
    assert imported.json("send", "Mine", code=1)["outcome"] == "failed"
    saved(
        imported,
        "Echo",
        '{"labelText": "UNAVAILABLE"}',
        "assertions: [{type: status, equals: UNAVAILABLE}]",
    )
    assert imported.json("send", "Mine")["headers"]["grpc-message"] == "as asked"


def test_a_stream_that_fails_keeps_what_came_before(imported):
    called = call(imported, "Relay", {"messages": [{"locker": 1}, {"labelText": "ABORTED"}]})
    assert (called["result"], called["fault"]["code"]) == ([{"locker": 1}], "ABORTED")


@pytest.mark.parametrize(
    ("last", "settings", "status"),
    [
        ("hang", "timeoutMs: 300", "DEADLINE_EXCEEDED"),
        ("x" * 97, "maxSizeBytes: 100", "RESOURCE_EXHAUSTED"),
    ],
    ids=["deadline", "size"],
)
def test_a_stream_is_cut_at_its_limit(imported, last, settings, status):
    saved(
        imported,
        "Relay",
        f'[{{"locker": 1}}, {{"labelText": "{last}"}}]',
        f"settings: {{{settings}}}",
    )
    sent = imported.json("send", "Mine", code=1)
    assert (sent["statusText"], sent["body"]) == (status, '[{"locker":1}]')


@pytest.mark.parametrize(
    ("label", "settings", "code"),
    [("hang", "timeoutMs: 100", "timeout"), ("x" * 20, "maxSizeBytes: 10", "response-too-large")],
)
def test_a_single_response_past_its_limit_is_an_error(imported, label, settings, code):
    saved(imported, "Echo", f'{{"labelText": "{label}"}}', f"settings: {{{settings}}}")
    assert imported("send", "Mine").error_code == code


def test_what_the_contract_lacks_is_noted_and_the_rest_is_read(imported):
    called = call(imported, "Echo", {"labelText": "foreign"})
    assert called["result"]["attached"] == {"@type": "type.googleapis.com/other.Thing"}
    assert ["other.Thing" in note for note in called["notes"]] == [True, False]


def test_metadata_is_sent_and_secrets_in_it_are_masked(imported, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", "planted-8841")
    rows = (
        "metadata: [{name: X-Tenant, value: blue}, {name: trace-bin, value: AP8}, "
        "{name: x-own, value: '${secret:key}'}, {name: 'off', enabled: false}]"
    )
    saved(imported, "Echo", '{"labelText": "metadata", "password": "typed-7731"}', rows)
    sent = imported.json("send", "Mine")
    got = {
        name: sent["headers"].get(f"got-{name}")
        for name in ("x-tenant", "trace-bin", "x-own", "off")
    }
    assert got == {"x-tenant": "blue", "trace-bin": "AP8=", "x-own": "<redacted>", "off": None}
    shown = str(sent) + imported("history", "show", sent["historyId"], "--json").out
    assert "planted-8841" not in shown
    assert "typed-7731" not in shown


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ("metadata: [{name: a b}]", "invalid-header"),
        ("metadata: [{name: a, value: é}]", "invalid-header"),
        ("metadata: [{name: a-bin, value: '?'}]", "invalid-header"),
        ("auth: {type: digest, username: u}", "unsupported-feature"),
        ("settings: {bindAddress: 127.0.0.1}", "unsupported-feature"),
    ],
)
def test_what_grpc_cannot_carry_is_refused(imported, keys, code):
    saved(imported, "Echo", "{}", keys)
    assert imported("send", "Mine").error_code == code


def test_validate_says_where_a_message_departs(imported):
    imported.write({"reply.json": '[{"serial": "1"}, {"contents": [{"locker": -1}]}]'})
    found = imported.json("validate", "reply.json", "--operation", "depot_relay", code=1)
    assert [each["path"] for each in found["problems"]] == ["/1/contents/0/locker"]


def test_a_sequence_carries_a_value_from_one_call_to_the_next(imported):
    saved(imported, "Echo", '{"labelText": "${#Sequence#said}"}', "id: mine")
    imported.write(
        {
            "apis/Depot/requests/First.request.yaml": "id: first\nservice: depot.v1.Depot\n"
            "method: Echo\nmessage: First.json",
            "apis/Depot/requests/First.json": r'{"street": "a \"b\""}',
            "sequences/Both.sequence.yaml": """
                steps:
                  - request: first
                    transfers: [{name: said, from: body, language: jsonpath, expression: $.street}]
                  - request: mine
                    assertions: [{type: match, expression: $.labelText, equals: 'a "b"'}]
            """,
        }
    )
    assert imported.json("run", ".", "--sequence", "Both")["summary"]["passed"] == 2
    rows = imported.json("run", ".", "--sequence", "Both", "--dry-run")["requests"]
    assert all(row["reason"].startswith("Would send grpc ") for row in rows)


def test_methods_are_typed_tools_and_only_declared_ones_are_read_only(imported):
    with embed(imported.project, "--allow-send", "--read-only") as agent:
        properties = agent.tools()["depot_echo"]["inputSchema"]["properties"]
        assert properties["labelText"]["type"] == "string"
        assert agent.call("depot_echo", serial="7")["result"] == {"serial": "7"}
        assert agent.refusal("call", operation="depot_split")["code"] == "read-only"


def test_a_cancelled_call_ends_at_the_server(imported, monkeypatch):
    monkeypatch.setattr(grpc_depot, "HANGING", queue.SimpleQueue())
    hang = {"labelText": "hang"}
    with embed(imported.project, "--allow-send") as agent:
        for tool in ("depot_echo", "depot_pack", "depot_relay"):
            pending = agent.start(tool, hang if tool == "depot_echo" else {"messages": [hang]})
            ended = grpc_depot.HANGING.get(timeout=20)
            pending.cancel()
            assert ended.wait(20)


@pytest.mark.parametrize(
    ("tls", "mutual", "code"),
    [
        ("{caFile: ca.pem}", False, None),
        ("{trustInvalid: true}", False, None),
        ("{caFile: ca.pem, keystoreRef: me}", True, None),
        ("true", False, "tls-untrusted"),
        ("{caFile: ca.pem}", True, "connection-failed"),
        ("false", False, "connection-failed"),
    ],
)
def test_tls(imported, tmp_path, tls, mutual, code):
    authority = certificates.authority("ours").cert_pem.bytes()
    pair = (certificates.key("server"), certificates.certificate("server"))
    credentials = grpc.ssl_server_credentials([pair], authority if mutual else None, mutual)
    with grpc_depot.running(tmp_path, credentials) as target:
        imported.write(
            {
                "ca.pem": authority,
                "me.pem": certificates.pem("client"),
                "wss/keystores.yaml": "keystores: [{id: me, name: me, path: me.pem, type: pem}]",
                "apis/Depot/api.yaml": f"kind: grpc\ntarget: {target}\ntls: {tls}\n",
            }
        )
        ran = imported("call", "depot_echo")
    assert (ran.error_code, ran.out[:4]) == (code, "" if code else "0 OK"), ran.err
