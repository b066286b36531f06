"""The steps that send nothing: `set`, `wait`, `goto` and `todo`."""

import time

import pytest

from tests.support.suites import reply


@pytest.fixture
def flow(shop):
    def run(text, *options, code=0):
        shop.cli.write({"sequences/Flow.sequence.yaml": text})
        ran = shop.cli("run", ".", *options)
        assert ran.code == code, ran.out + ran.err
        return ran.out + ran.err

    shop.cli.write({"apis/Jobs/api.yaml": f"baseUrl: {shop.url}"})
    shop.cli.write({"apis/Jobs/requests/Get.request.yaml": "url: /job"})
    shop.script("/job", reply({"n": 1, "busy": True}), reply({"n": 2, "busy": False}))
    return run


POLL = """
settings: {ownsRequests: true, stopOnFailure: false}
steps:
  - set: {wanted: 2}
  - request: Jobs/Get
    id: get
    transfers: [{name: busy, from: body, expression: $.busy}]
    assertions: [{type: match, expression: $.n, CONDITION: "${wanted}"}]
  - wait: 40
  - {goto: get, if: "${busy}"}
"""


def test_a_goto_repeats_after_a_wait_and_only_sends_have_rows(flow):
    started = time.monotonic()
    said = flow(POLL.replace("CONDITION", "atMost"))
    assert time.monotonic() - started >= 0.08
    assert "1 passed" in said
    assert "goto" not in said


def test_a_failure_before_a_goto_stands(flow):
    assert "1 failed" in flow(POLL.replace("CONDITION", "equals"), code=1)


def test_an_endless_goto_is_stopped_and_one_to_nowhere_is_refused(flow):
    assert "step runs" in flow("steps: [{id: a, wait: 0}, {goto: a}]", code=3)
    assert "has the id 'b'" in flow("steps: [{goto: b}]", code=2)


def test_a_todo_errors_until_it_or_its_sequence_is_disabled(flow):
    steps = "steps: [{todo: Seed the data.}]"
    assert "Seed the data. Replace the step" in flow(steps, code=3)
    assert "Seed the data." in flow(steps, "--dry-run", code=3)
    assert "Seed" not in flow(f"enabled: false\n{steps}")
    assert "Seed" in flow(f"enabled: false\n{steps}", "--sequence", "Flow", code=3)
