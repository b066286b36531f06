"""Bytes as an argument: base64, or a `data:` URL that also gives a media type and a file name."""

import base64
import re
from typing import NamedTuple
from urllib.parse import unquote

from wirebench_core.errors import UsageError

OCTETS = "application/octet-stream"

_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)?((?:;[\w-]+=[^;,]*)*);base64,", re.ASCII)
_FILE_NAME = re.compile(r";(?:file)?name=([^;]*)")
_STANDARD_ALPHABET = str.maketrans("-_", "+/", " \t\r\n")


class Upload(NamedTuple):
    content: bytes
    content_type: str | None = None
    file_name: str | None = None


def is_data_url(argument: str) -> bool:
    return _DATA_URL.match(argument) is not None


def upload(argument: str, where: str) -> Upload:
    head = _DATA_URL.match(argument)
    encoded = argument[head.end() if head else 0 :].translate(_STANDARD_ALPHABET)
    try:
        content = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise UsageError(
            "invalid-input",
            f"{where} is a file, so give its bytes as base64, "
            "or as data:TYPE;name=FILE;base64,BYTES to set its type and name too.",
        ) from None
    if head is None:
        return Upload(content)
    name = _FILE_NAME.search(head[2])
    return Upload(content, head[1], unquote(name[1]) if name else None)
