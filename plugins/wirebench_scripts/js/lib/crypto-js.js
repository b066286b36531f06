// CryptoJS: its hashes, HMACs and encodings. It has no ciphers here.
const run = require("core/run");
const { Buffer } = require("lib/buffer");
const { HASHES, hmac } = require("lib/hashes");

class WordArray {
  constructor(bytes) {
    this.bytes = Buffer.from(bytes);
  }

  get sigBytes() { return this.bytes.length; }
  toString(encoder = enc.Hex) { return encoder.stringify(this); }
  clone() { return new WordArray(this.bytes); }

  get words() {
    const view = new DataView(Uint8Array.from([...this.bytes, 0, 0, 0]).buffer);
    return Array.from({ length: Math.ceil(this.sigBytes / 4) }, (_, index) => view.getInt32(index * 4));
  }

  concat(other) {
    this.bytes = Buffer.concat([this.bytes, other.bytes]);
    return this;
  }
}

const encoder = (name) => ({
  parse: (text) => new WordArray(Buffer.from(String(text), name)),
  stringify: (words) => words.bytes.toString(name),
});
const enc = {};
for (const name of ["Hex", "Base64", "Base64url", "Utf8", "Latin1"]) enc[name] = encoder(name);

const bytesOf = (value) => (typeof value === "string" ? Buffer.from(value) : value === undefined ? [] : value.bytes);

function create(words = [], size = words.length * 4) {
  if (!Array.isArray(words)) return new WordArray(words);
  return new WordArray(words.flatMap((word) => [word >>> 24, word >>> 16, word >>> 8, word]).slice(0, size));
}

const random = (size) => new WordArray(Array.from({ length: size }, () => Math.random() * 256));

function hasher(digest) {
  const seen = new WordArray([]);
  const api = {
    update: (part) => (seen.concat({ bytes: bytesOf(part) }), api),
    finalize: (part) => (api.update(part), new WordArray(digest(seen.bytes))),
  };
  return api;
}

const algo = { HMAC: { create: ({ name }, key) => hasher((bytes) => hmac(name, bytesOf(key), bytes)) } };
const CryptoJS = {
  enc: run.partial("CryptoJS.enc", enc),
  algo: run.partial("CryptoJS.algo", algo),
  lib: run.partial("CryptoJS.lib", { WordArray: { create, random } }),
};
for (const [name, hash] of Object.entries(HASHES)) {
  const title = name.toUpperCase();
  algo[title] = { name, create: () => hasher(hash) };
  CryptoJS[title] = (message) => new WordArray(hash(bytesOf(message)));
  CryptoJS[`Hmac${title}`] = (message, key) => new WordArray(hmac(name, Buffer.from(key.bytes ?? key), bytesOf(message)));
}

module.exports = run.partial("CryptoJS", CryptoJS);
