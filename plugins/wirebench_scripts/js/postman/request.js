// `pm.request`. It comes from Python and goes back in the plain form that `plain` describes.
const { withoutComments } = require("core/comments");
const { LABEL } = require("expect/assertion");
const { expect } = require("expect/index");
const { HeaderList, List } = require("postman/lists");
const { fill } = require("postman/scopes");
const { Url } = require("postman/url");

const text = (value) =>
  value === null || value === undefined ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);

class Body {
  constructor(given) {
    this.update(given);
  }

  update(given = {}) {
    Object.assign(this, typeof given === "string" ? { mode: "raw", raw: given } : given);
    for (const mode of ["urlencoded", "formdata"]) if (this[mode]) this[mode] = new List(this[mode]);
  }

  isEmpty() {
    const content = this[this.mode];
    return content instanceof List ? !content.count() : !content;
  }

  toString() {
    return ["raw", "urlencoded"].includes(this.mode) ? String(this[this.mode] ?? "") : "";
  }

  toJSON() {
    return JSON.parse(JSON.stringify({ ...this }));
  }
}

class Auth {
  constructor({ type, ...others }) {
    this.use(type, others[type]);
  }

  use(type, parameters) {
    this.type = type;
    this[type] = new List(parameters ?? this[type]);
  }

  update(parameters, type = this.type) {
    this[type] ??= new List();
    new List(parameters).each((row) => this[type].upsert(row));
  }

  parameters() {
    return this[this.type];
  }

  current() {
    return this.parameters().toObject();
  }
}

class Request {
  constructor(given) {
    this.update(typeof given === "string" ? { url: given } : { url: "", ...given });
    this.method ??= "GET";
    this.headers ??= new HeaderList();
  }

  update({ url, method, header, headers, body, auth, name, id, description }) {
    if (url !== undefined) this.url = new Url(url ?? "");
    if (method) this.method = String(method).includes("{{") ? method : String(method).toUpperCase();
    if (header ?? (headers instanceof List && headers)) this.headers = new HeaderList(header ?? headers);
    if (body) this.body = new Body(body);
    if (auth?.type) this.auth = new Auth(auth);
    Object.assign(this, name && { name }, id && { id }, description && { description });
  }

  get [LABEL]() { return "request"; }
  get to() { return expect(this).to; }
  addHeader(header) { this.headers.add(header); }
  upsertHeader(header) { this.headers.upsert(header); }
  removeHeader(header) { this.headers.remove(header.key ?? header); }
  getHeaders({ enabled, ignoreCase } = {}) { return this.headers.toObject(enabled, !ignoreCase); }
  forEachHeader(visit) { this.headers.all().forEach((header) => visit(header, this)); }
  addQueryParams(rows) { this.url.addQueryParams(rows); }
  removeQueryParams(rows) { this.url.removeQueryParams(rows); }
  clone() { return new Request(this.plain()); }

  authorizeUsing(type, parameters) {
    this.auth = type ? new Auth(typeof type === "string" ? { type, [type]: parameters } : type) : undefined;
  }

  toJSON() {
    return { ...this.plain(), url: new Url(this.url).toJSON() };
  }

  /** `{method, url: {base, query, variables}, header, body, auth}`; the last three as in format 2. */
  plain() {
    // A script may have put a text or a bare object in the place of any part.
    const url = new Url(this.url);
    const base = url.origin() + (url.path ? url.getPath(true) : "");
    const auth = this.auth?.type && new Auth(this.auth);
    return {
      method: String(this.method),
      url: { base, query: url.query.toJSON(), variables: url.variables.toJSON() },
      header: new HeaderList(this.headers).toJSON(),
      body: this.body ? new Body(this.body).toJSON() : undefined,
      auth: auth ? { type: auth.type, [auth.type]: auth.current() } : undefined,
    };
  }
}

function enabledRows(rows) {
  return (rows ?? []).filter((row) => !row.disabled).map((row) => ({
    key: text(row.key),
    value: Array.isArray(row.value) ? row.value.join(", ") : text(row.value),
    files: row.type === "file" ? [row.src ?? []].flat().map(text) : undefined,
    contentType: text(row.contentType),
    fileName: row.fileName ? text(row.fileName) : undefined,
  }));
}

function rawOf({ raw, options }, type) {
  const language = text(options?.raw?.language);
  const isJson = language ? language === "json" : /^application\/(\S+\+)?json/.test(type);
  return { mode: "raw", text: isJson ? withoutComments(text(raw)) : text(raw), language };
}

function contentOf(body, type) {
  if (!body || body.disabled || !body[body.mode]) return undefined;
  const { mode, graphql, file } = body;
  if (mode === "raw") return rawOf(body, type);
  if (mode === "file") return { mode, text: text(file.src ?? file) };
  if (mode !== "graphql") return { mode, fields: enabledRows(body[mode]) };
  return { mode, text: text(graphql.query), variables: text(graphql.variables), operationName: text(graphql.operationName) };
}

/** A plain request as Python's `Outgoing`: all is text, and disabled rows are gone. */
function outgoing({ method, url, header, body, auth }) {
  const parameters = Object.entries(auth?.[auth.type] ?? {}).map(([key, value]) => [key, text(value)]);
  const rows = enabledRows(header);
  const type = rows.find((row) => row.key.toLowerCase() === "content-type");
  const content = contentOf(body, type?.value);
  // A form's own type beats another that was typed.
  const isOverruled = content?.mode === "urlencoded" && content.fields.length && !/^application\/x-www-form-urlencoded/.test(type?.value);
  return {
    method,
    url: String(new Url(url)),
    headers: rows.filter((row) => row !== type || !isOverruled),
    body: content,
    auth: auth ? { type: auth.type, parameters: Object.fromEntries(parameters) } : undefined,
  };
}

/** With its variables filled. The URL is filled as one text, since a value may hold a query. */
function resolved({ url, ...others }) {
  const plain = { ...fill(others), url: fill(String(new Url(url))) };
  plain.method = plain.method.toUpperCase();
  return { plain, outgoing: outgoing(plain) };
}

module.exports = { Body, Request, outgoing, resolved };
