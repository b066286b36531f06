import pytest

from tests.plugins.workflows import errands, shapes


@pytest.mark.parametrize("shape", shapes.SHAPES)
def test_a_driver_sends_exactly_what_the_task_would(simulate, shape):
    simulation = simulate(shape)
    report = simulation.learn(range(8))
    assert (report["passed"], report.get("notes")) == (True, None)

    score = simulation.score(range(100, 106))

    assert (score.wrong, score.escalated, score.reached) == ([], [], 6)


@pytest.mark.parametrize(
    ("shape", "first"),
    [
        (errands.Trip, 10),
        (errands.Picking, 0),
        (errands.Helpdesk, 0),
        (errands.Enrolment, 0),
        (errands.Gym, 0),
        (errands.Fleet, 0),
        (shapes.VersionedCart, 5),
    ],
)
def test_five_recordings_teach_loops_with_repairs_and_options(simulate, shape, first):
    simulation = simulate(shape)
    assert simulation.learn(range(first, first + 5))["passed"]

    score = simulation.score(range(900, 906))

    assert (score.wrong, score.escalated, score.reached) == ([], [], 6)


def test_a_list_that_nobody_named_becomes_an_input(simulate):
    class Unnamed(shapes.VersionedCart):
        names_inputs = False

        @staticmethod
        def inputs(random, size):
            lines = shapes.VersionedCart.inputs(random, size)["lines"]
            small = [{**line, "quantity": line["quantity"] % 5 + 1} for line in lines]
            return {"owner": shapes.word(random), "lines": small}

    simulation = simulate(Unnamed)
    assert set(simulation.learn()["inputs"]["required"]) == {"owner", "put"}

    lines = [{"sku": f"part{number}", "qty": number} for number in range(1, 6)]
    assert simulation.run(9, {"owner": "zed", "put": lines})["reachedGoal"]
    sent = [each for operation, each in simulation.service.log if operation == "put"]
    assert [{"sku": each["sku"], "qty": each["qty"]} for each in sent] == lines
