import json


def test_the_tour_runs_for_real_and_leaves_nothing_behind(cli):
    ran = cli.process("demo")
    assert ran.code == 0, ran.out + ran.err
    for shown in (
        '"result": 5',
        "Cannot divide by zero",
        "invalid-input",
        "/price",
        "24.9",
        "/tags/1",
    ):
        assert shown in ran.out
    configuration = json.loads(ran.out[ran.out.rindex("\n{") :])
    assert "--allow-send" in configuration["mcpServers"]["wirebench"]["args"]
    assert list(cli.project.iterdir()) == []
