import pytest

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.toolbox import patterns


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"\d{3}", "ab123c", True),
        (r"^\d{3}$", "ab123c", False),
        (r"(?<year>\d{4})-\p{L}+", "2030-März", True),
        (r"[{]{2}[a-z]{1,5000000}", "{{a", True),
        ("", "", True),
    ],
)
def test_a_pattern_is_searched_for(pattern, text, found):
    assert patterns.search(pattern, text) is found


@pytest.mark.parametrize("pattern", ["(", "a{2,1}", "[z-a]", "(" * 5000 + ")" * 5000])
def test_a_wrong_pattern_is_refused(pattern):
    with pytest.raises(UsageError, match="invalid-pattern"):
        patterns.search(pattern, "a")


@pytest.mark.parametrize(
    "pattern", ["a{999999999}", "((a{1000}){1000}){1000}", "(?:[ab]c){90000,}"]
)
def test_a_pattern_that_would_fill_memory_is_not_compiled(pattern):
    with pytest.raises(UsageError, match="pattern-too-costly"):
        patterns.search(pattern, "a")


def test_runaway_backtracking_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "EXPRESSION_SECONDS", 0.05)
    with pytest.raises(UsageError, match="pattern-too-costly"):
        patterns.search(r"^(a|aa)+$", "a" * 90 + "!")
