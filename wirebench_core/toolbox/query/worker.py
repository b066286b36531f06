"""The process that `isolation` starts: it answers a query a line, and exits if one overruns."""

import faulthandler
import sys
from contextlib import suppress

import msgspec

from wirebench_core import limits
from wirebench_core.errors import WirebenchError
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.query.isolation import Answer, Question
from wirebench_core.toolbox.query.matches import Matches, Query

MEMORY_BYTES = 1024 * limits.MIB


def serve() -> None:
    _cap_memory()
    for line in sys.stdin.buffer:
        question = msgspec.json.decode(line, type=Question)
        # This watchdog is a native thread, so it fires even while native code holds the GIL.
        faulthandler.dump_traceback_later(question.seconds, exit=True)
        answer = _answer(question)
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.buffer.write(answer + b"\n")
        sys.stdout.buffer.flush()


def _cap_memory() -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # macOS refuses, as does a lower cap already set.
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


def _answer(question: Question) -> bytes:
    try:
        return jsontext.encode(Answer(_find(question.query, question.text)))
    except WirebenchError as error:
        code, message = error.code, error.message
    except MemoryError:
        code, message = "query-failed", "The expression ran out of memory. Select less."
    except Exception as error:  # The libraries let all kinds escape for a wrong operand.
        code, message = "query-failed", f"Cannot evaluate '{question.query.expression}': {error}."
    return jsontext.encode(Answer(error=(code, message)))


def _find(query: Query, text: str) -> Matches:
    if query.language == "jsonpath":
        from wirebench_core.toolbox.query import jsonpath_extensions

        return jsonpath_extensions.find(query.expression, jsontext.parse(text))
    from wirebench_core.toolbox import xmltext
    from wirebench_core.toolbox.query import xpath

    if query.language != "html" and media.format_of(text) == "json":
        from wirebench_core.toolbox.query import xpath31

        return xpath31.find_in_json(query, text)
    root = xmltext.parse_html(text) if query.language == "html" else xmltext.parse(text)
    found = xpath.find(query, root)
    if found is not None:
        return found
    from wirebench_core.toolbox.query import xpath31

    return xpath31.find(query, root)


if __name__ == "__main__":
    serve()
