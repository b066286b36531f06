"""How the page edits a REST request."""

from wirebench_core.model.request import Form, FormRows
from wirebench_rest.wire import GROUPS

FORM = Form(
    kind="rest",
    rows=(
        FormRows("pathParams", "Path", GROUPS["path"], in_url=True),
        FormRows("query", "Query", GROUPS["query"]),
        FormRows("headers", "Headers", GROUPS["header"]),
    ),
    methods=("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"),
    bodies={
        "No body": {"kind": "none"},
        "JSON": {"kind": "raw", "language": "json", "file": "*.body.json"},
        "XML": {"kind": "raw", "language": "xml", "file": "*.body.xml"},
        "Text": {"kind": "raw", "language": "text", "file": "*.body.txt"},
        "Form": {"kind": "form", "fields": []},
        "Multipart": {"kind": "multipart", "parts": []},
        "File": {"kind": "binary", "source": None, "contentType": "application/octet-stream"},
        "GraphQL": {"kind": "graphql", "file": "*.graphql", "variables": "*.variables.json"},
    },
    blank={"method": "GET", "url": "/"},
)
