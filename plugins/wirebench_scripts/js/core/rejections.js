// Finds the promises that end in a rejection which nothing handles.
//
// The engine tells nobody of these. So each promise that a script can make is watched. `then` and
// `await` both read a promise's `constructor`, and that read shows that someone has taken it on.
const run = require("core/run");

const WATCH = "$$watch";
const Native = Promise;
const AsyncFunction = (async () => {}).constructor;
const { then } = Native.prototype;
const taken = new WeakSet();
let rejected = new Map();

function watch(promise) {
  then.call(promise, undefined, (error) => rejected.set(promise, error));
  taken.delete(promise);
  return promise;
}

Object.defineProperty(Native.prototype, "constructor", {
  get() {
    taken.add(this);
    return Native;
  },
  set(value) {
    Object.defineProperty(this, "constructor", { value, writable: true, configurable: true });
  },
});

Native.prototype.then = function (...handlers) {
  taken.add(this); // A subclass has its own `constructor`.
  return watch(then.apply(this, handlers));
};

// `Promise.reject`, `Promise.all` and the like make theirs through this too.
const Watched = new Proxy(Native, {
  construct: (_, given, made) => (made === Watched ? watch(new Native(...given)) : Reflect.construct(Native, given, made)),
});
globalThis.Promise = Watched;

function compiles(source) {
  try {
    return Boolean(new AsyncFunction(source));
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}

/** A source that does the same, and whose async functions are watched. */
watch.source = (source) => {
  if (typeof source !== "string" || !/\b(?:async|eval)\b/.test(source) || !compiles(source)) return source;
  let rewritten;
  try {
    rewritten = require("core/async-functions").rewritten(source, WATCH);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
  if (rewritten !== undefined && compiles(rewritten)) return rewritten;
  run.console.warn("Await each async function of this script: an error in one that is not awaited goes unseen.");
  return source;
};

Object.defineProperty(globalThis, WATCH, { value: watch });
exports.watched = watch.source;

/** For an async function of ours that scripts call. */
exports.watching = (action) => (...given) => watch(action(...given));

/** The errors since this was last called. */
exports.unhandled = () => {
  const found = [...rejected].filter(([promise]) => !taken.has(promise));
  rejected = new Map();
  return found.map(([, error]) => error);
};
