// Timers. Python does the waiting, so that Ctrl-C ends it.
const run = require("core/run");

const pending = new Map();
let lastId = 0;

function add(callback, delay, values, repeats) {
  if (typeof callback !== "function") return undefined;
  const every = delay >= 1 && delay < 2 ** 31 ? Number(delay) : 1;
  pending.set(++lastId, { id: lastId, callback, values, repeats, every, due: performance.now() + every });
  return lastId;
}

function next() {
  let first;
  for (const timer of pending.values()) if (!first || timer.due < first.due) first = timer;
  return first;
}

const remove = (id) => void pending.delete(id);

exports.clear = () => pending.clear();
exports.untilNext = () => (pending.size ? Math.max(0, next().due - performance.now()) : undefined);

exports.fire = () => {
  const timer = next();
  if (timer.repeats) timer.due = performance.now() + timer.every;
  else remove(timer.id);
  run.guarded(() => timer.callback(...timer.values));
};

exports.globals = {
  setTimeout: (callback, delay, ...values) => add(callback, delay, values, false),
  setInterval: (callback, delay, ...values) => add(callback, delay, values, true),
  setImmediate: (callback, ...values) => add(callback, 0, values, false),
  clearTimeout: remove,
  clearInterval: remove,
  clearImmediate: remove,
};
