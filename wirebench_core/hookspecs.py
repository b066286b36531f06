"""Every hook that a plugin can implement.

A plugin is a module in the `wirebench` entry-point group, whose functions carry `@hookimpl`.
Every plugin is imported at every start, so it imports its real work inside its hooks.

A protocol plugin implements `wirebench_protocol` and the five hooks after it. Apart from
`wirebench_import`, it is asked only about its own kind.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from random import Random

    from starlette.types import ASGIApp

    from wirebench_core.model.auth import Auth
    from wirebench_core.model.checks import Assertion
    from wirebench_core.model.collection import Collection
    from wirebench_core.model.contract import Contract, Document, Operation, Source
    from wirebench_core.model.exchange import Exchange, Headers, Message
    from wirebench_core.model.files import Protocol
    from wirebench_core.model.findings import (
        AssertionResult,
        Defect,
        Diff,
        Direction,
        Rules,
        Validation,
    )
    from wirebench_core.model.mocking import Inspected, Inspector, Service
    from wirebench_core.model.request import Container, Draft, Form, Purpose, Request
    from wirebench_core.model.send import Additions, Send
    from wirebench_core.model.targets import Target
    from wirebench_core.model.verb import Result, Tool, Verb
    from wirebench_core.plugins import Plugins
    from wirebench_core.sending.options import Sending, Sent
    from wirebench_core.toolbox.http import HttpRequest
    from wirebench_core.toolbox.jsontext import JsonObject
    from wirebench_core.workbench import Workbench

__all__ = ["API_VERSION", "hookimpl", "hookspec", "wirebench_forms"]

API_VERSION = 1

hookspec = pluggy.HookspecMarker("wirebench")
hookimpl = pluggy.HookimplMarker("wirebench")


@hookspec(firstresult=True)
def wirebench_protocol() -> "Protocol | None":
    """Declare the kind of container that this plugin serves. Called once, when it is loaded."""


@hookspec(firstresult=True)
def wirebench_import(source: "Source") -> "Contract | None":
    """Compile a contract. Called on `import`, and whenever the cache lacks a stored contract.

    Return nothing if the source is not in your format, and the next plugin is asked.
    """


@hookspec(firstresult=True)
def wirebench_generate(
    contract: "Contract", operation: "Operation", arguments: "JsonObject", purpose: "Purpose"
) -> "Draft | None":
    """Turn arguments that fit `operation.input` into a request. Sends and saves nothing.

    For the `purpose` `call`, which `save` uses too, the request holds exactly the arguments. For
    `import` and `generate` they are samples, and the request may show more for a person to fill
    in. Returning nothing refuses with `unsupported-kind`.
    """


@hookspec(firstresult=True)
def wirebench_send(send: "Send") -> "Exchange | None":
    """Send `send.request` and return what came back, a fault or an error status included.

    Raise `SendError` if nothing came back. Returning nothing refuses with `unsupported-kind`.
    """


@hookspec(firstresult=True)
def wirebench_validate(
    contract: "Contract",
    operation: "Operation",
    message: "Message",
    direction: "Direction",
    status: int | None,
) -> "Validation | None":
    """Check a message against the contract, for `validate` and the `schema` assertion.

    Returning nothing leaves the message to be checked as JSON against the operation's schemas.
    """


@hookspec(firstresult=True)
def wirebench_diff(expected: "Message", actual: "Message", rules: "Rules") -> "Diff | None":
    """Compare two bodies by meaning, for goldens and `history diff`.

    Prepare them as the protocol needs, then call `toolbox.diff.compare`. Returning nothing
    compares them as they are.
    """


@hookspec(firstresult=True)
def wirebench_import_collection(bench: "Workbench", source: "Source") -> "Collection | None":
    """Read what another tool saved. Called by `import`, before `wirebench_import`.

    Return nothing if the source is not in your format.
    """


@hookspec(firstresult=True)
def wirebench_find_contract(source: "Source") -> "Document | None":
    """Return the contract that a source only points to, as a viewer's page does.

    Called before a new source is compiled. Get the document with `source.read`.
    """


@hookspec
def wirebench_before_send(send: "Send") -> "Additions | None":
    """Add headers or values to a send of any protocol, before its placeholders are filled.

    Raise `RefusedError` to stop it.
    """


@hookspec
def wirebench_sign(send: "Send", request: "HttpRequest") -> "Headers | None":
    """Return headers that sign an HTTP request. Their values are masked.

    `request` is final, with its auth and cookies. It is called again for a redirect within the
    origin, and never for one that leaves it. Token requests and WebSocket handshakes are not
    signed.
    """


@hookspec
def wirebench_after_send(send: "Send", exchange: "Exchange") -> "Iterable[AssertionResult] | None":
    """See the true response of any send, and return checks to join its assertions."""


@hookspec(firstresult=True)
def wirebench_scripted_send(
    bench: "Workbench",
    request: "Request",
    sending: "Sending",
    send: "Callable[[Request, Sending], Sent]",
) -> "Sent | None":
    """Run a request's `scripts` around `send`, which may be given a changed request.

    Also called for a request that has none, once `sending.memory` holds something. If every plugin
    returns nothing, a request with scripts is refused.
    """


@hookspec(firstresult=True)
def wirebench_generated_value(
    name: str, arguments: tuple[str, ...], random: "Random"
) -> str | None:
    """Make the value of `${$name}` or `${$name(a, b)}`. Called once for each send that has it.

    Return nothing for a name that is not yours. Draw from `random`, so that `--seed` repeats it.
    """


@hookspec(firstresult=True)
def wirebench_lint(source: "Source") -> "Iterable[Defect] | None":
    """Check a contract more strictly than its import does. Called by `lint`, after the import.

    The answers of all plugins join the import's own problems.
    """


@hookspec(firstresult=True)
def wirebench_compare_contracts(
    bench: "Workbench", container: "Container", old: "Contract", new: "Contract"
) -> "Result | None":
    """Report what a new version of a contract changes. Called by `import --update`, beforehand.

    The report's text and JSON join those of the import. Returning nothing leaves them out.
    """


@hookspec(firstresult=True)
def wirebench_mock(contract: "Contract", source: "Source", part: str | None) -> "Service | None":
    """Play the server of a contract. Called once for each mock that `wirebench mock` starts.

    `source` holds the documents of the contract. `part` is what a mock file narrows the contract
    to, if anything. Returning nothing leaves the container without a mock.
    """


@hookspec(firstresult=True)
def wirebench_inspect(app: "ASGIApp", server: "Inspected") -> "Inspector | None":
    """Put an inspection surface in front of a server. Called for each port of `mock --inspect`.

    If every plugin returns nothing, `--inspect` is refused.
    """


@hookspec
def wirebench_verbs(plugins: "Plugins") -> "Iterable[Verb[Any, Any]] | None":
    """Add commands and tools. Called once; keep the modules that declare them light."""


@hookspec
def wirebench_tools(bench: "Workbench") -> "Iterable[Tool] | None":
    """Add MCP tools that come from the project's files. Called again when those change."""


@hookspec
def wirebench_targets(bench: "Workbench") -> "Iterable[Target] | None":
    """Add systems that workflows can record and drive. Called when a workflow names a target."""


@hookspec
def wirebench_assertions() -> "Iterable[type[Assertion]] | None":
    """Add types of assertion. Called once, when a project file first holds an assertion."""


@hookspec(firstresult=True)
def wirebench_fetch_secret(name: str, source: "JsonObject") -> str | None:
    """Read one of a workspace's `secretSources`, once the user trusts them. The value is masked.

    Return nothing for a `kind` that is not yours.
    """


@hookspec
def wirebench_auth_schemes() -> "Iterable[type[Auth]] | None":
    """Add types of auth. Called once, when a project file first holds an `auth` key."""


@hookspec
def wirebench_file_types() -> "dict[str, type] | None":
    """Name the types of this plugin's own project files, to publish their JSON Schemas."""


@hookspec
def wirebench_forms() -> "Iterable[Form] | None":
    """Say how the page edits a kind of request. Without one, it goes by the file's type."""
