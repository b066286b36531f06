"""Finds the plugins, and calls their hooks with types. A broken one is named, and the rest work."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any, Literal

import pluggy
from msgspec import Struct

from wirebench_core import hookspecs
from wirebench_core.errors import RefusedError, UsageError, near_names
from wirebench_core.model.contract import Contract, Operation, Source
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.files import Protocol
from wirebench_core.model.findings import Defect, Diff, Direction, Rules, Validation
from wirebench_core.model.request import Draft, Purpose
from wirebench_core.model.verb import Verb
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from wirebench_core.model.mocking import Inspected, Inspector, Service
    from wirebench_core.model.send import Send

GROUP = "wirebench"
_CORE = "core"

Status = Literal["active", "off", "broken", "incompatible", "clash"]


class Plugin(Struct):
    entry: EntryPoint
    status: Status = "active"
    problem: str | None = None
    module: object = None
    protocol: Protocol | None = None

    @property
    def name(self) -> str:
        return self.entry.name


class Plugins:
    """`only` names the protocols to keep, and `without` the plugins to leave out."""

    def __init__(self, only: Sequence[str] = (), without: Sequence[str] = ()) -> None:
        self._manager = pluggy.PluginManager(GROUP)
        self._manager.add_hookspecs(hookspecs)
        self._callers: dict[tuple[str, str], Callable[..., Any]] = {}
        self._verbs: dict[str, Verb[Any, Any]] = {}
        self.protocols: dict[str, Protocol] = {}
        self.found = [Plugin(entry) for entry in _entries_in_order()]
        self._require_known([*only, *without])
        for plugin in self.found:
            if plugin.name in without:
                plugin.status = "off"
            else:
                self._load(plugin, only)
        self._unread_verbs = [plugin for plugin in self.found if plugin.status == "active"]

    @property
    def all_active(self) -> bool:
        return all(plugin.status == "active" for plugin in self.found)

    def protocol(self, kind: str) -> Protocol:
        if kind not in self.protocols:
            raise _unsupported(kind, "serves")
        return self.protocols[kind]

    def hooks_of(self, plugin: Plugin) -> list[str]:
        callers = self._manager.get_hookcallers(plugin.module) if plugin.module else None
        return sorted(caller.name for caller in callers or ())

    def imports(self, kind: str) -> bool:
        """Whether an active protocol of that kind reads contracts."""
        own = (each for each in self.found if each.protocol is self.protocols.get(kind))
        return kind in self.protocols and "wirebench_import" in self.hooks_of(next(own))

    def compile(self, source: Source, kind: str | None = None) -> Contract | None:
        hook = self._hook("import", kind) if kind else self._manager.hook.wirebench_import
        contract: Contract | None = hook(source=source)
        return contract

    def generate(
        self,
        contract: Contract,
        operation: Operation,
        arguments: JsonObject,
        purpose: Purpose,
    ) -> Draft:
        draft: Draft | None = self._hook("generate", contract.kind)(
            contract=contract, operation=operation, arguments=arguments, purpose=purpose
        )
        if draft is None:
            raise _unsupported(contract.kind, "builds requests of")
        return draft

    def send(self, send: "Send") -> Exchange:
        kind = send.request.container.kind
        exchange: Exchange | None = self._hook("send", kind)(send=send)
        if exchange is None:
            raise _unsupported(kind, "sends requests of")
        return exchange

    def validate(
        self,
        contract: Contract,
        operation: Operation,
        message: Message,
        direction: Direction,
        status: int | None,
    ) -> Validation | None:
        validation: Validation | None = self._hook("validate", contract.kind)(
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
        diff: Diff | None = self._hook("diff", kind)(expected=expected, actual=actual, rules=rules)
        return diff

    def lint(self, kind: str, source: Source) -> list[Defect]:
        return list(self._hook("lint", kind)(source=source) or ())

    def mock(self, contract: Contract, source: Source, part: str | None) -> "Service | None":
        service: Service | None = self._hook("mock", contract.kind)(
            contract=contract, source=source, part=part
        )
        return service

    def inspect(self, app: "ASGIApp", server: "Inspected") -> "Inspector | None":
        inspector: Inspector | None = self._manager.hook.wirebench_inspect(app=app, server=server)
        return inspector

    def gather(self, hook: str, **arguments: object) -> list[Any]:
        """Join every plugin's answer to a hook that adds things, such as `wirebench_tools`."""
        answers = getattr(self._manager.hook, hook)(**arguments)
        return [item for answer in reversed(answers) for item in _items(answer)]

    def verbs(self) -> Iterator[Verb[Any, Any]]:
        """Every verb. A plugin's are imported only once those before them are used up."""
        yield from list(self._verbs.values())
        while self._unread_verbs:
            yield from self._read_verbs(self._unread_verbs.pop(0))

    def verb(self, command: str) -> Verb[Any, Any] | None:
        known = self._verbs.get(command)
        return known or next((verb for verb in self.verbs() if verb.command == command), None)

    def _require_known(self, names: Iterable[str]) -> None:
        known = [plugin.name for plugin in self.found]
        for name in names:
            if name not in known:
                hint = near_names(name, known) or " See 'wirebench plugins'."
                raise UsageError("plugin-not-found", f"There is no plugin '{name}'.{hint}")

    def _load(self, plugin: Plugin, only: Sequence[str]) -> None:
        if self._manager.has_plugin(plugin.name):
            self._set_aside(plugin, "clash", "Another plugin has the same name.")
            return
        try:
            with redirect_stdout(sys.stderr):  # Stdout may be carrying JSON or MCP frames.
                plugin.module = plugin.entry.load()
            self._manager.register(plugin.module, plugin.name)
            self._manager.check_pending()
            plugin.protocol = self._alone(plugin, "wirebench_protocol")
        except pluggy.PluginValidationError as error:
            self._set_aside(plugin, "incompatible", " ".join(str(error).split()))
        except (Exception, SystemExit) as error:
            self._set_aside(plugin, "broken", f"{type(error).__name__}: {error}")
        if plugin.protocol:
            self._admit(plugin, plugin.protocol, only)

    def _admit(self, plugin: Plugin, protocol: Protocol, only: Sequence[str]) -> None:
        if getattr(protocol, "api_version", None) != hookspecs.API_VERSION:
            problem = f"It was not written for plugin API {hookspecs.API_VERSION}."
            self._set_aside(plugin, "incompatible", problem)
        elif only and plugin.name not in only:
            self._set_aside(plugin, "off", None)
        elif protocol.kind in self.protocols:
            self._set_aside(plugin, "clash", f"Another plugin serves the kind '{protocol.kind}'.")
        else:
            self.protocols[protocol.kind] = protocol

    def _set_aside(self, plugin: Plugin, status: Status, problem: str | None) -> None:
        if plugin.module is not None and self._manager.get_plugin(plugin.name) is plugin.module:
            self._manager.unregister(name=plugin.name)
        plugin.status, plugin.problem, plugin.module = status, problem, None

    def _read_verbs(self, plugin: Plugin) -> list[Verb[Any, Any]]:
        try:
            offered = list(self._alone(plugin, "wirebench_verbs") or ())
        except Exception as error:
            plugin.status, plugin.problem = "broken", f"{type(error).__name__}: {error}"
            return []
        tools = {verb.tool for verb in self._verbs.values() if verb.tool}
        added = []
        for verb in offered:
            if verb.command in self._verbs or verb.tool in tools:
                plugin.status = "clash"
                plugin.problem = f"Its command '{verb.command}' is left out: the name is taken."
            else:
                self._verbs[verb.command] = verb
                added.append(verb)
        return added

    def _alone(self, plugin: Plugin, hook: str) -> Any:
        """One plugin's answer to a hook without arguments, so that a failure is its own."""
        implementations = getattr(self._manager.hook, hook).get_hookimpls()
        own = (each for each in implementations if each.plugin is plugin.module)
        with redirect_stdout(sys.stderr):
            return next((each.function() for each in own), None)

    def _hook(self, name: str, kind: str) -> Callable[..., Any]:
        """A hook as one protocol implements it, along with any plugin that wraps it."""
        if (name, kind) not in self._callers:
            self.protocol(kind)
            others = [
                plugin.module
                for plugin in self.found
                if plugin.module and plugin.protocol and plugin.protocol.kind != kind
            ]
            self._callers[name, kind] = self._manager.subset_hook_caller(
                f"wirebench_{name}", others
            )
        return self._callers[name, kind]


def _entries_in_order() -> list[EntryPoint]:
    """The kernel's own verbs, then the plugins shipped with it, then the rest: the first wins."""
    entries = list(entry_points(group=GROUP))
    shipped = next((entry.dist for entry in entries if entry.value.startswith(__package__)), None)
    return sorted(
        entries, key=lambda each: (each.dist is not shipped, each.name != _CORE, each.name)
    )


def _items(answer: Any) -> Iterable[Any]:
    return answer.items() if isinstance(answer, dict) else answer


def _unsupported(kind: str, doing: str) -> RefusedError:
    return RefusedError(
        "unsupported-kind", f"No active plugin {doing} the kind '{kind}'. See 'wirebench plugins'."
    )
