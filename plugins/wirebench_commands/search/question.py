"""Reads a query as an action on a thing: `add` | `a label` | `to an issue`."""

import re
from itertools import pairwise, takewhile

from msgspec import Struct

from wirebench_commands.search import words as english
from wirebench_commands.search.words import ACTIONS, ARTICLES, FILLERS, LINKS, Action, stem

_MAX_WORDS = 24

_REWORDINGS = [
    (re.compile(pattern, re.I), plainer)
    for pattern, plainer in {
        r"^\W*(?:(?:how (?:do|can) (?:i|we|you)|how to|i (?:want|need) to|can i|please)\s+)+": "",
        r"\bwho ?am ?i\b|\b(?:logged|signed)[ -]in user\b": "my current user",
        r"^what(?: is|'s| are) in(?:side)?\b": "list items in",
        r"^(?:find out|look up|look at|look for)\b": "lookup",
        r"^(?:show|give|tell|get) me\b": "show",
        r"^(get|fetch|show) (?:a |the )?list of\b": "list",
        r"^get (?=(?:a |an )?new\b)": "create ",
        r"^stop (?=\w+ing (?:an?|the|this|some\w*)\b)": "remove ",
        r"\bwithout \w+|\bat once\b": "",
        r"^how (?:much|many)\b": "what",
        # As in `log a user out`.
        r"^(log|sign|back|set|shut|roll|turn|switch|power|bring|take) (.+?) (?:back )?"
        r"(out|up|down|back|off|in|on)$": r"\1 \3 \2",
        r"^(\w+) (.+?) (over|back) (?=to\b)": r"\1 \3 \2 ",
    }.items()
]
_MANY = frozenset({"all", "who", "history", "every", "everyone"})
_NOUN = re.compile(r"...(?:[st]ion|ity|ness)$")
_AFTER_A_NOUN = frozenset(english.split("of history status details info list log logs count"))
_REMOVAL = frozenset({"off", "out", "away"})
_ASKING = frozenset(
    english.split("what which who how when where is are was does do did has can all my")
)
_PHRASAL: dict[str, Action] = {
    **dict.fromkeys(("set up", "sign up", "back up", "spin up", "kick off"), "create"),
    **dict.fromkeys(("get rid", "take down", "tear down", "throw away", "throw out"), "delete"),
    **dict.fromkeys(("clean up", "call off", "take off", "take away"), "delete"),
}
_STATES = english.split("private public default primary visible active inactive online offline")


class Question(Struct, frozen=True):
    """The words are as typed. The examples are for `add a label to an issue`."""

    typed: list[str]
    action: Action | None
    """None if the words do not tell, as in `latest release`."""
    verb: str
    """Empty if the query starts with none."""
    thing: list[str]
    """What is acted on: `label`."""
    context: list[str]
    """The telling words after that: `issue`."""
    is_about_self: bool

    @property
    def wanted(self) -> list[str]:
        """The words to look for. A verb that only names the action is not one."""
        verb = [self.verb] if self.verb and stem(self.verb) not in english.PLAIN_VERBS else []
        return list(dict.fromkeys(verb + self.thing + self.context)) or self.typed


def read(query: str) -> Question:
    query = " ".join(query.split()[:_MAX_WORDS])
    for pattern, plainer in _REWORDINGS:
        query = pattern.sub(plainer, query)
    typed = english.split(query)[:_MAX_WORDS]
    first, *rest = typed or [""]
    action = _action(first, rest)
    is_verb = action is not None and first not in _ASKING and not _is_adjective(first, rest)
    words = rest if is_verb else typed
    # In `details of a dispute` and `comment on a file`, the thing comes after the link.
    start = next((at for at, word in enumerate(words) if _is_telling(word)), 0)
    if words[start : start + 1] == ["on"] and is_verb and words[start + 1 :]:
        start += 1
    phrase = list(takewhile(lambda word: word not in LINKS | _ASKING, words[start + 1 :]))
    end = start + 1 + len(phrase)
    thing = list(filter(_is_telling, words[start:end]))
    is_plural = any(map(english.is_plural, thing[-2:])) or not _MANY.isdisjoint(typed[: end + 1])
    if action in ("get", None) and is_plural:
        action = "list"
    return Question(
        typed=typed,
        action=action,
        verb=first if is_verb else "",
        thing=thing,
        context=[word for word in words[end:] if _is_telling(word) and word != "on"],
        is_about_self="i" in typed or not english.SELF.isdisjoint(typed),
    )


def _is_telling(word: str) -> bool:
    return word not in FILLERS and stem(word) not in english.VAGUE


def _is_adjective(first: str, rest: list[str]) -> bool:
    """As in `open orders` and `closed tickets`."""
    if not rest or rest[0] in ARTICLES:
        return False
    return (first == "open" or first.endswith("ed")) and any(map(english.is_plural, rest[:2]))


def _action(first: str, rest: list[str]) -> Action | None:
    if first in _ASKING or _is_adjective(first, rest):
        return "get"
    if phrasal := _PHRASAL.get(" ".join([first, *rest[:1]])):
        return phrasal
    if len(rest) > 1 and rest[0] in english.PARTICLES and rest[1] in ARTICLES:
        return ACTIONS.get(stem(first), "other")
    if english.is_plural(first) or _NOUN.search(first):  # A noun, as in `updates of a project`.
        return None
    if first == "stop" and rest and rest[0].endswith("ing"):
        return "delete"
    if rest[1:] and _REMOVAL.intersection(rest[1:-1]) and rest[0] in ARTICLES and first != "set":
        return "delete"  # As in `take a tag off a post`.
    if first == "put" and {"in", "into", "on"}.intersection(rest):
        return "create"
    if first in ("make", "take") and rest and rest[-1] in _STATES:
        return "update"
    if known := ACTIONS.get(stem(first)):
        return known
    if first.startswith("un") and rest and not any(map(english.is_plural, rest[:2])):
        return "delete"  # As in `unstar a repository`, but not `unpaid invoices`.
    if first in english.OTHER_VERBS and rest and rest[0] not in _AFTER_A_NOUN:
        return None if first in english.VERBS_OR_NOUNS and english.is_plural(rest[0]) else "other"
    # What comes before `a branch` or `on an issue` is a verb.
    has_object = any(
        link in ("on", "to", "with") and word in ARTICLES for link, word in pairwise(rest[:2])
    )
    return "other" if has_object or (rest and rest[0] in ARTICLES | {"me"}) else None
