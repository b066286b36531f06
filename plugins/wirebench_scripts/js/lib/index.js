// What a script can `require`.
const run = require("core/run");

const LIBRARIES = {
  ajv: () => require("lib/validators").Ajv,
  assert: () => require("expect/assert"),
  atob: () => (text) => require("lib/buffer").Buffer.from(String(text), "base64").toString("latin1"),
  btoa: () => (text) => require("lib/buffer").Buffer.from(String(text), "latin1").toString("base64"),
  buffer: () => require("lib/buffer"),
  chai: () => run.partial("chai", { expect: require("expect/index").expect, assert: require("expect/assert") }),
  "crypto-js": () => require("lib/crypto-js"),
  lodash: () => require("lib/lodash").version4,
  moment: () => require("lib/moment"),
  "postman-collection": () => {
    const { Request, Body } = require("postman/request");
    return run.partial("postman-collection", { Request, RequestBody: Body, ...require("postman/url") });
  },
  querystring: () => require("lib/node").querystring,
  tv4: () => require("lib/validators").tv4,
  url: () => require("lib/node").url,
  util: () => require("lib/node").util,
  uuid: () => require("lib/uuid"),
  xml2js: () => require("lib/xml2js").xml2js,
};

exports.load = (name) =>
  Object.hasOwn(LIBRARIES, name) ? LIBRARIES[name]() : run.unsupported(`The library '${name}'`);
