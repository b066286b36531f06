"""The principles of docs/workflows.md, in its order. A run is judged by the service's data."""

from datetime import date, datetime, timedelta

import pytest

from tests.plugins.workflows.tracker import WORDS, Teacher, Tracker
from wirebench_core.errors import UsageError
from wirebench_workflows.machine import stored


@pytest.fixture
def tracker():
    return Tracker()


@pytest.fixture
def teacher(cli, bench, serve, tracker):
    cli.json("import", f"{serve.asgi(tracker.app)}/openapi.json")
    return Teacher(bench, tracker)


def closing(test):
    def task(teacher, inputs):
        for issue in list(teacher.issues()):
            if test(issue, inputs):
                teacher.edit(issue, state="closed")

    return task


def close_open(teacher, inputs):
    for issue in list(teacher.issues(state="open")):
        teacher.edit(issue, state="closed")


def ensure_labels(teacher, inputs):
    known = teacher.labels()
    ids = [known.get(name) or teacher.create(name) for name in inputs["names"]]
    teacher.edit({"id": inputs["issue"]}, labels=ids)


def add_label(teacher, inputs):
    label = teacher.labels()[inputs["label"]]
    for issue in list(teacher.issues()):
        if label not in issue["labels"]:
            teacher.edit(issue, labels=[*issue["labels"], label])


def nothing(generator, tracker):
    return {}


def a_ref(generator, tracker):
    return {"ref": generator.choice(["main", "dev"])}


def some_refs(generator, tracker):
    return {"refs": generator.sample(["main", "dev", "next"], generator.randint(1, 2))}


def a_label(generator, tracker):
    return {"label": generator.choice(tracker.labels)["name"]}


def some_names(generator, tracker):
    return {
        "issue": tracker.issues[0]["id"],
        "names": generator.sample(WORDS, len(tracker.issues) % 4 + 1),
    }


def a_name(generator, tracker):
    return {"name": f"new{generator.randrange(999)}"}


def create_label(teacher, inputs):
    teacher.create(inputs["name"], private=inputs.get("visibility") == "private")


@pytest.mark.parametrize(
    ("task", "inputs"),
    [
        (closing(lambda issue, given: issue["state"] == "open"), nothing),
        (closing(lambda issue, given: issue["ref"] == given["ref"]), a_ref),
        (closing(lambda issue, given: issue["ref"] in given["refs"]), some_refs),
        (closing(lambda issue, given: issue["urgent"] and issue["ref"] != "dev"), nothing),
        (ensure_labels, some_names),
        (add_label, a_label),
    ],
    ids=["constant", "input", "membership", "two-facts", "get-or-create", "append"],
)
def test_a_run_on_more_data_ends_as_the_task_does(teacher, tracker, task, inputs):
    report = teacher.learn(task, inputs)
    assert (report["passed"], report.get("notes")) == (True, None)
    task(teacher, inputs(tracker.fill(7, 23), tracker))
    wanted = (tracker.issues, tracker.labels)

    ran = teacher.invoke("run", inputs=inputs(tracker.fill(7, 23), tracker))

    assert (ran["reachedGoal"], (tracker.issues, tracker.labels)) == (True, wanted)


def test_what_a_loop_has_created_is_not_created_again(teacher, tracker):
    def task(teacher, inputs):
        known = teacher.labels()
        for name in inputs["names"]:
            teacher.edit({"id": inputs["issue"]}, label=known.get(name) or teacher.create(name))

    teacher.learn(task, some_names)
    tracker.fill(7, 1)

    assert teacher.invoke("run", inputs={"issue": 701, "names": ["new", "new"]})["reachedGoal"]
    assert (len(tracker.labels), tracker.issues[0]["label"]) == (4, tracker.labels[3]["id"])


# 1. Every value has a source.


def test_an_input_that_nobody_named_is_the_whole_value(teacher, tracker):
    titles = iter(["fix: one=", "fix: two=", "fix: three="])
    teacher.learn(lambda teacher, _: teacher.create(next(titles)), sizes=(1, 1, 1))

    assert teacher.invoke("run", inputs={"name": "feat: export"})["reachedGoal"]
    assert tracker.labels[-1]["name"] == "feat: export"


def test_a_choice_from_a_response_is_never_made_an_input(teacher):
    report = teacher.learn(closing(lambda issue, _: hash((issue["id"], 1)) % 2))

    assert (report["passed"], report["inputs"]["properties"]) == (False, {})
    assert "sequences/task.sequence.yaml" in report["advice"][-1]
    assert 'call: "Tracker/PATCH /issues/{id}"' in report["draft"]


