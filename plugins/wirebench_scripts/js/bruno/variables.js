// Bruno's scopes, and the filling of `{{names}}`.
const run = require("core/run");
const { lookUp, stepsOf } = require("core/values");
const { scope } = require("core/variables");

const BY_PRECEDENCE = ["data", "runtime", "request", "folder", "environment", "collection", "globals"];
const NAME = /\{\{([^}]+)\}\}/g;

function processVariable(name) {
  const value = scope("process").get(name);
  if (value !== null) return value;
  const advice = `If it may send that value, pass --allow-env ${name}.`;
  return run.refuse("variable-not-allowed", `The collection reads the process variable ${name}. ${advice}`);
}

/** A name may hold dots, or be a path into an object. */
function valueOf(name) {
  if (name.startsWith("process.env.")) return processVariable(name.slice("process.env.".length));
  for (const [first, ...steps] of [[name], stepsOf(name)]) {
    const holder = BY_PRECEDENCE.find((each) => scope(each).has(first));
    if (holder) return lookUp(scope(holder).get(first), steps).value;
  }
  return name.startsWith("$") ? require("lib/dynamic").make(name) : undefined;
}

/** An unknown name stays as it is, and so does one whose value leads back to it. */
function fill(text, within = []) {
  if (typeof text !== "string") return text;
  return text.replace(NAME, (whole, name) => {
    const value = within.includes(name) ? undefined : valueOf(name);
    if (value === undefined) return whole;
    return fill(typeof value === "object" ? JSON.stringify(value) : String(value), [...within, name]);
  });
}

function interpolate(value) {
  if (!value || typeof value !== "object") return fill(value);
  if (value instanceof Date) return value.toJSON();
  if (Array.isArray(value)) return value.map(interpolate);
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [fill(key), interpolate(each)]));
}

function checked(name) {
  if (!name || !/^[\w.-]*$/.test(name)) {
    throw new Error(`The variable name "${name}" has invalid characters. Use letters, digits, "-", "_" and ".".`);
  }
  return String(name);
}

const WORDS = { runtime: "", environment: "Env", collection: "Collection", globals: "GlobalEnv" };
const api = {
  interpolate,
  getProcessEnv: (name) => processVariable(String(name)),
  getFolderVar: (name) => interpolate(scope("folder").get(name)),
  getRequestVar: (name) => interpolate(scope("request").get(name)),
};
for (const [name, word] of Object.entries(WORDS)) {
  Object.assign(api, {
    [`has${word}Var`]: (key) => scope(name).has(String(key)),
    [`get${word}Var`]: (key) => interpolate(scope(name).get(String(key))),
    [`set${word}Var`]: (key, value) => scope(name)[value === undefined ? "unset" : "set"](checked(key), value),
    [`delete${word}Var`]: (key) => scope(name).unset(String(key)),
    [`getAll${word}Vars`]: () => scope(name).toObject(),
    [`deleteAll${word}Vars`]: () => scope(name).names().forEach((key) => scope(name).unset(key)),
  });
}

/** What `bru.runRequest` hands over, and takes back. */
const shared = () => Object.fromEntries(Object.keys(WORDS).map((name) => [name, scope(name).toObject()]));

function adopt(scopes) {
  for (const [name, values] of Object.entries(scopes)) {
    api[`deleteAll${WORDS[name]}Vars`]();
    for (const [key, value] of Object.entries(values)) scope(name).set(key, value);
  }
}

const all = () => Object.assign({}, ...BY_PRECEDENCE.toReversed().map((name) => scope(name).toObject()));

module.exports = { adopt, all, api, fill, interpolate, shared };
