import pytest

from wirebench_core import SendError, Workbench
from wirebench_core.model.targets import Command

STEPS = 'open\n{"command": "pay", "arguments": {"cart": "${0/cart}"}}\n'


def shop(cli, url, workflow):
    cli.write(
        {
            "wirebench.yaml": "name: Typed\nsettings: {defaultTimeoutMs: 500}\n",
            "apis/Shop/api.yaml": f"kind: websocket\nurl: {url}\nworkflow: {workflow}\n",
        }
    )


def target_of(bench):
    targets = bench.plugins.targets(bench)
    return next(each for each in targets if each.name == "Shop")


def test_a_workflow_is_learned_and_run_over_one_socket(cli, url):
    shop(cli, f"{url}/greet", "{greeting: true, ignore: [tick]}")
    for _ in range(5):
        ran = cli("workflow", "record", "buy", "--target", "Shop", stdin=STEPS)
        assert ran.code == 0, ran.err
    cli.json("workflow", "compile", "buy")
    assert "paid" in str(cli.json("workflow", "run", "buy"))


def test_a_whole_message_is_a_command_and_an_error_is_not_ok(cli, url):
    shop(cli, url, "{ignore: [tick]}")
    with Workbench(cli.project) as bench:
        target = target_of(bench)
        command = target.read('{"type": "pay", "tip": 1}', {})
        connection = target.connect(None)
        reply = connection.send(command)
        connection.close()
    assert (command, reply.status, reply.ok) == (Command("pay", {"tip": 1}), "error", False)


def test_lines_of_text_and_a_reply_that_never_comes(cli, url):
    shop(cli, url, "{format: text}")
    with Workbench(cli.project) as bench:
        target = target_of(bench)
        connection = target.connect(None)
        reply = connection.send(target.read("JOIN room 7", {}))
        assert (reply.status, reply.body) == ("JOIN", "JOIN room 7")
        with pytest.raises(SendError, match=r"^timeout"):
            connection.send(Command("quiet"))
        with pytest.raises(SendError, match=r"^connection-closed"):
            connection.send(Command("JOIN"))
