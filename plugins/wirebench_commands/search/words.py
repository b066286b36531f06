"""Splits names and sentences into stems, and knows the English that every API uses."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

from wirebench_core.toolbox.identifiers import unaccented

Words = tuple[str, ...]
Action = Literal["get", "list", "create", "update", "delete", "other"]

_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b)[a-z])|[\W_]+")
_PLURAL = re.compile(r"(?<=..)(?<![su])s$|^(?:people|children)$")
_SINGULAR_IN_S = frozenset({"alias", "dns", "sms", "tls", "https", "news", "canvas"})
_ENDING = re.compile(r"(?<=...)(?:ie|ied|ing|(?<!e)ed|e|y)$|(?<=...[ts])ion$")
_DOUBLED = re.compile(r"(?<=..)([^aeiousl])\1$|(?<=...e)(l)l$")
_NOT_ITS_ROOT = frozenset({"setting", "listing", "recording", "rating", "meeting", "marketing"})


def split(text: str) -> list[str]:
    """At spaces, signs and changes of case, without accents."""
    return [word.casefold() for word in _BOUNDARY.split(unaccented(text)) if word]


@lru_cache(maxsize=16_384)
def stem(word: str) -> str:
    singular = word.removesuffix("s") if is_plural(word) else word
    if singular in _NOT_ITS_ROOT:
        return singular
    return _DOUBLED.sub(r"\1\2", _ENDING.sub("", singular))


def is_plural(word: str) -> bool:
    return word not in _SINGULAR_IN_S and bool(_PLURAL.search(word))


@lru_cache(maxsize=16_384)
def stems(text: str) -> Words:
    """Of the words that mean something."""
    return tuple(stem(word) for word in split(text) if word not in FILLERS)


def runs(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """Every two and three words in a row: each may be one word elsewhere."""
    return (words[at : at + size] for size in (2, 3) for at in range(len(words) - size + 1))


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = _set("a an the my our your this that these those some someone somebody two another")
LINKS = _set(
    "of to for from in into onto on at by with as across inside within under about via using"
    " between"
)
PARTICLES = _set("up down out off over away back")
FILLERS = (ARTICLES | LINKS) - _set("on") | _set(
    "i we you it its s do does did can is are am was were be been have has there and or how what"
    " which where when please want need would just one single specific specified given existing"
    " exist belong something their them if whether so any"
)
SELF = _set("me my mine myself self current authenticated whoami")
"""How contracts speak of the caller."""

_VERBS: dict[Action, str] = {
    "get": "get fetch read retrieve show view describe lookup look see check display inspect"
    " download load print tell obtain compare",
    "list": "list search find query browse enumerate filter count",
    "create": "create add new insert make open post send submit register upload publish start"
    " generate write place book launch take attach schedule provision invite grant give save"
    " store buy purchase raise append allocate enroll compose define",
    "update": "update edit modify change set patch put replace alter configure rename move mark"
    " close reopen archive unarchive enable disable activate deactivate turn toggle reconfigure"
    " adjust amend correct fix revise switch increase decrease extend overwrite restore"
    " recover undelete",
    "delete": "delete remove destroy erase cancel drop revoke clear purge terminate discard empty"
    " kill kick detach disconnect wipe unregister deregister uninstall forget dismiss withdraw",
}
ACTIONS = {stem(verb): action for action, verbs in _VERBS.items() for verb in verbs.split()}
READS: tuple[Action, ...] = ("get", "list")
VERBS_OR_NOUNS = _set(
    "ban block comment commit deploy fork import install link lock log merge pin push record refund"
    " run share sign star sync transfer trigger vote watch"
)
"""Before a plural they are nouns, as in `deploy keys`."""
OTHER_VERBS = VERBS_OR_NOUNS | _set(
    "accept acknowledge allow apply approve ask assign authorize capture clone complete confirm"
    " connect convert copy decline deny duplicate evict execute follow invoke join leave migrate"
    " mute notify pause pay react reboot redeem refresh reject remind render renew reply resend"
    " reset resize resolve restart resume retry revert say scale stop subscribe suspend upgrade"
    " validate verify void"
)
"""At the start of a query they ask for a change, with no article too, as in `merge PR`."""
PLAIN_VERBS = frozenset(
    stems(
        "get fetch retrieve show view describe lookup look see display read return list find browse"
        " enumerate create add new insert make post take update edit modify change set patch put"
        " alter delete remove destroy erase tell obtain adjust amend correct fix revise generate"
        " define"
    )
)
"""They say only which action is meant. Any other verb is also looked for as a word."""
VAGUE = frozenset(stems("all every everything info information details data up rid"))
