// What a project's script may read of secrets and of the process's variables.
//
// A property reaches a script with `${secret:name}` still in it, and is filled only when it is read.
const run = require("core/run");
const { scope } = require("core/variables");

const GUARDED = /\$\{(secret:|#System#)(\w+)\}/g;
let given = { secrets: {}, process: {} };

function secret(wanted) {
  const name = String(wanted).toUpperCase();
  if (!Object.hasOwn(given.secrets, name)) {
    run.refuse("script-secret-denied", `The script reads the secret ${name}. If it may, add that name to \`scripts.secrets\`.`);
  }
  return given.secrets[name] ?? run.refuse("secret-missing", `The script needs a secret. Set WIREBENCH_SECRET_${name}.`);
}

function variable(name) {
  if (given.process[name] !== null) return given.process[name] ?? "";
  return run.refuse("variable-not-allowed", `The script reads the process variable ${name}. If it may, pass --allow-env ${name}.`);
}

const Scope = Object.getPrototypeOf(scope("local"));
const stored = Scope.get;
const filled = (value, fill) => (typeof value === "string" ? value.replace(GUARDED, fill) : value);

Scope.get = function (name) {
  return filled(stored.call(this, name), (_, kind, key) => (kind === "secret:" ? secret(key) : variable(key)));
};

// A script that lists all the variables has not asked for any one secret.
Scope.toObject = function () {
  const granted = (whole, kind, key) => (kind === "secret:" ? given.secrets[key.toUpperCase()] : given.process[key]) ?? whole;
  return Object.fromEntries(this.names().map((name) => [name, filled(stored.call(this, name), granted)]));
};

/** Call before each script. Returns its `secrets` global. */
exports.grant = (input) => {
  given = input;
  require("core/variables").load({ process: input.process });
  return { get: secret };
};

/** The parts in which `after` differs from `before`. */
exports.edits = (before, after) =>
  Object.fromEntries(Object.entries(after).filter(([part, value]) => JSON.stringify(value) !== JSON.stringify(before[part])));

exports.withQuery = ({ url, query }) => {
  const fields = (query ?? []).map(([name, value]) => (value ? `${name}=${value}` : name)).join("&");
  return fields ? url + (url.includes("?") ? "&" : "?") + fields : url;
};

/** The edits of an API in which the query is a part of the URL. */
exports.urlEdits = (before, after) => {
  const edits = exports.edits(before, after);
  if ("other" in edits) run.unsupported("A change to the auth, or to a body of this kind,");
  return "url" in edits ? { ...edits, query: [] } : edits;
};
