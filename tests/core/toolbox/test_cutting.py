import json
from random import Random

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.controls import escape_json
from wirebench_core.toolbox.cutting import cut_to_size


def random_text(random):
    start = "".join(random.choices('a"\\\n\x1b\u202eé😀#[', k=random.randrange(7)))
    return start * random.choice([1, 1, 1, 30, 300])


def random_value(random, depth):
    kind = random.choice(["number", "text", *["list", "object"] * bool(depth)])
    if kind in ("number", "text"):
        return random_text(random) if kind == "text" else random.randrange(10**9)
    items = [random_value(random, depth - 1) for _ in range(random.choice([0, 1, 3, 12]))]
    return items if kind == "list" else {random_text(random): item for item in items}


def cut(fields, limit, **options):
    text = cut_to_size(escape_json(jsontext.dump(fields)), limit, **options)
    assert len(text) <= limit
    return json.loads(text)


def is_part_of(part, whole):
    if isinstance(whole, dict):
        return all(is_part_of(value, whole[key]) for key, value in part.items())
    if isinstance(whole, list):
        return len(part) <= len(whole) and all(map(is_part_of, part, whole))
    return whole.startswith(part) if isinstance(whole, str) else part == whole


def test_what_is_left_fits_and_is_a_part_of_the_whole():
    for random in map(Random, range(500)):
        fields = {random_text(random): random_value(random, 3) for _ in range(5)}
        left = cut({"status": 200, **fields}, random.randrange(200, 3000))
        assert (left.pop("status"), left.pop("truncated"), len(left.pop("notes"))) == (200, True, 1)
        assert is_part_of(left, fields)


def test_long_values_share_the_room_and_the_note_names_them():
    left = cut({"a": "x" * 9000, "b": "y" * 200, "c": "z" * 5000, "notes": ["Mine."]}, 1500)
    assert (left["b"], left["notes"]) == ("y" * 200, ["Mine.", "Cut to size: a, c."])
    assert 570 < len(left["c"]) <= len(left["a"]) <= len(left["c"]) + 1


def test_a_list_keeps_whole_items_from_the_chosen_end():
    rows = [{"id": number, "name": "tea"} for number in range(1000)]
    first, last = (cut({"rows": rows}, 500, keep_last=keys)["rows"] for keys in ([], ["rows"]))
    assert (first, last) == (rows[: len(first)], rows[-len(last) :])
    assert len(first) >= len(last) >= 15


def test_a_field_becomes_text_only_if_it_does_not_fit():
    options = {"as_text": {"result": "body"}, "flags": {"body": "bodyTruncated"}}
    small = cut({"headers": "x" * 9000, "result": [1]}, 500, **options)
    assert (small["result"], "bodyTruncated" in small) == ([1], False)
    large = cut({"result": [1] * 9000}, 500, **options)
    assert (large["body"][:6], large["bodyTruncated"], "result" in large) == ("[1,1,1", True, False)
