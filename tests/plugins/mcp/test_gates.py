"""Each gate, on each route by which a request can leave."""

import pytest

from tests.support.projects import snapshot

ROUTES = [
    ("send", {"item": "Mine"}),
    ("call", {"operation": "shop_who_am_i"}),
    ("shop_who_am_i", {}),
]


@pytest.fixture
def environments(cli, shop):
    shop.save()
    endpoint = f"endpoints: {{Shop: '{shop.url}/NAME'}}"
    cli.write(
        {
            f"environments/{name}.yaml": f"{endpoint.replace('NAME', name)}\n{more}"
            for name, more in (("local", ""), ("staging", ""), ("live", "protected: true"))
        }
    )


def codes(agent, **options):
    return {agent.refusal(tool, arguments, **options)["code"] for tool, arguments in ROUTES}


def places(agent, shop, environment):
    for tool, arguments in ROUTES:
        agent.call(tool, arguments, environment=environment)
    return [request.path.split("/")[1] for request in shop.received[-len(ROUTES) :]]


def test_nothing_is_sent_without_allow_send(shop, start):
    shop.save()
    agent = start("--allow-write")
    for tool, arguments in [*ROUTES, ("send", {"nonsense": 1})]:
        refusal = agent.refusal(tool, arguments)
        assert refusal["code"] == "send-not-allowed"
        assert "--allow-send" in refusal["message"]
    assert not shop.received


def test_nothing_is_written_or_fetched_without_allow_write(agent, shop, project):
    before = snapshot(project)
    sent = agent.call("shop_who_am_i")
    for tool, arguments in [
        ("import", {"source": f"{shop.url}/openapi.json"}),
        ("save", {"historyId": sent["historyId"], "name": "Kept"}),
    ]:
        refusal = agent.refusal(tool, arguments)
        assert refusal["code"] == "write-not-allowed"
        assert "--allow-write" in refusal["message"]
    agent.call("generate", operation="shop_create_order")
    assert (snapshot(project), len(shop.received)) == (before, 1)


def test_e_allows_only_the_environments_that_it_names(environments, shop, start):
    agent = start("--allow-send", "-e", "local,live")
    assert codes(agent, environment="staging") == codes(agent) == {"environment-not-allowed"}
    assert not shop.received
    assert places(agent, shop, "local") == ["local"] * 3
    assert places(agent, shop, "live") == ["live"] * 3
    listed = agent.tools()["shop_who_am_i"]["inputSchema"]["properties"]["environment"]
    assert sorted(listed["enum"]) == ["live", "local"]


def test_without_e_any_environment_but_a_protected_one_may_be_used(environments, shop, start):
    agent = start("--allow-send")
    assert codes(agent, environment="live") == {"environment-protected"}
    assert codes(agent) == {"environment-required"}
    assert codes(agent, environment="nowhere") == {"environment-not-found"}
    assert not shop.received
    assert places(agent, shop, "staging") == ["staging"] * 3


def test_read_only_goes_by_the_method(shop, start):
    shop.save("{method: DELETE, url: /orders/1}", "Get")
    shop.save()
    agent = start("--allow-send", "--read-only")
    path = {"path": {"id": 1}}
    for tool, arguments in [
        ("shop_get_rid_of_order", path),
        ("call", {"operation": "shop_get_rid_of_order", "arguments": path}),
        ("send", {"item": "Shop/Get"}),
    ]:
        assert agent.refusal(tool, arguments)["code"] == "read-only"
    assert not shop.received
    assert [agent.call(tool, arguments)["status"] for tool, arguments in ROUTES] == [200] * 3
    assert agent.tools()["call"]["annotations"]["readOnlyHint"]


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        (["-e", "locl"], "environment-not-found", "locl"),
        (["-e", ""], "invalid-input", "-e is empty"),
        (["--tools", "Shopp"], "container-not-found", "'Shop'"),
        (["--tools", "Shop/order"], "container-not-found", "'Shop/orders'"),
        (["--max-result", "0"], "invalid-input", "maxResult"),
        (["--files", "nowhere"], "invalid-input", "nowhere"),
        (["--files", ""], "invalid-input", "--files"),
        (["--project", "nowhere"], "project-not-found", "nowhere"),
    ],
)
def test_a_mistake_in_the_flags_stops_the_start(cli, shop, flags, code, said):
    ran = cli("mcp", *flags)
    assert (ran.code, ran.error_code, ran.out) == (2, code, "")
    assert said in ran.err