def test_a_row_that_may_be_meant_by_its_name_must_be_there(teacher, tracker):
    def first_is_main(generator, tracker):
        for issue in tracker.issues:
            issue["ref"] = "main" if issue is tracker.issues[0] else "dev"
        return {}

    teacher.learn(closing(lambda issue, _: issue["ref"] == "main"), first_is_main)
    tracker.fill(7, 9)
    for issue in tracker.issues:
        issue["ref"] = "dev"

    assert (teacher.invoke("run")["escalated"], tracker.writes) == (True, 0)


def test_a_text_is_not_cut_at_a_mark_that_now_comes_twice(teacher, tracker):
    def task(teacher, inputs):
        teacher.create(inputs["file"].removesuffix(".txt") + ".md")

    teacher.learn(task, lambda generator, _: {"file": f"new{generator.randrange(999)}.txt"})
    tracker.fill(7, 1)

    ran = teacher.invoke("run", inputs={"file": "notes.v2.txt"})

    assert (tracker.writes, '"notes.v2.txt"' in ran["reason"]["message"]) == (0, True)
    assert teacher.invoke("run", inputs={"file": "notes.txt"})["reachedGoal"]
    assert tracker.labels[-1]["name"] == "notes.md"


def test_an_error_that_quotes_the_task_is_not_a_source(teacher, tracker):
    def task(teacher, inputs):
        name = f"{inputs['ref']}-{inputs['name']}"
        teacher.send("GET /labels/{name}", path={"name": name})
        teacher.create(name, kind="label")

    teacher.learn(task, lambda *data: a_name(*data) | a_ref(*data))

    assert teacher.invoke("run", inputs={"ref": "dev", "name": "it's"})["reachedGoal"]
    assert (tracker.labels[-1]["name"], tracker.labels[-1]["kind"]) == ("dev-it's", "label")


def test_one_operation_may_read_both_a_list_and_its_items(teacher, tracker):
    def task(teacher, inputs):
        def read(name):
            return teacher.send("GET /files/{name}", path={"name": name})["response"]["content"]

        for file in read("root"):
            teacher.create(f"copy of {file['name']}", text=read(file["name"]))

    assert teacher.learn(task)["passed"]
    tracker.fill(7, 9)

    assert teacher.invoke("run")["reachedGoal"]
    assert [label["text"] for label in tracker.labels[3:]] == [i["ref"] for i in tracker.issues]


# 2. An input is free only if the driver uses it.


def test_an_unused_input_is_pinned(teacher, tracker):
    report = teacher.learn(create_label, lambda *data: {**a_name(*data), "visibility": "public"})

    assert "'visibility'" in report["notes"][0]
    assert teacher.invoke("run", inputs={"name": "x", "visibility": "public"})["reachedGoal"]
    with pytest.raises(UsageError, match="/visibility"):
        teacher.invoke("run", inputs={"name": "y", "visibility": "private"})


def test_an_input_that_decided_a_value_is_used(teacher, tracker):
    words = iter(["public", "private", "public", "private", "public"])
    teacher.learn(create_label, lambda *data: {**a_name(*data), "visibility": next(words)})

    teacher.invoke("run", inputs={"name": "x", "visibility": "private"})

    assert tracker.labels[-1]["private"] is True


# 3. A list is whole.


def test_all_pages_are_read_before_writes_shift_them(teacher, tracker):
    teacher.learn(close_open, sizes=(4, 4, 3, 4, 4))
    tracker.fill(7, 40)

    ran = teacher.invoke("run")

    assert (ran["reachedGoal"], {issue["state"] for issue in tracker.issues}) == (True, {"closed"})

    tracker.fill(7, 40)
    tracker.broken_page = 3
    assert (teacher.invoke("run")["reason"]["code"], tracker.writes) == ("more-pages", 0)


def test_the_first_items_stay_the_first_items(teacher, tracker):
    def task(teacher, inputs):
        for issue in teacher.send("GET /issues", query={"limit": 2})["response"]:
            teacher.edit(issue, ref="top")

    teacher.learn(task)
    tracker.fill(7, 40)

    assert (teacher.invoke("run")["reachedGoal"], tracker.writes) == (True, 2)


