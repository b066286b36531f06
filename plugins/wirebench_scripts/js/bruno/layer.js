// Bruno's `bru`, `req`, `res`, `test` and `expect`.
//
// Given: `request`, `cookies`, `collectionName`, `environmentName`, `iterationIndex` and
// `totalIterations`, a random `seed`; after the send
// `response`, and perhaps `body`, `asserts` or `captures`.
// Output: `request` and `body` as the script left them, `cookies` to set, `next`, `skip` and `stop`.
const { watching } = require("core/rejections");
const run = require("core/run");
const timers = require("core/timers");
const { scope } = require("core/variables");
const asserts = require("bruno/asserts");
const request = require("bruno/request");
const response = require("bruno/response");
const variables = require("bruno/variables");

const ask = (question, output) =>
  new Promise((resolve, reject) =>
    run.send({ ...question, cookies: output.cookies.splice(0) }, (error, answer) => (error ? reject(error) : resolve(answer))));

function axiosOf(output, defaults = {}) {
  const send = watching(async (given, more) => {
    const options = { ...defaults, ...(typeof given === "string" ? { url: given, ...more } : given) };
    options.headers = { ...defaults.headers, ...options.headers };
    const answer = response.plain(await ask(require("bruno/outgoing").ofOptions(options), output));
    const accepts = options.validateStatus === undefined ? (status) => status >= 200 && status < 300 : options.validateStatus;
    if (!accepts || accepts(answer.status)) return answer;
    const error = new Error(`Request failed with status code ${answer.status}`);
    throw Object.assign(error, { isAxiosError: true, status: answer.status, response: answer });
  });
  const axios = Object.assign((...given) => send(...given), { request: send, create: (more) => axiosOf(output, more) });
  for (const method of ["get", "head", "delete", "options"]) axios[method] = (url, more) => send(url, { ...more, method });
  for (const method of ["post", "put", "patch"]) axios[method] = (url, data, more) => send(url, { ...more, method, data });
  return run.partial("axios", axios);
}

function bruOf(given, plain, output) {
  const setNextRequest = (name) => void (output.next = name === null || name === undefined ? name : String(name));
  const data = () => scope("data");
  let cookies;
  return run.partial("bru", {
    ...variables.api,
    setNextRequest,
    getEnvName: () => given.environmentName ?? undefined,
    getCollectionName: () => given.collectionName,
    isSafeMode: () => true,
    sleep: (milliseconds) => new Promise((resolve) => timers.globals.setTimeout(resolve, milliseconds)),
    // They only draw a tab in Bruno's window.
    visualize() {},
    clearVisualizations() {},
    utils: run.partial("bru.utils", { minifyJson: (json) => JSON.stringify(typeof json === "string" ? JSON.parse(json) : json) }),
    runner: {
      setNextRequest,
      skipRequest: () => void (output.skip = true),
      stopExecution: () => void (output.stop = true),
      iterationIndex: given.iterationIndex,
      totalIterations: given.totalIterations,
      iterationData: {
        get: (name) => (name ? data().get(name) : data().toObject()),
        has: (name) => data().has(name),
        set: (name, value) => data().set(String(name), value),
        unset: (name) => data().unset(name),
        stringify: () => JSON.stringify(data().toObject()),
      },
    },
    get cookies() {
      return (cookies ??= require("bruno/cookies").api(given.cookies, () => plain.url, output.cookies));
    },
    sendRequest(options, callback) {
      const sent = axiosOf(output)(options);
      return callback ? sent.then(async (answer) => (await callback(null, answer), answer), (error) => callback(error, null)) : sent;
    },
    runRequest: watching(async (file) => {
      const answer = await ask({ file: String(file), variables: variables.shared() }, output);
      variables.adopt(answer.variables);
      return answer.response ? { ...response.plain(answer.response), responseTime: answer.response.responseTime } : { status: "skipped", data: null };
    }),
  });
}

/** It can be awaited, and its function takes no callback. */
const test = (name, check) =>
  new Promise((resolve) =>
    run.test(name, () => {
      let result;
      try {
        return (result = check());
      } finally {
        Promise.resolve(result).then(() => resolve(), () => resolve());
      }
    }));

exports.begin = (given) => {
  const output = { cookies: [] };
  const plain = request.prepared(given.request);
  const made = {};
  const { expect } = asserts;
  const globals = {
    test,
    expect,
    get bru() { return (made.bru ??= bruOf(given, plain, output)); },
    get req() { return (made.req ??= request.api(plain)); },
    get assert() { return require("expect/assert"); },
    get crypto() { return (made.crypto ??= require("lib/node").cryptoOf(given.seed)); },
    get atob() { return require("lib/index").load("atob"); },
    get btoa() { return require("lib/index").load("btoa"); },
    get require() {
      const chai = run.partial("chai", { expect, get assert() { return globals.assert; } });
      return (made.require ??= require("bruno/modules").loader({ axios: axiosOf(output), chai }));
    },
  };
  if (given.response) globals.res = response.api(given, output);
  return {
    globals,
    isAsync: true,
    afterSource() {
      Object.entries(given.captures ?? {}).forEach(asserts.capture);
      given.asserts?.forEach(asserts.check);
    },
    end: () => (made.req ? { ...output, request: plain } : output),
  };
};
