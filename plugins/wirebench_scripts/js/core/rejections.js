// Finds the chains of `then` that end in a rejection which nothing handles.
//
// The engine tells nobody of these. But `then` and `await` both read a promise's `constructor`,
// so that read shows that someone has taken it on.
const { then } = Promise.prototype;
const taken = new WeakSet();
let rejected = new Map();

Object.defineProperty(Promise.prototype, "constructor", {
  get() {
    taken.add(this);
    return Promise;
  },
  set(value) {
    Object.defineProperty(this, "constructor", { value, writable: true, configurable: true });
  },
});

Promise.prototype.then = function (...handlers) {
  const next = then.apply(this, handlers);
  then.call(next, undefined, (error) => rejected.set(next, error));
  taken.delete(next);
  return next;
};

/** The errors since this was last called. */
exports.unhandled = () => {
  const found = [...rejected].filter(([promise]) => !taken.has(promise));
  rejected = new Map();
  return found.map(([, error]) => error);
};