def test_pages_that_the_recordings_left_unread_are_not_acted_on(teacher, tracker):
    def task(teacher, inputs):
        for issue in teacher.send("GET /issues")["response"]:
            teacher.edit(issue, ref="top")

    assert "(later pages never read)" in str(teacher.learn(task)["outline"])
    tracker.fill(7, 40)
    assert (teacher.invoke("run")["reason"]["code"], tracker.writes) == ("more-pages", 0)

    tracker.fill(7, 3)
    assert (teacher.invoke("run")["reachedGoal"], tracker.writes) == (True, 3)


def test_a_task_that_reads_returns_all_that_it_read(teacher, tracker):
    def task(teacher, inputs):
        for issue in list(teacher.issues()):
            teacher.send("GET /issues/{id}", path={"id": issue["id"]})

    teacher.learn(task)
    tracker.fill(7, 9)
    rows = [{"id": issue["id"]} for issue in tracker.issues]

    gathered = teacher.invoke("run", fields=["id"])["gathered"]

    assert gathered == {"Tracker/GET /issues": [rows], "Tracker/GET /issues/{id}": rows}


# 4. A choice needs evidence.


def test_explanations_that_fit_alike_must_agree(teacher, tracker):
    def alike(generator, tracker):
        for issue in tracker.issues:
            issue["ref"] = "main" if issue["urgent"] else "dev"
        return {}

    teacher.learn(closing(lambda issue, _: issue["urgent"]), alike)
    tracker.fill(7, 20)

    assert (teacher.invoke("run")["reason"]["code"], tracker.writes) == ("unseen-item", 0)


def test_an_item_in_a_state_that_no_recording_took_is_not_taken(teacher, tracker):
    def all_open(generator, tracker):
        for issue in tracker.issues:
            issue["state"] = "open"
        return {}

    teacher.learn(closing(lambda *_: True), all_open)
    tracker.fill(7, 20)

    assert 'item.state is "closed"' in teacher.invoke("run")["reason"]["message"]
    assert tracker.writes == 0


def test_a_flag_that_was_always_true_or_false_may_not_be_null(teacher, tracker):
    teacher.learn(closing(lambda issue, _: not issue["urgent"]))
    tracker.fill(7, 9)
    tracker.issues[5]["urgent"] = None

    assert "item.urgent is null" in teacher.invoke("run")["reason"]["message"]
    assert tracker.writes == 0


def test_a_field_that_never_varied_is_no_bound(teacher, tracker):
    def votes(generator, tracker):
        for issue in tracker.issues:
            issue["votes"], issue["user"]["stars"] = generator.choice([0, 0, 1, 2]), 0
        return {}

    teacher.learn(closing(lambda issue, _: issue["votes"]), votes)
    votes(tracker.fill(7, 20), tracker)
    for issue in tracker.issues:
        issue["state"], issue["user"]["stars"] = "open", 1

    assert teacher.invoke("run")["reachedGoal"]
    assert all((each["state"] == "closed") == bool(each["votes"]) for each in tracker.issues)


def test_an_optional_step_about_an_item_is_made_for_each(teacher, tracker):
    def task(teacher, inputs):
        for issue in list(teacher.issues()):
            teacher.send("GET /issues/{id}", path={"id": issue["id"]})
            if "note" in inputs:
                teacher.edit(issue, note=inputs["note"])

    def inputs(generator, tracker):
        return {"note": generator.choice(WORDS)} if len(tracker.issues) == 1 else {}

    teacher.learn(task, inputs, sizes=(4, 1, 3, 1, 5))
    tracker.fill(7, 9)

    assert teacher.invoke("run", inputs={"note": "seen"})["reachedGoal"]
    assert [issue.get("note") for issue in tracker.issues] == ["seen"] * 9


def test_lists_of_one_do_not_show_where_a_loop_ends(teacher, tracker):
    def task(teacher, inputs):
        for name in inputs["names"]:
            teacher.edit({"id": inputs["issue"]}, label=teacher.create(name))

    def inputs(generator, tracker):
        return {"issue": tracker.issues[0]["id"], "names": [a_name(generator, tracker)["name"]]}

    teacher.learn(task, inputs)
    tracker.fill(7, 1)

    ran = teacher.invoke("run", inputs={"issue": 701, "names": ["x", "y"]})

    assert (ran["reason"]["code"], tracker.writes) == ("unseen-branch", 0)
    assert teacher.invoke("run", inputs={"issue": 701, "names": ["x"]})["reachedGoal"]


