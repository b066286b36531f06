"""What one operation does, and to what, as its method, path, name and summary tell."""

import re
from itertools import chain, dropwhile, takewhile

from msgspec import Struct

from wirebench_commands.search import words as english
from wirebench_commands.search.words import ACTIONS, Action, Words, is_plural, split, stem, stems
from wirebench_core.model.contract import OperationEntry

_DESCRIPTION_CHARACTERS = 600
_TITLE_CHARACTERS = 120

_MARKUP = re.compile(r"<[^<>]*>|\]\([^()]*\)")
_SENTENCE_END = re.compile(r"\.\s|\n\n")
_NOT_A_NOUN = re.compile(r"\{[^{}]*\}|\.(?:json|xml)$|^v?\d[\w.-]*$")
_ENDS_IN_VARIABLE = re.compile(r"\}(?:\.\w+)?/?(?:#.*)?$")
_OWN_PATH = re.compile(r"/(?:@?me|my|self|myself)\b|^/user(?:/|$)")
_RETIRED = re.compile(r"deprecated|\(legacy\)", re.I)
_BY_METHOD: dict[str, Action] = {"PUT": "update", "PATCH": "update", "DELETE": "delete"}


class Card(Struct, frozen=True, array_like=True):
    """One operation, in stems. The examples are for `POST /issues/{id}/labels`, `Add a label`."""

    action: Action
    titles: tuple[Words, ...]
    """Its summary and its name."""
    objects: tuple[Words, ...]
    """What the verb of each title acts on: `label`."""
    subject: Words
    """The last noun of its path, or else the object of its name: `label`."""
    scope: tuple[Words, ...]
    """The other nouns: `issue`."""
    is_about_self: bool
    is_deprecated: bool


def headline(entry: OperationEntry) -> str:
    """The summary, or else the first sentence of the description."""
    return entry.summary or " ".join(_SENTENCE_END.split(description(entry))[0].split())


def description(entry: OperationEntry) -> str:
    return _MARKUP.sub(" ", entry.description[:_DESCRIPTION_CHARACTERS]).strip()


def titles(entry: OperationEntry) -> list[list[str]]:
    """The words of the summary and of the name."""
    return [split(text[:_TITLE_CHARACTERS]) for text in (headline(entry), entry.name) if text]


def nouns(entry: OperationEntry) -> list[Words]:
    """The words of each fixed part of the path, with `configmaps` split as a title splits it."""
    joined = {stem("".join(run)): run for title in titles(entry) for run in english.runs(title)}
    parts = (_NOT_A_NOUN.sub("", part) for part in _path(entry).split("/"))
    return [
        tuple(chain(*(joined.get(stem(word), [word]) for word in words)))
        for part in parts
        for words in map(split, part.split("."))
        if words
    ]


def card(entry: OperationEntry, path: list[Words]) -> Card:
    """`path` holds those of its nouns that tell it from other operations."""
    named = titles(entry)
    bare = list(map(_without_verb, named))
    phrases = list(map(_phrases, bare))
    found = [each for noun in path if (each := stems(" ".join(noun)))]
    *scope, subject = found or (phrases[-1][::-1] if phrases else [()])
    if scope and path and all(map(_is_verb, path[-1])):  # As in /users/search.
        subject = scope.pop() + stems(" ".join(_without_verb(list(path[-1]))))
    spellings = frozenset(chain(*named, *path))
    return Card(
        action=_action(entry),
        titles=tuple(stems(" ".join(title)) for title in bare),
        objects=tuple(each[0] for each in phrases),
        subject=subject,
        scope=tuple(filter(None, scope)),
        is_about_self=bool(english.SELF & spellings or _OWN_PATH.search(_path(entry))),
        is_deprecated=bool(_RETIRED.search(f"{headline(entry)} {description(entry)[:40]}")),
    )


def _path(entry: OperationEntry) -> str:
    return str(entry.listing.get("path", ""))


def _phrases(title: list[str]) -> list[Words]:
    """The object and what follows: `ads` and `campaign id` for `GetAdsByCampaignId`."""
    words = list(dropwhile(english.FILLERS.__contains__, title))
    first = list(takewhile(lambda word: word not in english.LINKS, words))
    return [stems(" ".join(first)), stems(" ".join(words[len(first) :]))]


def _without_verb(title: list[str]) -> list[str]:
    """Only the first plain verb goes, so that `create post` keeps its noun."""
    words = [word for word in title if stem(word) not in english.VAGUE]
    for at, word in enumerate(words):
        if stem(word) in english.PLAIN_VERBS and (not at or not is_plural(word)):
            return words[:at] + words[at + 1 :]
    return words


def _is_verb(word: str) -> bool:
    return stem(word) in english.VAGUE or (stem(word) in ACTIONS and not is_plural(word))


def _action(entry: OperationEntry) -> Action:
    """The method decides, except that a POST may do anything, and so its words do."""
    method, path = str(entry.listing.get("method", "")), _path(entry)
    is_item = bool(_ENDS_IN_VARIABLE.search(path))
    # A name that only repeats the method, as in PostCustomers, says nothing.
    name = [word for at, word in enumerate(split(entry.name)) if at or word != method.lower()]
    opening = split(headline(entry))[:1]
    verbs = (ACTIONS.get(stem(word)) for word in (*opening, *name[:2], *name[-1:]))
    said = next(filter(None, verbs), None)
    if entry.safe or said == "get":
        last = split(_NOT_A_NOUN.sub("", path.rstrip("/").rpartition("/")[2]))[-1:]
        thing = last or takewhile(lambda word: word not in english.LINKS, name[1:])
        is_many = said == "list" or any(map(is_plural, thing))
        return "list" if is_many and not is_item else "get"
    if method in _BY_METHOD and (method, said) != ("PUT", "create"):
        return _BY_METHOD[method]
    if said or method != "POST":
        return said or "other"
    return "update" if is_item else "create" if is_plural(path.rstrip("/")) else "other"
