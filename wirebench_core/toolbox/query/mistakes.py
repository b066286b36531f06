"""Finds the mistakes in an expression that its results alone would not show."""

import re
from contextlib import suppress

from wirebench_core.errors import UsageError, near_names
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.query.matches import Language, Query

_OF_SYNTAX = ("is not JSONPath", "XPST0003", "XPST0017")
"""In the message of a failure that every document would give."""

_PLAIN_STEP = re.compile(r"""\.(\w[\w-]*+)(?!\$)|\[['"]([^'"\\$]+)['"]\]|\[\*\]|\.\*""")


def require_syntax(expression: str, language: Language | None = None) -> None:
    """Refuse with `query-failed` what no message could make valid."""
    expression = expression.strip()
    by_start: dict[str, Language] = {"$": "jsonpath", "/": "xpath"}
    if language := language or by_start.get(expression[:1]):
        _require_syntax(expression, language)
        return
    with suppress(UsageError):
        _require_syntax(expression, "xpath")
        return
    try:
        _require_syntax(expression, "jsonpath")
    except UsageError:
        _require_syntax(expression, "xpath")


def _require_syntax(expression: str, language: Language) -> None:
    """Only what the engines of this process cannot read costs a worker."""
    from wirebench_core.toolbox.query import isolation

    if language == "jsonpath":
        from wirebench_core.toolbox.query import jsonpath

        if not isinstance(jsonpath.compiled(expression), str):
            return
        query, text = Query(language, expression, {}), "{}"
    else:
        from wirebench_core.toolbox.query import xpath
        from wirebench_core.toolbox.query.xpath_syntax import syntax_of

        # The reply will say what a prefix means.
        prefixes = dict.fromkeys(syntax_of(expression).prefixes, "urn:any")
        if xpath.is_version_1(expression, prefixes):
            return
        own = {"xs", "fn", "map", "array", "math", "xml"}
        bound = {prefix: uri for prefix, uri in prefixes.items() if prefix not in own}
        query, text = Query(language, expression, bound), "<any/>"
    try:
        isolation.ask(query, text)
    except UsageError as error:
        if any(sign in error.message for sign in _OF_SYNTAX):
            raise


def absent_field(expression: str, document: Json) -> str | None:
    """Why a JSONPath found nothing, if that is a field that is not there, and no empty list."""
    nodes, at = [document], 1
    while expression.startswith("$") and (step := _PLAIN_STEP.match(expression, at)):
        nodes, name = [node for node in nodes if node not in (None, {}, [])], step[1] or step[2]
        objects = [node for node in nodes if isinstance(node, dict)]
        if name is None:
            lists = (node for node in nodes if isinstance(node, list))
            nodes = [item for each in (*lists, *map(dict.values, objects)) for item in each]
        elif nodes and not any(name in each for each in objects):
            hint = near_names(name, objects[0]) if objects else ""
            return f"{expression[:at]} has no '{name}'.{hint}"
        else:
            nodes = [each[name] for each in objects if name in each]
        at = step.end()
    return None
