"""Finds and loads the plugins, and calls them so that a broken one breaks only itself."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, ParamSpec, TypeVar

import pluggy
from msgspec import Struct

from wirebench_core import hookspecs
from wirebench_core.answers import HookError, guarded
from wirebench_core.errors import RefusedError, UsageError, WirebenchError, near_names
from wirebench_core.model.files import Protocol
from wirebench_core.toolbox.files import read_text, typed_path

GROUP = "wirebench"
HOOKSPECS_GROUP = "wirebench.hookspecs"
"""Modules in which a plugin declares hooks of its own. They load even while it is off."""

Status = Literal["active", "off", "broken", "incompatible", "clash"]

_Item = TypeVar("_Item")
_Parameters = ParamSpec("_Parameters")


class Plugin(Struct):
    name: str
    entry: EntryPoint | None = None
    """None for a plugin that was given as a file."""
    status: Status = "active"
    problem: str | None = None
    module: ModuleType | None = None
    protocol: Protocol | None = None


class Registry:
    def __init__(
        self,
        only: Sequence[str] = (),
        without: Sequence[str] = (),
        files: Sequence[Path | str] = (),
    ) -> None:
        """`only` names the protocols to keep, `without` the plugins to leave out.

        `files` are Python files to load as plugins. It is an error if one of those, or of `only`,
        cannot be loaded.
        """
        self._early_warnings: list[str] = []
        self.warn: Callable[[str], None] = self._early_warnings.append
        self.protocols: dict[str, Protocol] = {}
        self._manager = pluggy.PluginManager(GROUP)
        self._manager.add_hookspecs(hookspecs)
        self._callers: dict[tuple[str, str], Callable[..., Any]] = {}
        self._askers: dict[tuple[str, str], Callable[..., Any]] = {}
        self._implementers: dict[str, list[Plugin]] = {}
        installed = entry_points()
        self.found = [
            Plugin(entry.name, entry) for entry in _in_order(installed.select(group=GROUP))
        ]
        self._require_known([*only, *without])
        for entry in installed.select(group=HOOKSPECS_GROUP):
            try:
                self._manager.add_hookspecs(entry.load())
            except Exception as error:
                self.found.append(Plugin(entry.value, entry, "broken", _described(error)))
        for plugin in self.found:
            if plugin.name in without:
                plugin.status = "off"
            elif plugin.entry and plugin.status == "active":
                self._load(plugin, plugin.entry.load, only)
            if plugin.problem and plugin.name in only:
                raise _not_loaded(plugin)
            if plugin.problem:
                self.warn(f"The plugin '{plugin.name}' is not in use. {plugin.problem}")
        for file in files:
            self._load_file(typed_path(file))

    def report_to(self, warn: Callable[[str], None]) -> None:
        """Send warnings there, starting with those that arose before anyone listened."""
        self.warn = warn
        while self._early_warnings:
            warn(self._early_warnings.pop(0))

    def add(self, name: str, module: ModuleType) -> None:
        """Use a module as a plugin, as a test of it would."""
        self._add(name, lambda: module)

    def protocol(self, kind: str) -> Protocol:
        if kind not in self.protocols:
            raise unsupported(kind, "serves")
        return self.protocols[kind]

    def hooks_of(self, plugin: Plugin) -> list[str]:
        callers = self._manager.get_hookcallers(plugin.module) if plugin.module else None
        return sorted(caller.name for caller in callers or ())

    def implementers(self, hook: str) -> list[Plugin]:
        """The plugins that answer a hook, shipped ones first.

        Wrappers run around each of those. If there are only wrappers, one stands for them all.
        """
        if hook not in self._implementers:
            implementations = getattr(self._manager.hook, hook).get_hookimpls()
            plain = [own for own in implementations if not (own.wrapper or own.hookwrapper)]
            names = {own.plugin_name for own in plain or implementations[:1]}
            self._implementers[hook] = [it for it in self.found if it.module and it.name in names]
        return list(self._implementers[hook])

    def collect(
        self,
        hook: Callable[_Parameters, Iterable[_Item] | None],
        *positional: _Parameters.args,
        **arguments: _Parameters.kwargs,
    ) -> list[_Item]:
        """Join the answers to a hook that adds things. Pass its specification, and keywords.

        A plugin that raises is named in a warning, and adds nothing.
        """
        plugins = self.implementers(hook.__name__)
        return [
            item for plugin in plugins for item in self._items(plugin, hook.__name__, arguments)
        ]

    def blame(self, error: BaseException) -> str | None:
        """The plugin whose code was the last to run before an error."""
        import traceback

        if isinstance(error, HookError):
            return (error.__cause__ and self.blame(error.__cause__)) or error.plugin
        by_package = {
            _package(plugin.module.__name__): plugin for plugin in self.found if plugin.module
        }
        by_package.pop(_package(__name__), None)
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        packages = (_package(frame.f_globals.get("__name__", "")) for frame in reversed(frames))
        return next((by_package[name].name for name in packages if name in by_package), None)

    def _ask(self, plugin: Plugin, hook: str, arguments: dict[str, Any]) -> Any:
        """One plugin's answer to a hook, through any wrappers that other plugins have."""
        if (hook, plugin.name) not in self._askers:
            others = [other.module for other in self.implementers(hook) if other is not plugin]
            self._askers[hook, plugin.name] = self._manager.subset_hook_caller(hook, others)
        return self._askers[hook, plugin.name](**arguments)

    def _items(self, plugin: Plugin, hook: str, arguments: dict[str, Any]) -> list[Any]:
        try:
            answers = self._ask(plugin, hook, arguments)
            return [item for answer in answers for item in _listed(answer)]
        except WirebenchError as error:
            self.warn(f"The plugin '{plugin.name}' failed in {hook}. {error}")
        except Exception as error:
            self._note_crash(plugin, hook, error)
        return []

    def _for_kind(self, hook: str, kind: str | None) -> list[Plugin]:
        """The plugins that answer a hook, but for the protocols of other kinds."""
        return [
            plugin
            for plugin in self.implementers(hook)
            if not (kind and plugin.protocol) or plugin.protocol.kind == kind
        ]

    def _first(self, hook: str, kind: str | None = None, **arguments: object) -> Any:
        """The first answer, from the last plugin back. An error is raised only if none answers."""
        errors: list[Exception] = []
        for plugin in reversed(self._for_kind(hook, kind)):
            try:
                if (answer := self._ask(plugin, hook, arguments)) is not None:
                    return answer
            except WirebenchError as error:
                errors.insert(0, error)
            except Exception as error:
                self._note_crash(plugin, hook, error)
                errors.append(error)
        if errors:
            raise errors[0]
        return None

    def _of_kind(self, hook: str, kind: str) -> Callable[..., Any]:
        """A hook as one protocol implements it, along with any plugin that serves no protocol."""
        if (hook, kind) not in self._callers:
            self.protocol(kind)
            protocols = (plugin for plugin in self.found if plugin.module and plugin.protocol)
            others = [
                other.module for other in protocols if other.protocol is not self.protocols[kind]
            ]
            self._callers[hook, kind] = self._manager.subset_hook_caller(hook, others)
        return self._callers[hook, kind]

    def _note_crash(self, plugin: Plugin, hook: str, error: Exception) -> None:
        if not isinstance(error, RecursionError | UnicodeError):  # These are the input's fault.
            culprit = self.blame(error)  # It may be a wrapper of the plugin that was asked.
            plugin = next((other for other in self.found if other.name == culprit), plugin)
            problem = (
                error if isinstance(error, HookError) else f"{hook} raised {_described(error)}"
            )
            plugin.status, plugin.problem = "broken", str(problem)
            self.warn(f"The plugin '{plugin.name}' is broken: {plugin.problem}")

    def _require_known(self, names: Iterable[str]) -> None:
        known = [plugin.name for plugin in self.found]
        for name in names:
            if name not in known:
                hint = near_names(name, known) or " See 'wirebench plugins'."
                raise UsageError("plugin-not-found", f"There is no plugin '{name}'.{hint}")

    def _load_file(self, path: Path) -> None:
        module = ModuleType(f"wirebench_file_{path.stem}".replace(".", "_"))
        module.__file__ = str(path.absolute())
        source = read_text(path)

        def run() -> ModuleType:
            sys.modules[module.__name__] = module
            exec(compile(source, path.absolute(), "exec"), vars(module))
            return module

        self._add(path.stem, run)

    def _add(self, name: str, load: Callable[[], ModuleType]) -> None:
        """The user asked for this plugin by name, so going on without it would mislead."""
        self.found.append(plugin := Plugin(name))
        self._load(plugin, load, ())
        if plugin.status != "active" or not self.hooks_of(plugin):
            raise _not_loaded(plugin)

    def _load(self, plugin: Plugin, load: Callable[[], ModuleType], only: Sequence[str]) -> None:
        if self._manager.has_plugin(plugin.name):
            self._set_aside(plugin, "clash", "Another plugin has the same name.")
            return
        try:
            with redirect_stdout(sys.stderr):  # Stdout may be carrying JSON or MCP frames.
                plugin.module = guarded(self._manager, plugin.name, load())
                self._manager.register(plugin.module, plugin.name)
                self._forget_callers()
                self._manager.check_pending()
                if "wirebench_protocol" in self.hooks_of(plugin):
                    plugin.protocol = self._ask(plugin, "wirebench_protocol", {})
        except pluggy.PluginValidationError as error:
            self._set_aside(plugin, "incompatible", " ".join(str(error).split()))
        except (Exception, SystemExit) as error:
            self._set_aside(plugin, "broken", _described(error))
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
        self._forget_callers()

    def _forget_callers(self) -> None:
        for known in (self._callers, self._askers, self._implementers):
            known.clear()


def unsupported(kind: str, doing: str) -> RefusedError:
    return RefusedError(
        "unsupported-kind", f"No active plugin {doing} the kind '{kind}'. See 'wirebench plugins'."
    )


def _not_loaded(plugin: Plugin) -> UsageError:
    problem = plugin.problem or "It has no function with @hookimpl."
    return UsageError("plugin-not-loaded", f"The plugin '{plugin.name}' cannot be used. {problem}")


def _in_order(entries: Iterable[EntryPoint]) -> list[EntryPoint]:
    """The kernel's own verbs, then the plugins shipped with it, then the rest: the first wins."""
    entries = list(entries)
    own = next((entry for entry in entries if _package(entry.module) == __package__), None)
    shipped = own and own.dist
    return sorted(
        entries, key=lambda entry: (entry.dist is not shipped, entry is not own, entry.name)
    )


def _package(module_name: str) -> str:
    return module_name.partition(".")[0]


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _listed(answer: Any) -> Iterator[Any]:
    return iter(answer.items() if isinstance(answer, dict) else answer)
