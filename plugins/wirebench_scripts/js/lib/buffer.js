// Node's `Buffer`, as far as scripts use it: to turn text from one encoding into another.
const run = require("core/run");

const latin1 = {
  bytes: (text) => Uint8Array.from({ length: text.length }, (_, index) => text.charCodeAt(index)),
  text: (bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""),
};

const SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

function character(sequence) {
  try {
    return decodeURIComponent(escape(sequence));
  } catch {
    return "\ufffd";
  }
}

const utf8 = {
  bytes: (text) => latin1.bytes(unescape(encodeURIComponent(text.toWellFormed()))),
  text: (bytes) => latin1.text(bytes).replace(SEQUENCE, character),
};

const base64 = {
  bytes(text) {
    const digits = text.split("=")[0].replaceAll("-", "+").replaceAll("_", "/").replace(/[^A-Za-z0-9+/]/g, "");
    return Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
  },
  text: (bytes) => bytes.toBase64(),
};

const ENCODINGS = {
  utf8, base64, latin1, "utf-8": utf8, binary: latin1, ascii: latin1,
  base64url: { ...base64, text: (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true }) },
  hex: { bytes: (text) => Uint8Array.fromHex(/^([0-9a-f]{2})*/i.exec(text)[0]), text: (bytes) => bytes.toHex() },
};

const encoding = (name = "utf8") => ENCODINGS[name.toLowerCase()] ?? run.unsupported(`The encoding '${name}'`);

class Bytes extends Uint8Array {
  toString(name, start, end) { return encoding(name).text(this.subarray(start, end)); }
  toJSON() { return { type: "Buffer", data: [...this] }; }
  equals(other) { return this.toHex() === other.toHex(); }
}

function Buffer(value, name) {
  return new Bytes(typeof value === "string" ? encoding(name).bytes(value) : (value.data ?? value));
}

Object.assign(Buffer, {
  prototype: Bytes.prototype,
  from: Buffer,
  alloc: (size, filler = 0) => new Bytes(size).fill(filler),
  concat: (parts) => new Bytes(parts.flatMap((part) => [...part])),
  byteLength: (value, name) => Buffer(value, name).length,
  isBuffer: (value) => value instanceof Bytes,
});

exports.Buffer = run.partial("Buffer", Buffer);
