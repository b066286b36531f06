// `res`, from what `exchanges.response_of` makes.
const run = require("core/run");
const { headerList } = require("bruno/headers");
const { parsed } = require("bruno/request");

/** In the form that axios gives. */
function plain({ code, status, header, text }, keepsText) {
  const headers = {};
  for (const { key, value } of header) {
    const name = key.toLowerCase();
    if (name === "set-cookie") (headers[name] ??= []).push(value);
    else headers[name] = name in headers ? `${headers[name]}, ${value}` : value;
  }
  const body = text.replace(/^\ufeff/, "");
  return { status: code, statusText: status, headers, data: keepsText ? body : parsed(body) };
}

function member(value, name, isDeep) {
  if (Array.isArray(value)) {
    const found = value.flatMap((each) => member(each, name, isDeep) ?? []);
    return found.length ? found : undefined;
  }
  if (!value || typeof value !== "object") return undefined;
  if (!isDeep) return value[name];
  const found = Object.entries(value).flatMap(([key, each]) => (key === name ? each : member(each, name, true)) ?? []);
  return found.length ? found : undefined;
}

/** As in `res("order.items[?].id", fits)`: `..` looks at any depth, and `[?]` takes a function. */
function query(value, path, ...functions) {
  for (const [, dots, name, index] of path.matchAll(/(\.*)([^.[\]]+)|\[(\d+|\?)\]/g)) {
    if (name !== undefined) value = member(value, name.trim(), dots.length > 1);
    else if (index !== "?") value = Array.isArray(value) ? value[index] : Number(index) ? undefined : value;
    else {
      const given = functions.shift();
      const fits = typeof given === "function" ? given : (item) => Object.keys(given).every((key) => item[key] === given[key]);
      const found = [value].flat().flatMap((item) => {
        const result = fits(item);
        return result === true ? [item] : result === false || result === undefined || result === null ? [] : [result];
      });
      value = found.length ? found : undefined;
    }
    if (value === undefined) break;
  }
  return value;
}

function api(given, output) {
  const { response, request } = given;
  const { data, ...head } = plain(response, request.keepsText);
  const res = (...values) => query(res.body, ...values);
  Object.assign(res, head, {
    body: given.body ? given.body.value : data,
    url: response.url,
    responseTime: response.responseTime,
    headerList: headerList({ headers: head.headers }),
    getStatus: () => head.status,
    getStatusText: () => head.statusText,
    getHeaders: () => head.headers,
    getHeader: (name) => (typeof name === "string" ? head.headers[name.toLowerCase()] : null),
    getBody: () => res.body,
    getUrl: () => response.url,
    getResponseTime: () => response.responseTime,
    setBody: (body) => void (output.body = { value: (res.body = body) }),
    getSize() {
      const header = `HTTP/1.1 ${head.status} ${head.statusText}\r\n${res.headerList}\r\n`.length + res.headerList.count();
      return { header, body: response.size, total: header + response.size };
    },
  });
  return run.lacking("res", res, ["jq", "getDataBuffer"]);
}

module.exports = { api, plain };
