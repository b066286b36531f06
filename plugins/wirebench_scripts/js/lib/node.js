// The parts of Node's own modules that scripts use.
const { inspect } = require("core/inspect");
const run = require("core/run");

const querystring = {
  escape: encodeURIComponent,
  unescape: decodeURIComponent,
  stringify: (fields = {}) =>
    Object.entries(fields)
      .flatMap(([name, value]) => [value].flat().map((each) => [name, typeof each === "object" ? "" : (each ?? "")]))
      .map((pair) => pair.map(encodeURIComponent).join("="))
      .join("&"),
  parse(text = "") {
    const fields = {};
    for (const [, ...pair] of text.replaceAll("+", " ").matchAll(/([^&=]+)=?([^&]*)/g)) {
      const [name, value] = pair.map((part) => part.replace(/(%[0-9a-f]{2})+/gi, decodeURIComponent));
      fields[name] = Object.hasOwn(fields, name) ? [fields[name], value].flat() : value;
    }
    return fields;
  },
};

const URL_PARTS = /^([a-z][a-z0-9+.-]*:)?(?:\/\/(?:([^/?#]*)@)?((\[[^\]]*\]|[^/?#:]*)(?::(\d+))?))?([^?#]*)(\?[^#]*)?(#.*)?/i;

function parse(href, parsesQuery) {
  const [protocol, auth, host, hostname, port, given, search, hash] = URL_PARTS.exec(href).slice(1).map((part) => part || null);
  const pathname = given ?? (host && "/");
  const query = parsesQuery ? querystring.parse(search?.slice(1)) : (search?.slice(1) ?? null);
  return { protocol, auth, host, hostname, port, pathname, search, query, hash, path: (pathname ?? "") + (search ?? ""), href };
}

function format(template, ...values) {
  const text = (value) => (typeof value === "string" ? value : inspect(value));
  const kinds = { s: text, d: Number, f: parseFloat, i: parseInt, j: JSON.stringify, o: inspect, O: inspect };
  const filled = text(template).replace(/%([sdfijoO%])/g, (whole, kind) =>
    kind === "%" ? kind : values.length ? kinds[kind](values.shift()) : whole);
  return [filled, ...values.map(text)].join(" ");
}

/** `seed` is random text from Python, since `Math.random` will not do for a key. */
exports.cryptoOf = (seed) => {
  const { Buffer } = require("lib/buffer");
  let count = 0;
  const block = () => require("lib/hashes").HASHES.sha256(Buffer.from(`${seed ?? run.unsupported("crypto")} ${count++}`));
  const randomBytes = (size) => Buffer.from(Buffer.concat(Array.from({ length: Math.ceil(size / 32) }, block)).subarray(0, size));
  const getRandomValues = (array) => (new Uint8Array(array.buffer, array.byteOffset).set(randomBytes(array.byteLength)), array);
  return run.partial("crypto", { randomBytes, getRandomValues });
};

exports.querystring = run.partial("querystring", querystring);
exports.url = run.partial("url", { parse });
exports.util = run.partial("util", { format, inspect });
