from decimal import Decimal

import pytest
from msgspec import structs

from tests.plugins.workflows import shapes
from tests.plugins.workflows.simulation import Shape
from wirebench_core.errors import SendError, UsageError
from wirebench_workflows.learning.compiler import check_gates
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.learner import learn
from wirebench_workflows.learning.replay import Tally
from wirebench_workflows.learning.traces import LearnOptions
from wirebench_workflows.machine.driver import Rule
from wirebench_workflows.store import Store


class Desk(Shape):
    """Answers every operation alike, but for what `replies` says."""

    safe = frozenset({"look"})
    replies = {}

    def __getattr__(self, name):
        def answer(**arguments):
            reply = self.replies.get(name.removeprefix("on_"), {"status": "fine"})
            if isinstance(reply, Exception):
                raise reply
            return reply

        return answer


def record(simulation, *sessions):
    for operations in sessions:
        simulation.service = Desk(0)
        for operation in operations.split():
            simulation.step(operation)
        simulation.done()


def run(simulation, **replies):
    simulation.service = Desk(0)
    simulation.service.replies = replies
    return simulation.invoke("run")


def test_a_model_with_one_state_is_refused(simulate, bench):
    record(simulate(Desk), *["login validate submit"] * 5)
    recordings = Store(bench, "task").recordings()

    def one_state(given):
        learned = learn(given, LearnOptions(inputs_named=False, indexes=Indexes()))
        states = learned.machine.states
        anything = (*(Rule(go=name) for name in states if name != "start"), Rule(goal="done"))
        for state in states.values():
            for key, outcome in state.outcomes.items():
                state.outcomes[key] = structs.replace(outcome, next=anything)
        return learned

    verdict = check_gates(one_state(recordings), recordings, one_state, Decimal(0), Tally())

    assert verdict.failed == ["ambiguity", "unsafe", "coverage"]
    assert verdict.unsafe_rate > 0


def test_a_choice_that_nothing_explains_fails_and_leaves_no_driver(simulate, cli):
    simulation = simulate(Desk)
    record(simulation, *["open pay", "open cancel"] * 3)

    report = simulation.invoke("compile")

    assert (report["passed"], report["requiresFinerAbstraction"]) == (False, True)
    assert "service/pay (recording 0, 2, 4) or service/cancel" in report["advice"][0]
    assert cli("workflow", "run", "task").error_code == "workflow-not-compiled"
    assert simulation.invoke("compile", exclude=[1, 3, 5])["passed"]


def test_one_recording_is_not_enough(simulate):
    simulation = simulate(Desk)
    record(simulation, "open pay")

    assert simulation.invoke("compile", coverageGate=0)["failedGates"] == ["coverage"]


def test_a_refused_recompile_keeps_the_active_driver(simulate, cli):
    simulation = simulate(Desk)
    record(simulation, *["open check pay"] * 5)
    simulation.invoke("compile")
    file = cli.project / "workflows" / "task.workflow.yaml"
    before = file.read_bytes()
    record(simulation, "open pay")

    report = simulation.invoke("recompile")

    assert (report["accepted"], report["version"], file.read_bytes()) == (False, 1, before)
    assert run(simulation)["commands"] == ["open", "check", "pay"]


def test_a_read_that_nothing_uses_is_left_out(simulate):
    simulation = simulate(Desk)
    record(simulation, "open look pay", *["open pay"] * 4)

    assert "detour" in simulation.invoke("compile")["notes"][0]
    assert run(simulation)["commands"] == ["open", "pay"]


def test_a_new_state_or_a_lost_reply_stops_the_run(simulate):
    simulation = simulate(Desk)
    record(simulation, *["open check pay"] * 3)
    simulation.invoke("compile")

    assert run(simulation, check={"status": "fraud"})["commands"] == ["open", "check"]
    assert run(simulation, open={"status": "fine", "needsReview": True})["commands"] == ["open"]
    assert run(simulation, open={"status": "fine", "colour": "red"})["reachedGoal"]
    lost = run(simulation, check=SendError("timeout", "No reply."))
    assert [each["outcome"] for each in lost["writes"]] == ["200", "unknown"]


def test_an_escalated_run_is_finished_by_hand_and_its_branch_is_learned(simulate):
    simulation = simulate(Desk)
    record(simulation, *["open pay close"] * 4)
    simulation.invoke("compile")
    declined = (402, {"code": "DECLINED"})

    recording = run(simulation, pay=declined)["recording"]
    for command in ("invoice", "close"):
        simulation.invoke("step", target="service", command=command, recording=recording)
    simulation.done(recording=recording)
    report = simulation.invoke("recompile")

    assert (report["accepted"], report["version"], len(report["seenOnce"])) == (True, 2, 1)
    assert run(simulation, pay=declined)["commands"] == ["open", "pay", "invoice", "close"]


def test_a_new_state_that_is_recorded_leaves_the_old_one_in_force(simulate):
    simulation = simulate(Desk)
    record(simulation, *["open check pay"] * 4)
    simulation.invoke("compile")
    held = {"status": "held"}

    recording = run(simulation, check=held)["recording"]
    for command in ("release", "pay"):
        simulation.invoke("step", target="service", command=command, recording=recording)
    simulation.done(recording=recording)

    assert simulation.invoke("recompile")["accepted"]
    assert run(simulation, check=held)["commands"] == ["open", "check", "release", "pay"]
    assert run(simulation)["commands"] == ["open", "check", "pay"]


def test_polling_ends_at_its_cap(simulate, cli):
    class Stuck(shapes.ExportJob):
        def on_job(self, authorization, job):
            return {"state": "running"}

    simulation = simulate(shapes.ExportJob)
    simulation.learn()
    with (cli.project / "workflows" / "task.workflow.yaml").open("a") as file:
        file.write("  caps: {polls: 4}\n")
    simulation.shape = Stuck

    ran = simulation.run(1, {"user": "zed", "report": "sales"})

    assert (ran["reason"]["code"], ran["commands"].count("job")) == ("cap-reached", 4)


def test_a_large_set_learns_a_branch_that_few_recordings_show(simulate):
    class Rarely(shapes.VersionedCart):
        @staticmethod
        def inputs(random, size):
            inputs = shapes.VersionedCart.inputs(random, size)
            for line in inputs["lines"]:
                line["quantity"] = 9 if random.random() < 0.05 else random.randint(1, 5)
            return inputs

    simulation = simulate(Rarely)
    assert simulation.learn(range(60))["passed"]
    simulation.shape = shapes.VersionedCart

    assert simulation.score(range(100, 110)).reached == 10


def test_an_input_that_no_recording_filled_is_refused(simulate):
    simulation = simulate(Desk)
    for _ in range(2):
        simulation.service = Desk(0)
        simulation.step("open")
        simulation.done(inputs={"notify": None})
    simulation.invoke("compile")

    assert simulation.invoke("run", inputs={"notify": None})["reachedGoal"]
    with pytest.raises(UsageError, match="/notify"):
        simulation.invoke("run", inputs={"notify": "ann"})
