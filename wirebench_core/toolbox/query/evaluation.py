"""Picks the language of a query, and the process that can safely run it."""

from collections.abc import Mapping

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.toolbox import media
from wirebench_core.toolbox.media import Body
from wirebench_core.toolbox.query.binding import Parts, bind
from wirebench_core.toolbox.query.matches import Language, Matches, Query, failed

EXPRESSION_CHARACTERS = 10_000


def evaluate(
    expression: str,
    message: Body,
    *,
    language: Language | None = None,
    namespaces: Mapping[str, str] | None = None,
) -> Matches:
    """Run an expression, or refuse with `query-failed`.

    The language defaults to XPath for a body that starts with `<`, and to JSONPath for any other.
    """
    if len(message.body) > limits.MESSAGE_BYTES:
        raise failed(
            f"The body is over {limits.MESSAGE_BYTES // limits.MIB} MiB. Query a smaller one."
        )
    if not 0 < len(expression.strip()) <= EXPRESSION_CHARACTERS:
        raise failed(f"Give an expression of 1 to {EXPRESSION_CHARACTERS:,} characters.")
    if message.text is None:
        raise failed("The body is binary. Only XML and JSON can be queried.")
    if not message.body:
        raise failed("The body is empty, so there is nothing to query. Check its status instead.")
    query = Query(
        language or _language_for(expression, message.text),
        expression.strip(),
        dict(namespaces or {}),
    )
    try:
        return _answer(query, message)
    except UsageError as error:
        if error.code == "query-failed":
            raise
        needs = {"invalid-json": "JSONPath needs JSON. ", "invalid-xml": "XPath needs XML. "}
        if query.language != "html" and "html" in message.content_type.lower():
            raise failed("The body is HTML. For XPath over it, set the language `html`.") from None
        raise failed(needs.get(error.code, "") + error.message) from None
    except UnicodeEncodeError:
        raise failed("The expression is not valid Unicode. Pass it as UTF-8.") from None
    except RecursionError:
        raise failed("The expression or the body is nested too deeply to query.") from None


def evaluate_bound(
    parts: Parts, message: Body, language: Language | None, namespaces: Mapping[str, str]
) -> Matches:
    """Like `evaluate`, for an expression that holds values."""
    if len(parts) == 1:
        return evaluate(parts[0][0], message, language=language, namespaces=namespaces)
    syntax = language or ("jsonpath" if parts[0][0].lstrip().startswith("$") else "xpath")
    expression = bind(parts, syntax)
    if syntax == "jsonpath":
        from wirebench_core.toolbox.query import jsonpath

        # A value is text, and JSONPath tells 7 from '7'. Either must find the item whose id it is.
        untyped = bind(parts, syntax, untyped=True)
        expression = expression if isinstance(jsonpath.compiled(untyped), str) else untyped
    return evaluate(expression, message, language=language, namespaces=namespaces)


def _language_for(expression: str, text: str) -> Language:
    """Each language is told by its first character, so a mix-up gets a message of its own."""
    start = expression.lstrip()[0]
    body = media.format_of(text)
    if body == "xml" and start == "$":
        raise failed("The message is XML, so it takes XPath. Write a path such as //*:Name.")
    if body == "json" and start == "/":
        raise failed("The message is JSON, so it takes JSONPath. Write a path such as $..name.")
    return "xpath" if body == "xml" else "jsonpath"


def _answer(query: Query, message: Body) -> Matches:
    if query.language == "jsonpath":
        from wirebench_core.toolbox.query import jsonpath

        found = jsonpath.find(query.expression, message.json)
    else:
        from wirebench_core.toolbox import xmltext
        from wirebench_core.toolbox.query import xpath

        found = None
        is_html = query.language == "html"
        is_markup = is_html or media.format_of(message.text or "") != "json"
        if is_markup and xpath.is_cheap(query, message):
            root = xmltext.parse_html(message.text or "") if is_html else message.xml
            found = xpath.find(query, root)
    if found is not None:
        return found
    from wirebench_core.toolbox.query import isolation

    return isolation.ask(query, message.text or "")
