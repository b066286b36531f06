"""Guards each hook of a plugin, so that a mistake in it is named and never passes for success."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial, wraps
from types import ModuleType
from typing import Any

import pluggy

from wirebench_core.model.collection import Collection
from wirebench_core.model.contract import Contract
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import AssertionResult, Defect, Diff, Validation
from wirebench_core.model.request import Draft
from wirebench_core.model.send import Additions
from wirebench_core.model.verb import Result


class HookError(Exception):
    """A hook returned what it may not, or tried to end the process."""

    def __init__(self, plugin: str, message: str) -> None:
        super().__init__(message)
        self.plugin = plugin


def guarded(manager: pluggy.PluginManager, name: str, module: ModuleType) -> ModuleType:
    """A module of the plugin's hooks alone. Raises for a hook that would never run."""
    hooks = ModuleType(module.__name__)
    for attribute, function in inspect.getmembers(module, inspect.isroutine):
        options = manager.parse_hookimpl_opts(module, attribute)
        if options is None:
            is_own = getattr(function, "__module__", None) == module.__name__
            is_hook = attribute.startswith("wirebench_") and hasattr(manager.hook, attribute)
            if is_own and is_hook and manager.parse_hookspec_opts(module, attribute) is None:
                raise pluggy.PluginValidationError(module, f"{attribute} lacks @hookimpl.")
        elif inspect.iscoroutinefunction(function):
            raise pluggy.PluginValidationError(module, f"{attribute} cannot be async.")
        elif options.get("wrapper") or options.get("hookwrapper"):
            setattr(hooks, attribute, function)
        else:
            setattr(hooks, attribute, _guard(name, options.get("specname") or attribute, function))
    return hooks


def _guard(plugin: str, hook: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: object, **keywords: object) -> object:
        try:
            answer = function(*arguments, **keywords)
            if inspect.isgenerator(answer):
                answer = list(answer)
        except SystemExit as error:
            raise HookError(plugin, f"sys.exit({error.code!r}) was called in {hook}") from error
        if answer is None or hook not in _CHECKS:
            return answer
        try:
            return _CHECKS[hook](answer)
        except TypeError as error:
            raise HookError(plugin, f"{hook} returned {error}") from None

    return call


def _one(kind: type, answer: object) -> Any:
    if not isinstance(answer, kind):
        raise TypeError(f"{type(answer).__name__} where {kind.__name__} belongs")
    return answer


def _many(kind: type, answer: object) -> list[Any]:
    if isinstance(answer, str | Mapping) or not isinstance(answer, Iterable):
        raise TypeError(f"{type(answer).__name__} where a list belongs")
    return [_one(kind, item) for item in answer]


def _headers(answer: object) -> list[tuple[str, str]]:
    pairs = [_many(str, header) for header in _many(object, answer)]
    if any(len(pair) != 2 for pair in pairs):
        raise TypeError("a header that is not a name and a value")
    return [(name, value) for name, value in pairs]


def _additions(answer: object) -> Additions:
    additions = _one(Additions, answer)
    _many(str, _one(Mapping, additions.variables).values())
    return Additions(headers=_headers(additions.headers), variables=additions.variables)


_CHECKS: dict[str, Callable[[object], object]] = {
    "wirebench_import": partial(_one, Contract),
    "wirebench_import_collection": partial(_one, Collection),
    "wirebench_generate": partial(_one, Draft),
    "wirebench_send": partial(_one, Exchange),
    "wirebench_validate": partial(_one, Validation),
    "wirebench_diff": partial(_one, Diff),
    "wirebench_compare_contracts": partial(_one, Result),
    "wirebench_lint": partial(_many, Defect),
    "wirebench_after_send": partial(_many, AssertionResult),
    "wirebench_before_send": _additions,
    "wirebench_sign": _headers,
}
