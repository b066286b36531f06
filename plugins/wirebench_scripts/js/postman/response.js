// `pm.response`, and the assertion words for it.
const run = require("core/run");
const { isEqual, lookUp, stepsOf } = require("core/values");
const { LABEL, method, shown, word } = require("expect/assertion");
const { expect } = require("expect/index");
const { HeaderList, List } = require("postman/lists");

const BODY = Symbol.for("body");

class Response {
  /** From what `exchanges.response_of` makes. */
  constructor({ code, status, header, text, base64, size, responseTime, cookies }) {
    Object.assign(this, { code, status, responseTime, responseSize: size });
    this.headers = new HeaderList(header);
    this.cookies = new List(cookies);
    this[BODY] = { text, base64 };
  }

  get [LABEL]() { return "response"; }
  get to() { return expect(this).to; }
  text() { return this[BODY].text; }
  reason() { return this.status; }
  details() { return { name: this.status, detail: "", code: this.code }; }

  get stream() {
    const { text, base64 } = this[BODY];
    return require("lib/buffer").Buffer.from(base64 ?? text, base64 ? "base64" : "utf8");
  }

  json(reviver) {
    try {
      return JSON.parse(this.text().replace(/^\ufeff/, ""), reviver);
    } catch (error) {
      if (error instanceof SyntaxError) Object.assign(error, { name: "JSONError" });
      throw error;
    }
  }

  contentInfo() {
    const [contentType, ...parameters] = (this.headers.get("content-type") ?? "").split(/\s*;\s*/);
    const charset = parameters.find((each) => /^charset=/i.test(each))?.slice("charset=".length) ?? "utf8";
    return run.partial("contentInfo()", { contentType, charset });
  }

  size() {
    const header = String(this.headers).length;
    return { body: this.responseSize, header, total: this.responseSize + header };
  }

  toJSON() {
    const { code, status, responseTime, responseSize } = this;
    return { status, code, header: this.headers.toJSON(), responseTime, responseSize };
  }
}

function responseOf(assertion) {
  const { subject } = assertion.flags;
  if (!(subject instanceof Response)) assertion.reject(`expected ${shown(subject)} to be a response`);
  return subject;
}

function hasCode(assertion, wanted, fits = (code) => code === wanted) {
  const { code } = responseOf(assertion);
  assertion.assert(fits(code), () => `have status code ${wanted} but got ${code}`);
}

function hasReason(assertion, wanted) {
  const { status } = responseOf(assertion);
  assertion.assert(status.toUpperCase() === wanted.toUpperCase(), () => `have status reason '${wanted}' but got '${status}'`);
}

const CLASSES = { info: [1], success: [2], redirection: [3], clientError: [4], serverError: [5], error: [4, 5] };
for (const [name, digits] of Object.entries(CLASSES)) {
  word(name, function () {
    hasCode(this, digits.map((digit) => `${digit}XX`).join(" or "), (code) => digits.includes(Math.floor(code / 100)));
  });
}

const CODES = {
  accepted: 202, withoutContent: 204, badRequest: 400, "unauthorized unauthorised": 401,
  forbidden: 403, notFound: 404, notAcceptable: 406, rateLimited: 429,
};
for (const [names, code] of Object.entries(CODES)) {
  word(names, function () {
    hasCode(this, code);
  });
}

word("ok", function (subject) {
  if (subject instanceof Response) hasCode(this, 200);
  else this.assert(subject, () => "be truthy");
});

method("statusCode", 1, function (_, code) { hasCode(this, code); });
method("statusReason", 1, function (_, reason) { hasReason(this, reason); });
method("statusCodeClass", 1, function (_, digit) {
  hasCode(this, `${digit}XX`, (code) => Math.floor(code / 100) === digit);
});
method("status", 1, function (_, wanted) {
  if (typeof wanted === "string") hasReason(this, wanted);
  else hasCode(this, wanted);
});

method("header", 2, function (subject, name, ...value) {
  if (!(subject?.headers instanceof HeaderList)) responseOf(this);
  const found = subject.headers.one(name);
  if (!value.length || !found) this.assert(found, () => `have header '${name}'`);
  else this.assert(found.value === value[0], () => `have header '${name}' of ${shown(value[0])} but got '${found.value}'`);
});

method("cookie", 2, function (_, name, ...value) {
  this.assert(responseOf(this).cookies.has(name, ...value), () => `have cookie '${name}'`);
});

function parsed(assertion) {
  const response = responseOf(assertion);
  try {
    return { exists: true, value: response.json() };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return { exists: false };
  }
}

word("withBody", function () { this.assert(responseOf(this).text(), () => "have a body"); });
word("json", function () { this.assert(parsed(this).exists, () => "have a JSON body"); });

method("body", 1, function (_, wanted) {
  const text = responseOf(this).text();
  if (wanted === undefined) this.assert(text, () => "have a body");
  else if (wanted instanceof RegExp) this.assert(wanted.test(text), () => `have a body that matches ${wanted}`);
  else {
    const actual = typeof wanted === "object" ? parsed(this).value : text;
    this.assert(isEqual(actual, wanted), () => `have the body ${shown(wanted)} but got ${shown(text)}`);
  }
});

method("jsonBody", 2, function (_, path, ...value) {
  const body = parsed(this);
  if (path === undefined) return this.assert(body.exists, () => "have a JSON body");
  if (typeof path === "object") {
    return this.assert(isEqual(body.value, path), () => `have the JSON body ${shown(path)} but got ${shown(body.value)}`);
  }
  const found = lookUp(body.value, stepsOf(path));
  const detail = () => (value.length ? ` of ${shown(value[0])} but got ${shown(found.value)}` : "");
  this.assert(found.exists && (!value.length || isEqual(found.value, value[0])), () => `have the JSON property '${path}'${detail()}`);
});

for (const name of ["responseTime", "responseSize"]) {
  method(name, 1, function (subject, wanted) {
    this.flags.subject = responseOf(this)[name];
    if (wanted !== undefined) this.equal(wanted);
  });
}

module.exports = { Response };
