"""A protocol's editors in the page, which otherwise offers `url`, lists of rows and text files."""

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.request import Form, FormRows


@hookimpl
def wirebench_forms():
    return [Form(kind="jsonrpc", rows=(FormRows("headers", "HTTP headers"),))]
