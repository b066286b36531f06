"""After a service has changed, one new recording gives a driver with all the old branches."""

import pytest

from tests.plugins.workflows.errands import Trip

OLD, RUNS = range(5, 10), range(100, 106)


class Changed(Trip):
    """`through` makes each step of the old task as the changed service wants it."""

    @classmethod
    def task(cls, send, inputs):
        Trip.task(lambda name, /, **arguments: cls.through(send, name, arguments), inputs)


class NewArgument(Changed):
    def on_add(self, terms=None, **arguments):
        return super().on_add(**arguments) if terms else (400, {"code": "TERMS"})

    @staticmethod
    def through(send, name, arguments):
        return send(name, **arguments, **({"terms": "accepted"} if name == "add" else {}))


class RenamedArgument(Changed):
    def on_confirm(self, trip, price=None, total=None):
        return super().on_confirm(trip, total) if total else (400, {"code": "TOTAL"})

    @staticmethod
    def through(send, name, arguments):
        if name == "confirm":
            arguments["total"] = arguments.pop("price")
        return send(name, **arguments)


class RenamedField(Changed):
    def on_job(self, job):
        return {key.replace("price", "cost"): each for key, each in super().on_job(job).items()}

    @staticmethod
    def through(send, name, arguments):
        answer = send(name, **arguments)
        if "cost" in answer["response"]:
            answer["response"]["price"] = answer["response"]["cost"]
        return answer


class NewStep(Changed):
    def on_sign(self, trip):
        self.signature = self.new_id("sig")
        return {"signature": self.signature}

    def on_confirm(self, trip, price, signature=None):
        return super().on_confirm(trip, price) if signature else (409, {"code": "UNSIGNED"})

    @staticmethod
    def through(send, name, arguments):
        if name == "confirm":
            arguments |= send("sign", trip=arguments["trip"])["response"]
        return send(name, **arguments)


def drifted(simulate, change):
    simulation = simulate(Trip)
    simulation.learn(OLD)
    simulation.shape = change
    simulation.service = change(OLD[0])
    assert simulation.invoke("probe", sessionIndexes=[0])["status"] == "DRIFT"
    return simulation


@pytest.mark.parametrize("change", [NewArgument, RenamedArgument, RenamedField, NewStep])
def test_one_new_recording_is_enough(simulate, cli, change):
    simulation = drifted(simulate, change)
    simulation.record(0, size=1)

    report = simulation.invoke("recompile")

    assert (report["accepted"], report["version"]) == (True, 2)
    assert simulation.score(RUNS).reached == len(RUNS)
    driver = (cli.project / "workflows" / "task.workflow.yaml").read_text()
    assert "from: formerly" not in driver
    assert "from: outdated" not in driver


def test_old_recordings_stay_old_and_new_ones_stay_new(simulate):
    simulation = drifted(simulate, NewStep)
    for seed in (0, 1):
        simulation.record(seed)
        assert simulation.invoke("recompile")["version"] == seed + 2

    for index, status in ((0, "DRIFT"), (5, "PASS")):
        simulation.service = NewStep(0)
        assert simulation.invoke("probe", sessionIndexes=[index])["status"] == status
    assert simulation.score(RUNS).reached == len(RUNS)


def test_enough_new_recordings_retire_the_old(simulate):
    simulation = drifted(simulate, NewArgument)
    for seed in OLD:
        simulation.record(seed)

    assert simulation.invoke("recompile")["leftOut"] == [0, 1, 2, 3, 4]
    assert simulation.score(RUNS).reached == len(RUNS)


def test_one_recording_that_only_lacks_a_step_is_refused(simulate):
    class Unconfirmed(NewStep):
        @staticmethod
        def through(send, name, arguments):
            return name != "confirm" and send(name, **arguments)

    simulation = drifted(simulate, Unconfirmed)
    simulation.record(0)

    report = simulation.invoke("recompile")

    assert (report["accepted"], report["version"]) == (False, 1)
