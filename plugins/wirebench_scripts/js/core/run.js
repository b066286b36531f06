// The script that is running: its tests, log, requests and first error.
const { inspect } = require("core/inspect");

const MAX_TESTS = 100000;
const MAX_LOG_LINES = 1000;
const MAX_LINE_CHARACTERS = 65536;
const HALT = Symbol("halt");
// The script's own frame is the outermost. `new Function` puts two lines before its source.
const LINE = /[^]*at anonymous \(<input>:(\d+)/;

let state;

/** If the source was compiled, `lines` has the written line of each of its own. */
exports.begin = (name, lines = []) => {
  state = { name, lines, tests: [], skipped: [], log: [], unlogged: 0, requests: [], open: new Set(), gaps: 0 };
};

exports.end = () => {
  for (const test of state.open) {
    if (test.awaited) record(test.label, "errored", "Its promise never settled.", "script-error");
    else state.skipped.push(`${test.label} (it never called its callback)`);
  }
  if (state.isWaiting && !state.halted) {
    state.error ??= { code: "script-error", message: `It awaits a promise that never settles (in ${state.name})` };
  }
  const { tests, skipped, log, unlogged, error } = state;
  if (unlogged) log.push(`(${unlogged} more left out, after ${MAX_LOG_LINES} lines)`);
  return { tests, skipped_tests: skipped, log, error };
};

const describe = (error) =>
  error instanceof Error ? `${error.name}: ${error.message}` : inspect(error);

function rethrowIfFatal(error) {
  if (error instanceof InternalError && error.message === "out of memory") throw error;
}

function fail(error) {
  rethrowIfFatal(error);
  if (error === HALT) return;
  const line = LINE.exec(error?.stack ?? "")?.[1] - 2;
  const place = line ? `${state.name}, line ${state.lines[line - 1] ?? line}` : state.name;
  state.error ??= { code: "script-error", message: `${describe(error)} (in ${place})` };
}

/** Call a script's function. What it throws or rejects with errors the script. */
exports.guarded = (action) => {
  try {
    const result = action();
    if (result instanceof Promise) result.catch(fail);
  } catch (error) {
    fail(error);
  }
};

/** The result of a script's source. If it is a promise, it must settle before the script ends. */
exports.awaited = (result) => {
  if (!(result instanceof Promise)) return result;
  const own = state;
  own.isWaiting = true;
  return result.finally(() => (own.isWaiting = false));
};

/** Error the script, even if it catches what this throws. */
exports.refuse = (code, message) => {
  state.gaps += 1;
  state.gap = { code, message };
  if (state.error?.code !== code) state.error = { code, message: `${message} (in ${state.name})` };
  throw new Error(message);
};

exports.unsupported = (what) =>
  exports.refuse("script-unsupported", `${what} is not supported. Rewrite the script without it.`);

const PROBED = new Set(["then", "toJSON", "default", "__esModule", "inspect"]);

/** A library of which only a part is written. Any other name in it errors. */
exports.partial = (name, library) =>
  new Proxy(library, {
    get: (target, key, receiver) =>
      key in target || typeof key === "symbol" || PROBED.has(key)
        ? Reflect.get(target, key, receiver)
        : exports.unsupported(`${name}.${key}`),
  });

/** Give an object the names that the real one has and this one lacks. */
exports.lacking = (name, target, keys) => {
  for (const key of keys) {
    Object.defineProperty(target, key, { get: () => exports.unsupported(`${name}.${key}`) });
  }
  return target;
};

/** End the script now, without an error. */
exports.halt = () => {
  state.halted = true;
  throw HALT;
};

exports.isHalted = () => state.halted;

function record(label, outcome, message, code) {
  if (state.halted) return;
  if (state.tests.length < MAX_TESTS) state.tests.push({ type: "script", label, outcome, message, code });
  else state.error ??= { code: "script-error", message: `Over ${MAX_TESTS} tests (in ${state.name})` };
}

exports.record = record;
exports.testCount = () => state.tests.length + state.skipped.length + state.open.size;
exports.skip = (name) => void state.skipped.push(String(name));

/** Run a test. Its function may return a promise, or take a callback. */
exports.test = (name, check) => {
  const test = { label: String(name) };
  const { open, gaps } = state;
  open.add(test);
  const settle = (hasFailed, error) => {
    rethrowIfFatal(error);
    if (!open.delete(test) || open !== state.open) return;
    if (state.gaps > gaps) record(test.label, "errored", state.gap.message, state.gap.code);
    else if (!hasFailed) record(test.label, "passed");
    else record(test.label, "failed", error?.name === "AssertionError" ? error.message : describe(error));
  };
  try {
    const result = check.length ? check((error) => settle(Boolean(error), error)) : check();
    test.awaited = result instanceof Promise && !check.length;
    if (result instanceof Promise) {
      result.then(() => test.awaited && settle(false), (error) => settle(true, error));
    } else if (!check.length) settle(false);
  } catch (error) {
    if (error === HALT) throw error;
    settle(true, error);
  }
};

/** Have Python's `Sender` send a request. The callback gets an error, or null and the answer. */
exports.send = (request, callback) => void state.requests.push({ request, callback });
exports.nextRequest = () => state.requests[0]?.request;

// What we would not or could not send says nothing about the service, so no script may excuse it.
const REFUSALS = /^(script-|unsupported-)|-not-allowed$|^read-only$/;

exports.answer = (failure, response) => {
  const { callback } = state.requests.shift();
  exports.guarded(() => {
    if (failure && REFUSALS.test(failure.code)) exports.refuse(failure.code, failure.message);
    return callback(failure && Object.assign(new Error(failure.message), failure), response);
  });
};

function log(...values) {
  if (state.log.length >= MAX_LOG_LINES) return void (state.unlogged += 1);
  const line = values.map((value) => (typeof value === "string" ? value : inspect(value))).join(" ");
  // It is not cut, since half of a secret would not be masked.
  state.log.push(line.length > MAX_LINE_CHARACTERS ? `(${line.length} characters)` : line);
}

exports.console = { log, info: log, warn: log, error: log, debug: log, table: log, dir: log, trace: log };
for (const name of ["clear", "time", "timeEnd", "group", "groupEnd"]) exports.console[name] = () => {};
