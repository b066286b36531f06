// The `pm` object.
//
// Given: `event` (`prerequest` or `test`), `request` (see `Request.plain`), `response` if there
// is one, `environmentName`, and `info` with the fields of `pm.info` and a `location`.
// Output: the `request` as the script left it, `next` (a name, or null) and `skip`.
const run = require("core/run");
const { expect } = require("expect/index");
const { load } = require("lib/index");
const legacy = require("postman/legacy");
const { List } = require("postman/lists");
const { Request, outgoing } = require("postman/request");
const { Response } = require("postman/response");
const { scopes } = require("postman/scopes");

function sendRequest(given, callback) {
  const request = outgoing((given instanceof Request ? given : new Request(given)).plain());
  const send = (done) =>
    run.send(request, (error, answer) => done(error ?? null, answer && new Response(answer), { cookies: new List(answer?.cookies) }));
  if (typeof callback === "function") return void send(callback);
  return new Promise((resolve, reject) => send((error, response) => (error ? reject(error) : resolve(response))));
}

function test(name, check) {
  if (typeof check === "function") run.test(name, check);
  else run.record(String(name), "passed");
  return pm;
}

test.skip = (name) => (run.skip(name), pm);
test.index = run.testCount;

let pm;

exports.begin = (given) => {
  const output = {};
  const { location = [], ...info } = given.info ?? {};
  const execution = {
    location: Object.assign(location, { current: given.owner }),
    setNextRequest: (name) => void (output.next = name === null || name === undefined ? null : String(name)),
  };
  if (given.event === "prerequest") {
    execution.skipRequest = () => {
      output.skip = true;
      run.halt();
    };
  }
  let request;
  pm = {
    ...scopes(given.environmentName),
    info: { eventName: given.event, ...info },
    // Most scripts never look at it.
    get request() {
      return (request ??= new Request({ ...given.request, id: info.requestId, name: info.requestName }));
    },
    set request(_) {},
    response: given.response ? new Response(given.response) : undefined,
    cookies: run.lacking("pm.cookies", new List(given.response?.cookies), ["jar"]),
    // It only draws a tab in Postman's window, and newman shows none either.
    visualizer: { set() {}, clear() {} },
    execution: run.lacking("pm.execution", execution, ["runRequest"]),
    require: load,
    expect,
    test,
    sendRequest,
  };
  run.lacking("pm", pm, ["vault"]);
  const globals = Object.assign(legacy.globals(pm), { pm, require: load });
  return {
    globals,
    afterSource: legacy.recordTests,
    end: () => (request && given.event === "prerequest" ? { ...output, request: request.plain() } : output),
  };
};
