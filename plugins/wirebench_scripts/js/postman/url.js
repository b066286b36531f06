// A URL as Postman's SDK takes it apart. Any part may still hold `{{names}}`.
const { List } = require("postman/lists");

const PARTS = /^(?:([^/?#]*?):\/\/)?(?:([^/?#]*)@)?([^/?#]*?)(?::([^:/?#\]]*))?(\/[^?#]*)?(?:\?([^#]*))?(?:#([^]*))?$/;
const split = (parts, separator) => (typeof parts === "string" ? parts.split(separator) : parts);

function parse(text) {
  const [, protocol, login, host, port, path, query, hash] = PARTS.exec(text.trimStart());
  return { protocol, login, host, port, path, hash, query: query?.split("&").map((field) => field || { key: "" }) };
}

class Url {
  constructor(given) {
    this.update(given);
  }

  /** From a text, the SDK's parts, or our own `base` with a `query`. */
  update(given = "") {
    let parts = typeof given === "string" ? parse(given) : given;
    if (parts.base !== undefined) parts = { ...parse(parts.base), ...parts };
    else if (parts.raw && !parts.host) parts = parse(parts.raw);
    const { protocol, login, port, hash } = parts;
    Object.assign(this, { protocol, login, port, hash });
    // A dot in a `{{name}}` does not end a label.
    this.host = split(parts.host, /\.(?![^{]*\}\})/);
    this.path = typeof parts.path === "string" ? parts.path.replace(/^\//, "").split("/") : parts.path;
    this.query = new List(parts.query);
    this.variables = new List(parts.variables ?? parts.variable);
  }

  getHost() {
    return [this.host ?? []].flat().join(".");
  }

  getRemote() {
    return this.getHost() + (this.port ? `:${this.port}` : "");
  }

  getPath(unresolved) {
    const filled = (segment) =>
      String(segment ?? "").replace(/^:([^.]+)/, (whole, name) => this.variables.get(name) || whole);
    const segments = [this.path ?? []].flat();
    return `/${(unresolved ? segments : segments.map(filled)).join("/")}`;
  }

  getQueryString() {
    return this.query.toString();
  }

  getPathWithQuery(unresolved) {
    return this.getPath(unresolved) + (this.query.enabled().length ? `?${this.query}` : "");
  }

  addQueryParams(rows) {
    this.query.populate(typeof rows === "string" ? rows : [rows].flat());
  }

  removeQueryParams(rows) {
    for (const row of [rows].flat()) this.query.remove(row.key ?? row);
  }

  origin() {
    return (this.protocol ? `${this.protocol}://` : "") + (this.login ? `${this.login}@` : "") + this.getRemote();
  }

  toString() {
    const target = this.getPathWithQuery().slice(this.path ? 0 : 1);
    return this.origin() + target + (this.hash === undefined ? "" : `#${this.hash}`);
  }

  toJSON() {
    const { protocol, port, path, host } = this;
    return { protocol, port, path, host, query: this.query.toJSON(), variable: this.variables.toJSON() };
  }
}

module.exports = { Url };
