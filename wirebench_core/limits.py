"""The limits that several parts share. docs/limits.md lists every limit."""

__all__ = [
    "FILE_BYTES",
    "MESSAGE_BYTES",
    "MIB",
    "NESTING",
    "PAGES",
    "PROBLEMS",
    "RESPONSE_BYTES",
    "RESULT_CHARACTERS",
    "TIMEOUT_MS",
    "TOOLS",
]

MIB = 1024 * 1024

MESSAGE_BYTES = 16 * MIB
"""The largest message that is validated, queried or compared."""

RESPONSE_BYTES = 64 * MIB
"""The largest response that is read, after decompression, unless the request sets its own."""

FILE_BYTES = 64 * MIB
"""The largest contract document, project file or attachment."""

RESULT_CHARACTERS = 256 * 1024
"""The most text that one result carries."""

NESTING = 200
"""The deepest nesting of a document."""

PAGES = 1000
"""The most pages of one list that are read."""

PROBLEMS = 50
"""The most problems that one validation lists."""

TIMEOUT_MS = 30_000
"""The deadline of a send when nothing sets one; MCP clients give up after 60 seconds."""

EXPRESSION_SECONDS = 5.0
"""The longest that a user's query or regular expression may run."""

TOOLS = 128
"""The most tools that one MCP server lists, of every sort."""
