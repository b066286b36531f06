"""Strips the types of a script, with TypeScript's own compiler. Types are not checked."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from wirebench_core.errors import ProjectError, RefusedError, missing_extra
from wirebench_core.limits import MIB
from wirebench_scripts.sandbox import Script

_SECONDS = 20
_TYPE_ARGUMENTS = re.compile(r"<[^;\n]{0,200}>\s*[(`]")
"""`f<T>(x)` is JavaScript too, with another meaning."""
_TRANSPILE = """(source) => {
  const compilerOptions = {
    target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.ESNext, sourceMap: true,
  };
  const done = ts.transpileModule(source, { compilerOptions, reportDiagnostics: true });
  const [fault] = done.diagnostics;
  if (!fault) {
    const lines = [];
    for (const each of ts.decodeMappings(JSON.parse(done.sourceMapText).mappings)) {
      while (lines.length <= each.generatedLine) lines.push(each.sourceLine + 1);
    }
    return JSON.stringify({ lines, code: done.outputText.replace(/^export \\{\\};$/m, "") });
  }
  const line = source.slice(0, fault.start).split("\\n").length;
  return JSON.stringify({ line, fault: ts.flattenDiagnosticMessageText(fault.messageText, " ") });
}"""

_thread = ThreadPoolExecutor(1)
"""A QuickJS context belongs to the thread that made it."""


@lru_cache(maxsize=1024)
def as_javascript(source: str, name: str) -> Script:
    """The compiler takes over a second to load, so a script that has no types goes without it."""
    try:
        import quickjs
    except ImportError:
        return Script(source, name)  # The sandbox says what is missing.
    with suppress(quickjs.JSException, ValueError):
        if not _TYPE_ARGUMENTS.search(source):
            _context().eval(f"(async () => {{}}).constructor({json.dumps(source)}) && 0")
            return Script(source, name)
    try:
        done = json.loads(_thread.submit(lambda: _compiler()(source)).result())
    except quickjs.JSException:
        raise RefusedError(
            "script-type-error", f"{name} is too much for the compiler. Simplify it."
        ) from None
    if "fault" in done:
        raise ProjectError("script-type-error", f"{name}, line {done['line']}: {done['fault']}")
    return Script(done["code"], name, tuple(done["lines"]))


def _context() -> Any:
    import quickjs

    context = quickjs.Context()
    context.set_time_limit(_SECONDS)
    context.set_memory_limit(512 * MIB)
    return context


@cache
def _compiler() -> Any:
    """dukpy carries the compiler. Its own engine has no time limit, so ours runs it."""
    try:
        from dukpy.tsc import TS_COMPILER
    except ImportError:
        raise missing_extra("script-unsupported", "A script with types", "typescript") from None
    context = _context()
    context.eval(Path(TS_COMPILER).read_text("utf-8"))
    return context.eval(_TRANSPILE)
