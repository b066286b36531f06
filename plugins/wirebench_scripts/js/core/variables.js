// The scopes of variables. Python keeps a copy, which outlives a script that had to be stopped.
const { parse, stringify } = JSON;
const scopes = new Map();

/** What is left of a value once its script has ended. */
function stored(value) {
  if (typeof value === "function" || typeof value === "symbol") return undefined;
  if (typeof value === "bigint") return String(value);
  try {
    return value && typeof value === "object" ? parse(stringify(value)) : value;
  } catch {
    return String(value);
  }
}

class Scope {
  #values;
  #changed = new Set();
  // A script gets its own copy of an object, so only `set` changes what later scripts see.
  #copies = new Map();

  constructor(values) {
    this.#values = new Map(Object.entries(values));
  }

  has(name) {
    return this.#values.has(name);
  }

  get(name) {
    const value = this.#values.get(name);
    if (typeof value !== "object" || this.#changed.has(name)) return value;
    if (!this.#copies.has(name)) this.#copies.set(name, stored(value));
    return this.#copies.get(name);
  }

  set(name, value) {
    this.#values.set(name, value);
    this.#changed.add(name);
  }

  unset(name) {
    if (this.#values.delete(name)) this.#changed.add(name);
  }

  names() {
    return [...this.#values.keys()];
  }

  toObject() {
    return Object.fromEntries(this.names().map((name) => [name, this.get(name)]));
  }

  commit(scope) {
    const changes = [...this.#changed].map((name) => {
      if (!this.has(name)) return { scope, name };
      const value = this.#values.get(name);
      // In newman, only `pm.variables` keeps an undefined.
      this.#values.set(name, value === undefined && scope === "local" ? value : (stored(value) ?? null));
      return { scope, name, value: this.#values.get(name) ?? null };
    });
    this.#changed.clear();
    this.#copies.clear();
    return changes;
  }
}

exports.scope = (name) => scopes.get(name) ?? scopes.set(name, new Scope({})).get(name);
exports.load = (all) => Object.keys(all).forEach((name) => scopes.set(name, new Scope(all[name])));
exports.commit = () => [...scopes].flatMap(([name, scope]) => scope.commit(name));
