"""A response that a user wrote or saved, as a reply."""

from collections.abc import Mapping

from wirebench_core.model.mocking import Reply
from wirebench_core.toolbox import media
from wirebench_mock.loading import Response
from wirebench_mock.templates import Template, header_text
from wirebench_mock.values import Value


class Written:
    def __init__(self, response: Response, usual_type: str | None) -> None:
        """`usual_type` is the Content-Type if the file's headers have none."""
        self.spec = spec = response.spec
        rows = [(row.name, row.value) for row in spec.headers if row.enabled]
        own_type = next((value for name, value in rows if name.lower() == "content-type"), None)
        self._headers = [
            (name, Template(value, spec.values))
            for name, value in rows
            if name.lower() != "content-type"
        ]
        content_type = own_type or usual_type or ""
        self._type = Template(content_type, spec.values)
        self._body = Template(response.text, spec.values, _format(spec.body, content_type))

    def reply(self, values: Mapping[str, Value | None]) -> Reply:
        content_type, body = encoded(self._body.fill(values), self._type.fill(values))
        headers = [(name, value.fill(values)) for name, value in self._headers]
        if content_type:
            headers.append(("Content-Type", content_type))
        return Reply(self.spec.status, headers, body)


def encoded(text: str, content_type: str) -> tuple[str, bytes]:
    """The Content-Type and the bytes, in the encoding that the type or the text declares."""
    content_type = header_text(content_type)
    name, parameters = media.media_type(content_type)
    try:
        content = text.encode(media.encoding_of(text[:200].encode(), content_type))
    except (UnicodeError, LookupError):
        return f"{name}; charset=utf-8", text.encode()
    # HTTP clients take a text with no charset for Latin-1.
    if name.startswith("text/") and "charset" not in parameters and not text.isascii():
        content_type += f"; charset={media.encoding_of(content)}"
    return content_type, content


def _format(body: str, content_type: str) -> media.Format:
    """A text that is served as a page, or as JSON, is escaped as one."""
    served = media.media_type(content_type)
    if body == "json" or (body == "text" and served.is_json):
        return "json"
    return "xml" if body == "xml" or served.is_xml or served.name == "text/html" else "text"
