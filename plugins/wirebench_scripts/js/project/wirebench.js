// Wirebench's own API.
//
// Output: `edits` to the request, `next`, `skip`, values to `conceal`, and an XPath to `select`.
const run = require("core/run");
const { scope } = require("core/variables");
const { edits, grant } = require("project/grants");
const { expect } = require("project/matchers");

const MAX_VALUES = 100;
const MAX_VALUE_CHARACTERS = 65536;
const bytes = (...given) => require("lib/buffer").Buffer.from(...given);
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** Over pairs, which it changes in place. */
function list(pairs, isOpen, fold = (name) => name.toLowerCase()) {
  const getAll = (name) => pairs.filter(([key]) => fold(key) === fold(name)).map(([, value]) => value);
  const reading = {
    getAll,
    get: (name) => getAll(name)[0],
    has: (name) => getAll(name).length > 0,
    list: () => pairs.map(([name, value]) => ({ name, value })),
    toObject: () => Object.fromEntries(pairs.map(([name]) => [fold(name), getAll(name).join(", ")])),
  };
  const add = (name, value) => void pairs.push([String(name), String(value)]);
  const remove = (name) => void pairs.splice(0, pairs.length, ...pairs.filter(([key]) => fold(key) !== fold(name)));
  const writing = { add, delete: remove, set: (name, value) => (remove(name), add(name, value)) };
  return run.partial("A list's", isOpen ? { ...reading, ...writing } : reading);
}

function requestOf(kind, parts, isOpen) {
  const field = (part, read = (value) => value, write = String) => ({
    enumerable: true,
    get: () => (parts[part] === null ? undefined : read(parts[part])),
    set: (value) => void (parts[part] = write(value)),
  });
  // A script may change the parsed body in place, so it is written back at the end.
  let parsed;
  const json = { enumerable: true, get: () => (parsed ??= { value: JSON.parse(parts.body ?? "null") }).value, set: (value) => void (parsed = { value }) };
  function settle() {
    const text = parsed && JSON.stringify(parsed.value);
    let before;
    try {
      before = JSON.stringify(JSON.parse(parts.body ?? "null"));
    } catch {
      // It was no JSON before the script set it.
    }
    if (parsed && text !== before) parts.body = text;
    parsed = undefined;
  }
  const text = { enumerable: true, get: () => (settle(), parts.body ?? ""), set: (value) => void ((parsed = undefined), (parts.body = String(value))) };
  const headers = { value: list(parts.headers, isOpen), enumerable: true };
  const properties = {
    soap: () => ({ endpoint: field("url"), soapAction: field("soapAction"), headers, envelope: text }),
    grpc: () => ({ target: field("url"), method: field("method"), metadata: headers, message: json }),
  }[kind]?.() ?? {
    method: field("method"),
    url: field("url"),
    query: { value: list(parts.query ?? [], isOpen, String) },
    headers,
    body: { value: strict("request.body", Object.defineProperties({}, { text, json })) },
  };
  return { request: strict("request", Object.defineProperties({}, properties)), settle };
}

/** An assignment that would do nothing is an error. */
const strict = (name, target) =>
  new Proxy(run.partial(name, target), {
    set: (_, key, value) => (Object.hasOwn(target, key) && Reflect.set(target, key, value)) || run.unsupported(`Setting ${name}.${String(key)}`),
  });

function responseOf({ kind, response, answers }, output) {
  const { code, status, text, fault, result } = response;
  const headers = list(response.header.map(({ key, value }) => [key, value]), false);
  const shared = { status: code, statusText: status, headers, text, durationMs: response.responseTime };
  function select(expression, namespaces = {}) {
    const question = JSON.stringify([String(expression), namespaces]);
    if (Object.hasOwn(answers, question)) return answers[question];
    output.select ??= question;
    return run.halt();
  }
  const own = {
    soap: () => ({ envelope: text, fault: fault ?? undefined, select, ...(result === null ? {} : { body: result }) }),
    grpc: () => ({ status: { code, name: status, message: fault?.reason ?? "" }, metadata: headers, trailers: headers, message: text ? JSON.parse(text) : undefined }),
  }[kind]?.() ?? { json: () => JSON.parse(text) };
  return run.partial("response", { ...shared, ...own });
}

function digest(algorithm, make, encoding = "hex") {
  const { HASHES, hmac } = require("lib/hashes");
  const name = Object.hasOwn(HASHES, algorithm) ? algorithm : run.unsupported(`The hash '${algorithm}'`);
  return bytes(make(HASHES[name], (key, data) => hmac(name, key, data))).toString(encoding);
}

const crypto = run.partial("crypto", {
  hash: (algorithm, data, encoding) => digest(algorithm, (hash) => hash(bytes(data)), encoding),
  hmac: (algorithm, key, data, encoding) => digest(algorithm, (_, sign) => sign(bytes(key), bytes(data)), encoding),
  randomUUID: () => require("lib/uuid").v4(),
});
const base64 = (text) => bytes(text).toString("base64");
const encoding = run.partial("encoding", {
  base64,
  base64url: (text) => base64(text).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""),
  fromBase64: (text) => bytes(text, "base64").toString("utf8"),
  urlEncode: encodeURIComponent,
});

exports.begin = (given) => {
  const output = { conceal: [] };
  const parts = JSON.parse(JSON.stringify(given.request));
  const { request, settle } = requestOf(given.kind, parts, !given.response);
  // They count only once the script has run to its end, since a `select` starts it again.
  const values = new Map();
  function set(name, value, { secret } = {}) {
    const text = asText(value);
    if (!/^[A-Za-z_][\w.-]*$/.test(name) || text === undefined || text.length > MAX_VALUE_CHARACTERS || values.size >= MAX_VALUES) {
      run.refuse("script-value-invalid", `vars.set takes a plain name and a value of at most 64 KiB, ${MAX_VALUES} times.`);
    }
    values.set(name, text);
    if (secret) output.conceal.push(text);
  }
  function property(name) {
    const holder = ["environment", "collection"].find((each) => scope(each).has(name));
    return holder && require("postman/scopes").fill(scope(holder).get(name));
  }
  const [index, count] = given.iteration;
  const execution = { setNextRequest: (name) => void (output.next = name === null ? null : String(name)) };
  if (!given.response) execution.skipRequest = () => ((output.skip = true), run.halt());
  const globals = {
    request,
    expect,
    crypto,
    encoding,
    test: run.test,
    log: run.console.log,
    secrets: grant(given),
    vars: run.partial("vars", { set, get: (name) => values.get(name) ?? scope("vars").get(name) }),
    props: run.partial("props", { get: property }),
    iteration: { index, count, data: run.partial("iteration.data", { get: (name) => scope("data").get(name) }) },
    execution: run.partial("execution", execution),
  };
  if (given.response) globals.response = responseOf(given, output);
  function end() {
    if (output.select) return output;
    values.forEach((value, name) => scope("vars").set(name, value));
    settle();
    return given.response ? output : { ...output, edits: edits(given.request, parts) };
  }
  return { globals, end };
};
