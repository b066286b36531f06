"""The kernel's hooks as typed methods."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from wirebench_core import hookspecs
from wirebench_core.model.auth import Auth
from wirebench_core.model.base import Variant
from wirebench_core.model.contract import Contract, Document, Operation, Source
from wirebench_core.model.exchange import Exchange, Headers, Message
from wirebench_core.model.findings import (
    AssertionResult,
    Defect,
    Diff,
    Direction,
    Rules,
    Validation,
)
from wirebench_core.model.request import Container, Draft, Purpose
from wirebench_core.model.verb import Result, Tool, Verb
from wirebench_core.registry import Plugin, Registry, unsupported
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from collections.abc import Callable
    from random import Random

    from starlette.types import ASGIApp

    from wirebench_core.model.collection import Collection
    from wirebench_core.model.mocking import Inspected, Inspector, Service
    from wirebench_core.model.request import Request
    from wirebench_core.model.send import Additions, Send
    from wirebench_core.model.targets import Target
    from wirebench_core.sending.options import Sending, Sent
    from wirebench_core.toolbox.http import HttpRequest
    from wirebench_core.workbench import Workbench

__all__ = ["Plugins"]

_Verbs = dict[str, Verb[Any, Any]]


class Plugins(Registry):
    """The plugins in use: `Plugins(only=..., without=..., files=...)`."""

    def imports(self, kind: str) -> bool:
        """Whether an active protocol of that kind reads contracts."""
        readers = self.implementers("wirebench_import")
        return any(plugin.protocol and plugin.protocol.kind == kind for plugin in readers)

    def compile(self, source: Source, kind: str | None = None) -> Contract | None:
        return cast(Contract | None, self._first("wirebench_import", kind, source=source))

    def find_contract(self, source: Source) -> Document | None:
        return cast("Document | None", self._first("wirebench_find_contract", source=source))

    def import_collection(self, bench: "Workbench", source: Source) -> "Collection | None":
        found = self._first("wirebench_import_collection", bench=bench, source=source)
        return cast("Collection | None", found)

    def generate(
        self, contract: Contract, operation: Operation, arguments: JsonObject, purpose: Purpose
    ) -> Draft:
        draft: Draft | None = self._of_kind("wirebench_generate", contract.kind)(
            contract=contract, operation=operation, arguments=arguments, purpose=purpose
        )
        if draft is None:
            raise unsupported(contract.kind, "builds requests of")
        return draft

    def before_send(self, send: "Send") -> "list[Additions]":
        return cast("list[Additions]", self._manager.hook.wirebench_before_send(send=send))

    @property
    def has_signer(self) -> bool:
        return bool(self._manager.hook.wirebench_sign.get_hookimpls())

    def sign(self, send: "Send", request: "HttpRequest") -> Headers:
        answers = self._manager.hook.wirebench_sign(send=send, request=request)
        return [header for answer in answers for header in answer]

    def send(self, send: "Send") -> Exchange:
        kind = send.request.container.kind
        exchange: Exchange | None = self._of_kind("wirebench_send", kind)(send=send)
        if exchange is None:
            raise unsupported(kind, "sends requests of")
        return exchange

    def scripted_send(
        self,
        bench: "Workbench",
        request: "Request",
        sending: "Sending",
        send: "Callable[[Request, Sending], Sent]",
    ) -> "Sent | None":
        hook = self._manager.hook.wirebench_scripted_send
        return cast("Sent | None", hook(bench=bench, request=request, sending=sending, send=send))

    @property
    def has_added_observer(self) -> bool:
        """Whether a plugin that is not shipped with the kernel is handed each exchange."""
        names = {it.plugin_name for it in self._manager.hook.wirebench_after_send.get_hookimpls()}
        kernel = self.found[0].entry
        entries = (plugin.entry for plugin in self.found if plugin.name in names)
        return not all(entry and kernel and entry.dist is kernel.dist for entry in entries)

    def after_send(self, send: "Send", exchange: Exchange) -> list[AssertionResult]:
        """A plugin that raises here has an errored check, since the request is already sent."""
        results: list[AssertionResult] = []
        for plugin in self.implementers("wirebench_after_send"):
            try:
                answers = self._ask(
                    plugin, "wirebench_after_send", {"send": send, "exchange": exchange}
                )
                results += [result for answer in answers for result in answer]
            except (Exception, SystemExit) as error:
                results.append(AssertionResult.of_error("plugin", f"plugin {plugin.name}", error))
        return results

    def validate(
        self,
        contract: Contract,
        operation: Operation,
        message: Message,
        direction: Direction,
        status: int | None,
    ) -> Validation | None:
        validation: Validation | None = self._of_kind("wirebench_validate", contract.kind)(
            contract=contract,
            operation=operation,
            message=message,
            direction=direction,
            status=status,
        )
        return validation

    def diff(self, kind: str, expected: Message, actual: Message, rules: Rules) -> Diff | None:
        if kind not in self.protocols:
            return None
        hook = self._of_kind("wirebench_diff", kind)
        return cast(Diff | None, hook(expected=expected, actual=actual, rules=rules))

    def lint(self, kind: str, source: Source) -> list[Defect]:
        """Every plugin is asked, so that a team's rule hides none of the protocol's."""
        plugins = self._for_kind("wirebench_lint", kind)
        answers = (self._ask(plugin, "wirebench_lint", {"source": source}) for plugin in plugins)
        return [defect for answer in answers for defect in answer or ()]

    def compare_contracts(
        self, bench: "Workbench", container: Container, old: Contract, new: Contract
    ) -> Result | None:
        report: Result | None = self._first(
            "wirebench_compare_contracts", bench=bench, container=container, old=old, new=new
        )
        return report

    def mock(self, contract: Contract, source: Source, part: str | None) -> "Service | None":
        hook = self._of_kind("wirebench_mock", contract.kind)
        return cast("Service | None", hook(contract=contract, source=source, part=part))

    def inspect(self, app: "ASGIApp", server: "Inspected") -> "Inspector | None":
        return cast("Inspector | None", self._first("wirebench_inspect", app=app, server=server))

    def generated_value(
        self, name: str, arguments: tuple[str, ...], random: "Random"
    ) -> str | None:
        hook = self._manager.hook.wirebench_generated_value
        value = hook(name=name, arguments=arguments, random=random)
        return None if value is None else str(value)

    def fetch_secret(self, name: str, source: JsonObject) -> str:
        value: str | None = self._manager.hook.wirebench_fetch_secret(name=name, source=source)
        if value is None:
            raise unsupported(str(source.get("kind")), "fetches secrets of")
        return value

    def tools(self, bench: "Workbench") -> list[Tool]:
        return self.collect(hookspecs.wirebench_tools, bench=bench)

    def targets(self, bench: "Workbench") -> "list[Target]":
        return self.collect(hookspecs.wirebench_targets, bench=bench)

    def file_types(self) -> dict[str, type]:
        return dict(cast("list[tuple[str, type]]", self.collect(hookspecs.wirebench_file_types)))

    def variants(self, family: type[Variant]) -> dict[str, type[Variant]]:
        """The types of auth or of assertion, by tag. The first wins, unless it gives way."""
        if family not in self._variants:
            hook = "wirebench_auth_schemes" if family is Auth else "wirebench_assertions"
            members: dict[str, type[Variant]] = {}
            for plugin in self.implementers(hook):
                for member in self._items(plugin, hook, {}):
                    tag = getattr(getattr(member, "__struct_config__", None), "tag", None)
                    if not (isinstance(tag, str) and issubclass(member, family)):
                        self._leave_out(plugin, f"{member!r} is no {family.__name__} with a tag")
                    elif tag not in members or _gives_way(members[tag]):
                        members[tag] = member
                    elif not _gives_way(member):
                        self._leave_out(plugin, f"the type '{tag}' is taken")
            self._variants[family] = members
        return self._variants[family]

    def verbs(self) -> Iterator[Verb[Any, Any]]:
        """Every verb. A plugin's are imported only once those before them are used up."""
        for plugin in self.implementers("wirebench_verbs"):
            if plugin.name not in self._verbs:
                self._verbs[plugin.name] = self._read_verbs(plugin)
            yield from self._verbs[plugin.name].values()

    def verb(self, command: str) -> Verb[Any, Any] | None:
        known = next((own[command] for own in self._verbs.values() if command in own), None)
        return known or next((verb for verb in self.verbs() if verb.command == command), None)

    @cached_property
    def _verbs(self) -> dict[str, _Verbs]:
        return {}

    @cached_property
    def _variants(self) -> dict[type[Variant], dict[str, type[Variant]]]:
        return {}

    def _read_verbs(self, plugin: Plugin) -> _Verbs:
        earlier = [verb for own in self._verbs.values() for verb in own.values()]
        commands, tools = {verb.command for verb in earlier}, {verb.tool for verb in earlier}
        with redirect_stdout(sys.stderr):
            offered = self._items(plugin, "wirebench_verbs", {"plugins": self})
        own = {}
        for verb in offered:
            if not isinstance(verb, Verb):
                self._leave_out(plugin, f"{verb!r} was not declared with @verb")
            elif verb.command in commands or (verb.tool and verb.tool in tools):
                self._leave_out(plugin, f"the name of the command '{verb.command}' is taken")
            else:
                own[verb.command] = verb
        return own

    def _leave_out(self, plugin: Plugin, why: str) -> None:
        plugin.status, plugin.problem = "clash", f"A part of it is left out: {why}."
        self.warn(f"A part of the plugin '{plugin.name}' is left out: {why}.")


def _gives_way(member: type[Variant]) -> bool:
    return member.is_stub or member.gives_way
