"""Splits names and sentences into stems, and knows the English that every API uses."""

import re
from functools import lru_cache
from typing import Literal

from wirebench_core.toolbox.identifiers import unaccented

Words = tuple[str, ...]
Action = Literal["get", "list", "create", "update", "delete", "other"]

_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b)[a-z])|[\W_]+")
_PLURAL = re.compile(r"(?<=..)(?<![su])s$")
_ENDING = re.compile(r"(?<=...)(?:ie|ied|ing|ed|e|y)$|(?<=...[ts])ion$")
_DOUBLED = re.compile(r"(?<=..)([^aeiousl])\1$")


def split(text: str) -> list[str]:
    """At spaces, signs and changes of case, without accents."""
    return [word.casefold() for word in _BOUNDARY.split(unaccented(text)) if word]


@lru_cache(maxsize=16_384)
def stem(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", _PLURAL.sub("", word)))


def is_plural(word: str) -> bool:
    return bool(_PLURAL.search(word))


@lru_cache(maxsize=16_384)
def stems(text: str) -> Words:
    """Of the words that mean something."""
    return tuple(stem(word) for word in split(text) if word not in FILLERS)


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = _set("a an the my our this that some someone two")
LINKS = _set("of to for from in into on at by with as across inside within under about via using")
PARTICLES = _set("up down out off over away back")
FILLERS = (ARTICLES | LINKS) - _set("on") | _set(
    "i we you your it its s do does did can is are am be been have has there and or how what which"
    " where when please want need would like just one single specific specified given existing"
    " exist belong something their between"
)
SELF = frozenset(stems("me myself self current authenticated whoami"))
"""How contracts speak of the caller."""

_VERBS: dict[Action, str] = {
    "get": "get fetch read retrieve show view describe lookup look see check display inspect"
    " download load print",
    "list": "list search find query browse enumerate filter count",
    "create": "create add new insert make open post send submit register upload publish start"
    " generate write place book launch take attach schedule provision invite grant give",
    "update": "update edit modify change set patch put replace alter configure rename move mark"
    " close reopen archive unarchive enable disable activate deactivate turn toggle",
    "delete": "delete remove destroy erase cancel drop revoke clear purge terminate discard empty"
    " kick detach disconnect wipe",
}
ACTIONS = {stem(verb): action for action, verbs in _VERBS.items() for verb in verbs.split()}
PLAIN_VERBS = frozenset(
    stems(
        "get fetch retrieve show view describe lookup look see display read return list find browse"
        " enumerate create add new insert make post take update edit modify change set patch put"
        " alter delete remove destroy erase"
    )
)
"""They say only which action is meant. Any other verb is also looked for as a word."""
VAGUE = frozenset(stems("all every info information details data profile up"))
