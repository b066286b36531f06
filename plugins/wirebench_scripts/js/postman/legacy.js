// The globals that came before `pm`: `tests`, `responseBody`, `postman` and the libraries.
const run = require("core/run");
const { load } = require("lib/index");

// Postman's sandbox has Sugar, which adds to the built-in types. These are the parts in use.
const extend = (type, name, value) =>
  Object.defineProperty(type.prototype, name, { value, writable: true, configurable: true });

extend(String, "has", function (part) {
  return part instanceof RegExp ? part.test(this) : this.includes(part);
});
extend(Array, "first", function (count) {
  return count === undefined ? this[0] : this.slice(0, count);
});
extend(Array, "last", function (count) {
  return count === undefined ? this.at(-1) : this.slice(Math.max(0, this.length - count));
});
for (const unit of ["Years", "Months", "Weeks", "Days", "Hours", "Minutes", "Seconds"]) {
  extend(Date, `add${unit}`, function (count) {
    this.setTime(load("moment")(this).add(count, unit));
    return this;
  });
}

function requestOf({ request, info }) {
  const { body, headers } = request;
  const content = body && !body.isEmpty() ? body[body.mode] : {};
  return {
    id: info.requestId,
    name: info.requestName,
    description: request.description,
    method: request.method,
    url: String(request.url),
    headers: headers.toObject(true),
    data: content.toObject?.(true) ?? (body?.mode === "raw" ? content : {}),
  };
}

function postmanOf(pm, snapshots) {
  const postman = {
    setNextRequest: pm.execution.setNextRequest,
    getResponseHeader: (name) => pm.response?.headers.get(name),
    getResponseCookie: (name) => pm.cookies.one(name),
  };
  for (const [word, name] of [["Environment", "environment"], ["Global", "globals"]]) {
    const clear = (key) => {
      pm[name].unset(key);
      delete snapshots[name]?.[key];
    };
    postman[`get${word}Variable`] = pm[name].get;
    postman[`clear${word}Variable`] = clear;
    postman[`clear${word}Variables`] = () => Object.keys(pm[name].toObject()).forEach(clear);
    postman[`set${word}Variable`] = (key, value) => {
      const text = value || value === false ? value.toString() : value;
      pm[name].set(key, text);
      if (snapshots[name]) snapshots[name][key] = text;
    };
  }
  return postman;
}

exports.globals = (pm) => {
  const made = {};
  const { response } = pm;
  const globals = {
    tests: {},
    iteration: pm.info.iteration ?? 0,
    postman: postmanOf(pm, made),
    get environment() { return (made.environment ??= pm.environment.toObject()); },
    get globals() { return (made.globals ??= pm.globals.toObject()); },
    get data() { return (made.data ??= pm.iterationData.toObject()); },
    get request() { return (made.request ??= requestOf(pm)); },
    get _() { return require("lib/lodash").version3; },
    get CryptoJS() { return load("crypto-js"); },
    get tv4() { return load("tv4"); },
    get atob() { return load("atob"); },
    get btoa() { return load("btoa"); },
    get xml2Json() { return require("lib/xml2js").xml2Json; },
    get cheerio() { return load("cheerio"); },
    get Backbone() { return load("backbone"); },
  };
  if (pm.info.eventName !== "test") return globals;
  return Object.assign(globals, {
    responseBody: response?.text(),
    responseTime: response?.responseTime ?? NaN,
    responseCode: response?.details() ?? { code: NaN, name: "", details: "" },
    responseHeaders: Object.fromEntries(response?.headers.map(({ key, value }) => [key, value]) ?? []),
    responseCookies: pm.cookies.all(),
  });
};

exports.recordTests = () => {
  for (const [name, value] of Object.entries(globalThis.tests ?? {})) {
    if (value) run.record(name, "passed");
    else run.record(name, "failed", `expected ${value} to be truthy`);
  }
};
