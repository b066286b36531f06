"""`--ask`, and progress."""

import pytest

ORDER = {"body": {"item": "tea"}}


class Person:
    def __init__(self, action="accept"):
        self.action, self.asked = action, []

    def __call__(self, question):
        self.asked.append(question)
        return self.action


@pytest.fixture(params=["legacy", "auto"])
def asking(request, shop, start):
    flags = ("--allow-send", "--allow-write", "--ask")
    return lambda person, *more: start(*flags, *more, mode=request.param, person=person)


def test_each_write_is_approved_and_a_read_is_not(asking, shop):
    agent = asking(person := Person())
    agent.call("shop_get_order", path={"id": 1})
    assert person.asked == []
    agent.call("shop_create_order", ORDER)
    called = agent.call("shop_create_order", ORDER)
    agent.call("save", historyId=called["historyId"], name="Kept")
    assert [each.method for each in shop.received] == ["GET", "POST", "POST"]
    assert len(person.asked) == 3
    assert "Shop/POST /orders" in person.asked[0]
    assert '"item":"tea"' in person.asked[0]


@pytest.mark.parametrize(
    ("person", "code"),
    [
        (Person("decline"), "approval-declined"),
        (Person("cancel"), "approval-declined"),
        (None, "approval-unavailable"),
    ],
)
def test_without_a_yes_nothing_is_sent_or_written(asking, shop, person, code, tmp_path):
    shop.save("{method: DELETE, url: /orders/1}")
    shop.cli.write({"workflows/line.target.yaml": f"address: {shop.url.removeprefix('http://')}"})
    agent = asking(person, "--files", tmp_path)
    for tool, arguments in [
        ("shop_create_order", ORDER),
        ("call", {"operation": "shop_log_in"}),
        ("request", {"container": "Shop", "method": "PUT", "path": "/x"}),
        ("send", {"item": "Mine"}),
        ("wireframe_step", {"protocol": "in", "command": "Shop/POST /login"}),
        ("wireframe_step", {"protocol": "tcp", "target": "line", "command": "DELE 1"}),
        ("shop_who_am_i", {"saveTo": str(tmp_path / "me.json")}),
        ("import", {"source": str(shop.contract), "name": "Other"}),
    ]:
        assert agent.refusal(tool, arguments)["code"] == code, tool
    assert shop.received == []


def test_a_protected_environment_is_approved_even_for_a_read(asking, shop, cli):
    cli.write({"environments/prod.yaml": "{name: prod, protected: true}"})
    agent = asking(person := Person())
    assert agent.call("shop_who_am_i", environment="prod")["ok"]
    person.action = "decline"
    assert agent.refusal("shop_who_am_i", environment="prod")["code"] == "approval-declined"
    assert len(shop.received) == 1
    assert "'prod'? That one is protected." in person.asked[0]


def test_a_question_shows_no_credential(asking, shop):
    agent = asking(person := Person())
    body = {"user": "ann", "password": "hunter2-hunter2"}
    agent.call("request", container="Shop", method="POST", path="/x", body=body)
    assert '{"user":"ann","password":"<redacted>"}' in person.asked[0]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_long_call_reports_progress(shop, start, monkeypatch, mode):
    monkeypatch.setattr("wirebench_mcp.progress.SECONDS", 0.02)
    agent, told = start("--allow-send", mode=mode), []

    async def hear(progress, total, message):
        told.append(message)
        if "/hang" in message:
            shop.release.set()

    async def call():
        return await agent.client.call_tool("shop_hang", {}, progress_callback=hear)

    assert not agent.portal.call(call).is_error
    assert "Sending Shop/GET /hang" in told