@pytest.mark.parametrize("ref", ["1.10", ""])
def test_a_text_matches_only_the_same_text(teacher, tracker, ref):
    teacher.learn(closing(lambda issue, given: issue["ref"] == given["ref"]), a_ref)
    tracker.fill(7, 3)
    for issue, own in zip(tracker.issues, ["1.1", ref, "main"], strict=True):
        issue.update(ref=own, state="open")

    assert teacher.invoke("run", inputs={"ref": ref})["reachedGoal"]
    assert [issue["state"] for issue in tracker.issues] == ["open", "closed", "open"]


def test_a_list_that_was_read_once_does_not_decide_a_key_twice(teacher, tracker):
    def task(teacher, inputs):
        known = teacher.labels()
        for name in inputs["names"]:
            if name not in known:
                teacher.create(name)

    teacher.learn(task, lambda generator, _: {"names": generator.sample(WORDS, 5)})
    tracker.fill(7, 1)

    ran = teacher.invoke("run", inputs={"names": ["one", "two", "two"]})

    assert ("comes twice" in ran["reason"]["message"], tracker.writes) == (True, 0)


# 6. A response is checked for what the driver uses.


def test_only_a_field_that_is_used_can_stop_a_run(teacher, tracker):
    teacher.learn(closing(lambda issue, given: issue["ref"] == given["ref"]), a_ref)
    tracker.fill(7, 9)
    for issue in tracker.issues:
        issue["user"]["full_name"], issue["urgent"] = "Ann Lee", None
    assert teacher.invoke("run", inputs={"ref": "dev"})["reachedGoal"]

    for issue in tracker.issues:
        issue["branch"] = issue.pop("ref")
    assert "lacks" in teacher.invoke("run", inputs={"ref": "dev"})["reason"]["message"]


# 7. A run stops as early as it can know.


def test_a_missing_row_stops_a_run_before_its_first_write(teacher, tracker):
    def task(teacher, inputs):
        labels = teacher.labels()
        teacher.create(inputs["name"])
        teacher.edit(tracker.issues[0], labels=[labels[inputs["label"]]])

    teacher.learn(
        task, lambda *data: a_name(*data) | a_label(*data) | {"id": tracker.issues[0]["id"]}
    )
    tracker.fill(7, 1)

    ran = teacher.invoke("run", inputs={"name": "x", "label": "nosuch", "id": 701})

    assert ran["reason"]["message"].startswith('No label has the name "nosuch"')
    assert tracker.writes == 0


def test_an_optional_input_that_a_later_step_needs_is_missed_at_once(teacher, tracker):
    def task(teacher, inputs):
        teacher.create(inputs["name"])
        if "issue" in inputs:
            teacher.edit({"id": inputs["issue"]}, ref=inputs["ref"])

    def inputs(generator, tracker):
        both = {"issue": tracker.issues[0]["id"], "ref": generator.choice(WORDS)}
        return a_name(generator, tracker) | (both if len(tracker.issues) % 2 else {})

    teacher.learn(task, inputs)

    ran = teacher.invoke("run", inputs={"name": "x", "issue": 501})

    assert (ran["escalated"], ran["commands"]) == (True, [])


# What its user sees.


def test_the_outline_has_a_line_for_each_step(teacher):
    report = teacher.learn(closing(lambda issue, given: issue["ref"] == given["ref"]), a_ref)

    assert report["outline"] == [
        "1. Tracker/GET /issues",
        "2. for each issue[i] of #1 where item.ref matches input.ref",
        '  3. Tracker/PATCH /issues/{id}: id = issue[i].id, state = "closed"',
    ]
    assert teacher.invoke("status")["protocols"][0]["outline"] == report["outline"]


def test_the_outline_names_each_list_by_its_line_and_compares_with_signs(teacher, tracker):
    def task(teacher, inputs):
        first = list(teacher.issues(state=inputs["one"]))
        list(teacher.issues(state=inputs["other"]))
        for issue in first:
            if issue["votes"] <= inputs["most"]:
                teacher.edit(issue, ref="old")

    def inputs(generator, tracker):
        most = generator.randint(3, 9)
        for issue in tracker.issues:
            issue["votes"] = most + generator.randint(-2, 2)
        one, other = ("open", "closed") if len(tracker.issues) % 2 else ("closed", "open")
        return {"most": most, "one": one, "other": other}

    line = teacher.learn(task, inputs, sizes=(12, 14, 13, 15, 11))["outline"][2]

    assert line.startswith("3. for each issue[i] of #1 where item.votes <= input.most")


