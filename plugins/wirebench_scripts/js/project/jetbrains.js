// The `client`, `request` and `response` of a script in a `.http` file.
const run = require("core/run");
const { scope } = require("core/variables");
const { grant } = require("project/grants");
const { AssertionError } = require("expect/assertion");
const { scopes } = require("postman/scopes");

function responseOf({ code, header, text }) {
  const valuesOf = (name) => header.filter(({ key }) => key.toLowerCase() === name.toLowerCase()).map(({ value }) => value);
  const mimeType = (valuesOf("content-type")[0] ?? "").split(";")[0].trim();
  return run.partial("response", {
    status: code,
    contentType: { mimeType },
    headers: { valuesOf, valueOf: (name) => valuesOf(name)[0] ?? null },
    get body() { return /json$/.test(mimeType) ? JSON.parse(text) : text; },
  });
}

exports.begin = (given) => {
  const { variables, environment } = scopes();
  const store = { get: (name) => variables.get(name) ?? null, set: variables.set, clear: variables.unset };
  const client = {
    global: run.partial("client.global", { ...store, isEmpty: () => !scope("local").names().length, clearAll: variables.clear }),
    test: run.test,
    log: run.console.log,
    exit: run.halt,
    assert(holds, message) {
      if (!holds) throw new AssertionError(message ?? "expected the condition to hold");
    },
  };
  const request = { method: given.request.method, variables: store, environment: { get: environment.get } };
  const globals = { secrets: grant(given), client: run.partial("client", client), request: run.partial("request", request) };
  return { globals: given.response ? { ...globals, response: responseOf(given.response) } : globals };
};
