import json
import os
import re
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest

from tests.support.suites import Shop
from wirebench_fake.values import NAMES

SHAPES = {
    "$email": r"[a-z]+\d{6,}@example\.(com|org|net)",
    "#Dynamic#randomEmail": r".+@example\.(com|org|net)",
    "$randomUUID": r"[0-9a-f-]{14}4[0-9a-f-]{21}",
    "#Dynamic#guid": r"[0-9a-f-]{14}4[0-9a-f-]{21}",
    "$randomInt(max=5, min=5)": "5",
    "$randomInt(1000)": "1000",
    "$timestamp(offset=-1w)": r"\d{10}",
    "$randomBoolean": "true|false",
    "$randomAlphaNumeric": "[a-z0-9]",
    "$randomAlphaNumeric(length=12)": "[a-z0-9]{12}",
    "$lorem": r"\w+ \w+ \w+",
    "$lorem(2)": r"\w+ \w+",
    "$lorem(sentences=2)": r"[^.]+\. [^.]+\.",
    "$lorem(paragraphs)": r".+\n\n.+\n\n.+",
    "$randomLoremSlug": r"\w+-\w+-\w+",
    "$randomIP": r"(\d+\.){3}\d+",
    "$randomMACAddress": "([0-9a-f]{2}:){5}[0-9a-f]{2}",
    "$url": r"https://[\w-]+\.example\.\w+/",
    "$hexColor": "#[0-9a-f]{6}",
    "$countryCode": "[A-Z]{2}",
    "$price": r"\d+\.\d\d",
}


@pytest.fixture
def shop(cli, serve):
    return Shop(cli, serve)


def body_of(names):
    return json.dumps([f"${{{name}}}" for name in names])


def bodies(shop, *arguments):
    shop.seen.clear()
    ran = shop.run(*arguments)
    assert ran.code == 0, ran.out + ran.err
    return sorted((each["path"], each["body"]) for each in shop.seen)


def test_each_value_has_its_shape(shop):
    shop.request("a", body_of(SHAPES))
    assert shop.cli("send", "a").code == 0
    for (name, shape), value in zip(SHAPES.items(), json.loads(shop.seen[0]["body"]), strict=True):
        assert re.fullmatch(shape, value), name


def test_dates_are_within_their_days(shop):
    shop.request("a", body_of(["$dateRecent", "$datePast(days=9)", "$randomDateFuture(2)"]))
    start, day = datetime.now(UTC), timedelta(days=1)
    for _, body in bodies(shop, "--iterations", "20"):
        recent, past, future = map(datetime.fromisoformat, json.loads(body))
        now = datetime.now(UTC)
        assert start - day < recent <= now
        assert start - 9 * day < past <= now
        assert start < future <= now + 2 * day


def test_a_seed_repeats_every_name_in_another_process(shop):
    shop.request("a", body_of(f"${name}" for name in NAMES if "date" not in name.lower()))
    for hash_seed in "12":
        environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
        assert shop.cli.process("run", ".", "--seed", "7", env=environment).code == 0
    assert shop.seen[0]["body"] == shop.seen[1]["body"]
    assert all(json.loads(shop.seen[0]["body"]))


def test_the_reported_seed_repeats_a_run_however_it_is_split(shop):
    for name in "abc":
        shop.request(name, body_of(["$guid", "$email", "$randomInt", "$datePast"]))
    twice = ("--iterations", "2")
    seed = shop.cli.json("run", ".", *twice)["seed"]
    first = sorted((each["path"], each["body"]) for each in shop.seen)
    assert len({body for _, body in first}) == 6
    again = (*twice, "--seed", seed)
    assert bodies(shop, *again, "--jobs", "4") == first
    shards = bodies(shop, *again, "--shard", "1/2") + bodies(shop, *again, "--shard", "2/2")
    assert sorted(shards) == first
    assert bodies(shop, "b", *again) == first[2:4]
    assert not set(bodies(shop, *twice)) & set(first)


def test_steps_of_one_request_get_values_of_their_own(shop):
    shop.request("a", body_of(["$guid"]))
    shop.sequence("a", "a")
    first = bodies(shop, "--sequence", "Flow", "--seed", "0")
    assert first[0] != first[1]
    assert bodies(shop, "--sequence", "Flow", "--seed", "0") == first


def test_only_a_run_with_random_values_reports_its_seed(shop):
    shop.request("a", body_of(["$timestamp"]))
    assert "seed" not in shop.cli.json("run", ".", "--seed", "5")
    shop.request("a", body_of(["$city"]))
    ran = shop.run("--seed", "0", "--reporter", "junit=r.xml", "--reporter", "html=r.html")
    assert "--seed 0" in ran.out
    assert "--seed 0" in (shop.cli.project / "r.html").read_text()
    found = ElementTree.parse(shop.cli.project / "r.xml").find(".//property")
    assert found.attrib == {"name": "seed", "value": "0"}


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("$email(3)", "takes no arguments"),
        ("$randomInt(low=1)", "min, max"),
        ("$randomInt(1, min=2)", "each once"),
        ("$randomInt(a, b)", "a whole number"),
        ("$timestamp(soon)", "an offset"),
        ("$lorem(words=99999999)", "from 1 to 10,000"),
        ("$lorem(words=1, sentences=1)", "one of"),
        ("#Dynamic#nothing", "Name a generated value"),
    ],
)
def test_a_wrong_use_sends_nothing(shop, name, said):
    shop.request("a", body_of([name]))
    (row,) = shop.rows(code=3)
    assert said in row["error"]["message"]
    assert shop.seen == []


def test_a_request_gets_the_same_values_whether_or_not_it_sets_off_the_login(shop):
    auth = {"type": "login", "request": "Shop/login", "token": "$.path"}
    shop.request("login", body_of(["$guid"]))
    shop.request("a", auth=auth)
    shop.sequence("a", "b")
    shop.request("b", body_of(["$guid"]))
    selections = [("--sequence", "Flow"), ("a", "--sequence", "Flow")]
    first, second = (dict(bodies(shop, *each, "--seed", "1"))["/b"] for each in selections)
    assert first == second
