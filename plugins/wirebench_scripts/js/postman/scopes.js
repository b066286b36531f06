// `pm.environment` and its kin, and the filling of `{{names}}`.
const { scope } = require("core/variables");
const { List } = require("postman/lists");

const BY_PRECEDENCE = ["local", "data", "environment", "collection", "globals"];
const MAX_PASSES = 19;
const NAME = /\{\{([^{}]*)\}\}/g;
// A variable that its file gives one of these types keeps it. Each scope has one `SCOPE.types`.
const CASTS = { string: String, number: Number, boolean: Boolean };

const holder = (scopes, name) => scopes.find((each) => scope(each).has(name));

function textOf(scopes, name) {
  const found = holder(scopes, name);
  if (!found) return name.startsWith("$") ? require("lib/dynamic").make(name) : undefined;
  const value = scope(found).get(name);
  return value === undefined ? "" : String(value);
}

/** Fill a text, or each text in an object. An unknown name stays as it is. */
function fill(value, scopes = BY_PRECEDENCE) {
  if (Array.isArray(value)) return value.map((each) => fill(each, scopes));
  if (value && typeof value === "object") {
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, fill(each, scopes)]));
  }
  for (let pass = 0; pass < MAX_PASSES && typeof value === "string" && value.includes("{{"); pass++) {
    const before = value;
    value = value.replace(NAME, (whole, name) => textOf(scopes, name) ?? whole);
    if (value === before) break;
  }
  return value;
}

/** It reads from the first of `scopes` that has a name, and writes to the very first. */
function variableScope(scopes, name) {
  const own = () => scope(scopes[0]);
  const types = () => scope(`${scopes[0]}.types`);
  const api = {
    name,
    has: (key) => Boolean(holder(scopes, String(key))),
    get: (key) => scope(holder(scopes, String(key)) ?? scopes[0]).get(String(key)),
    set(key, value, type) {
      if (type in CASTS) types().set(String(key), type);
      const cast = CASTS[types().get(String(key))];
      own().set(String(key), cast ? cast(value) : value);
    },
    unset(key) {
      own().unset(String(key));
      types().unset(String(key));
    },
    clear: () => own().names().forEach(api.unset),
    toObject: () => Object.assign({}, ...scopes.toReversed().map((each) => scope(each).toObject())),
    toJSON: () => ({ name, values: api.values.toJSON() }),
    replaceIn: (template) => fill(template, scopes),
    get values() {
      return new List(own().names().map((key) => ({ type: "any", value: own().get(key), key })));
    },
  };
  return api;
}

exports.fill = fill;
exports.scopes = (environmentName) => ({
  variables: variableScope(BY_PRECEDENCE),
  iterationData: variableScope(["data"]),
  environment: variableScope(["environment"], environmentName ?? undefined),
  collectionVariables: variableScope(["collection"]),
  globals: variableScope(["globals"]),
});