def test_the_draft_of_a_refused_task_runs_as_a_sequence(teacher, tracker, cli):
    def task(teacher, inputs):
        made = teacher.create(inputs["name"])
        for issue in list(teacher.issues(state="open")):
            teacher.edit(issue, labels=[made])

    draft = teacher.learn(task, a_name, sizes=(9,))["draft"]
    cli.write({"sequences/task.sequence.yaml": draft})
    tracker.fill(7, 20)

    assert cli("run", ".", "--sequence", "task", "--var", "name=x").code == 0
    for issue in tracker.issues:
        assert (issue["labels"] == [tracker.labels[-1]["id"]]) == (issue["state"] == "open")


def test_a_draft_with_an_unknown_filter_does_not_run(teacher, tracker, cli):
    task = closing(lambda issue, _: issue["state"] == "open")
    cli.write({"sequences/task.sequence.yaml": teacher.learn(task, sizes=(12,))["draft"]})
    tracker.fill(7, 9)

    assert (cli("run", ".").error_code, tracker.writes) == ("project-file-invalid", 0)


def test_a_dry_run_shows_the_first_write_and_a_long_run_is_short(teacher, tracker):
    teacher.learn(close_open)
    tracker.fill(7, 150)
    first = next(issue["id"] for issue in tracker.issues if issue["state"] == "open")

    assert len(str(teacher.invoke("run", dryRun=True))) < 1500
    dry = teacher.invoke("run", dryRun=True, fields=["id"])

    assert (dry["reachedGoal"], dry["escalated"], tracker.writes) == (False, False, 0)
    assert dry["wouldSend"]["arguments"] == {"path": {"id": first}, "body": {"state": "closed"}}
    ran = teacher.invoke("run")
    assert (ran["steps"], len(ran["writes"])) == ([], tracker.writes)


def test_a_refused_write_is_counted_and_a_probe_tells_data_from_drift(teacher, tracker):
    teacher.learn(create_label, a_name)

    assert teacher.invoke("run", inputs={"name": "x"})["wrongActions"] == 0
    assert teacher.invoke("run", inputs={"name": "x"})["wrongActions"] == 1
    probed = teacher.invoke("probe", sessionIndexes=[4])
    (found,) = probed["divergences"]
    assert (probed["status"], found["response"]) == (
        "DATA_CHANGED",
        {"detail": "The label already exists"},
    )
    assert found["historyId"]
    assert not teacher.invoke("status")["protocols"][0].get("drifted")


def test_an_empty_list_is_no_drift_and_no_pass(teacher, tracker):
    teacher.learn(close_open)
    tracker.fill(7, 0)

    probed = teacher.invoke("probe", sessionIndexes=[0])

    assert (probed["status"], probed["divergences"][0]["response"]) == ("DATA_CHANGED", [])


def test_a_step_shows_some_fields_and_records_all(teacher, tracker):
    def task(teacher, inputs):
        shown = teacher.invoke("step", command="Tracker/GET /issues", select="$[0].id")["response"]
        assert shown == [tracker.issues[0]["id"]]
        teacher.create(f"from-{tracker.issues[0]['id']}", ref=tracker.issues[0]["ref"])

    assert teacher.learn(task)["inputs"]["properties"] == {}


def test_a_step_that_was_recorded_unchecked_runs_unchecked(teacher, tracker, bench):
    def task(teacher, inputs):
        arguments = {"query": {"ref": inputs["ref"]}}
        step = {"protocol": "task", "command": "Tracker/GET /issues", "arguments": arguments}
        with pytest.raises(UsageError, match="a step take `unchecked`"):
            bench.invoke("workflow step", step)
        bench.invoke("workflow step", step | {"unchecked": True})

    teacher.learn(task, a_ref, sizes=(2, 3, 2, 3, 2))

    assert teacher.invoke("run", inputs={"ref": "next"})["reachedGoal"]


def test_a_date_that_may_count_from_today_stops_a_run_on_another_day(teacher, monkeypatch):
    due = (date.today() + timedelta(7)).isoformat()
    teacher.learn(lambda teacher, _: teacher.edit(next(iter(teacher.issues())), due=due))
    assert teacher.invoke("run")["reachedGoal"]

    class Tomorrow(datetime):
        now = staticmethod(lambda zone: datetime.now(zone) + timedelta(1))

    monkeypatch.setattr(stored, "datetime", Tomorrow)
    ran = teacher.invoke("run")

    assert ("where today is" in ran["reason"]["message"], ran["writes"]) == (True, [])
