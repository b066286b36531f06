// A request of a collection or of a script, as Python's `Outgoing` and its settings.
const run = require("core/run");
const { headerOf } = require("bruno/headers");
const { prepared, withPathParams } = require("bruno/request");
const { fill, interpolate } = require("bruno/variables");

const MAX_REDIRECTS = 5;
const FORM = /^application\/x-www-form-urlencoded/i;
const AUTH_TYPES = ["none", "basic", "bearer", "apikey", "digest", "ntlm"];

const text = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
const isSet = ([, value]) => value !== undefined && value !== null && value !== false;
const inForm = (value) => encodeURIComponent(value).replace(/[!'()~]/g, escape).replaceAll("~", "%7E");
const pairsOf = (data) =>
  Array.isArray(data)
    ? data.map((field) => [field.name, field.value])
    : Object.entries(data).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
const formOf = (data, space = "+") =>
  pairsOf(data).map(([name, value]) => `${inForm(name)}=${inForm(text(value ?? ""))}`).join("&").replaceAll("%20", space);

function contentOf({ mode, data, headers }) {
  const type = headerOf(headers, "content-type") ?? "";
  if (data === undefined || data === null || data === "") return undefined;
  if (mode === "file") return { mode, text: data };
  if (mode === "graphql") return { mode: "raw", text: text({ ...data, variables: JSON.parse(data.variables) }) };
  if (typeof data === "object" && FORM.test(type)) return { mode: "raw", text: formOf(data, Array.isArray(data) ? "+" : "%20") };
  if (Array.isArray(data) && /^multipart\//i.test(type)) {
    const field = ({ name, value, type: kind, contentType }) =>
      ({ key: text(name), contentType: text(contentType ?? ""), ...(kind === "file" ? { files: [value].flat() } : { value: text(value) }) });
    return { mode: "formdata", fields: data.map(field) };
  }
  // Bruno sends a body that is not JSON as one JSON string. Here it goes as it was typed.
  if (typeof data === "string" && /^[^;]*json/i.test(type)) return { mode: "raw", text: data.trim() };
  return { mode: "raw", text: text(data), language: typeof data === "object" ? "json" : "" };
}

/** A key that is already a header goes as auth all the same, so that it is masked. */
function loginOf({ auth: { type, parameters = {} }, headers }) {
  if (!AUTH_TYPES.includes(type)) run.unsupported(`The auth type '${type}'`);
  if (type === "none" || type === "bearer") return undefined;
  if (type !== "apikey") return { type, parameters };
  if (/^query/.test(parameters.placement)) return { type, parameters: { ...parameters, in: "query" } };
  const value = headers[parameters.key];
  return value ? { type, parameters: { key: parameters.key, value: text(value) } } : undefined;
}

function encodedQuery(query) {
  const field = (each) => each.replace(/^([^=]*)(=?)([^]*)/, (_, name, sign, value) => encodeURIComponent(name) + sign + encodeURIComponent(value));
  return query.split("&").map(field).join("&");
}

function urlOf({ url, pathParams = {}, encodeUrl }) {
  const [, path, query] = /^([^?#]*)(?:\?([^#]*))?/.exec(url);
  return withPathParams(path, pathParams) + (query ? `?${encodeUrl ? encodedQuery(query) : query}` : "");
}

function partsOf(request) {
  const { method, headers, timeout, omitted = [] } = request;
  const maxRedirects = request.maxRedirects ?? MAX_REDIRECTS;
  const rows = Object.entries(headers).filter(isSet).map(([key, value]) => ({ key, value: text(value) }));
  return {
    outgoing: { method: String(method).toUpperCase(), url: urlOf(request), headers: rows, body: contentOf(request), auth: loginOf(request) },
    settings: {
      timeoutMs: timeout > 0 ? Math.ceil(timeout) : undefined,
      ...(request.followRedirects === false || maxRedirects === 0 ? { followRedirects: false } : { maxRedirects }),
      omitHeaders: omitted.filter((name) => headerOf(headers, name) === undefined),
    },
  };
}

/** With its variables filled. */
exports.resolved = (given) => {
  const request = prepared(given);
  for (const name of ["headers", "data", "pathParams", "auth"]) request[name] = interpolate(request[name]);
  request.url = fill(String(request.url));
  const parts = partsOf(request);
  if (FORM.test(headerOf(request.headers, "content-type"))) request.data = parts.outgoing.body?.text;
  return { ...parts, request: { ...request, url: parts.outgoing.url, encodeUrl: false } };
};

/** From the options of axios, which `bru.sendRequest` takes too. */
exports.ofOptions = ({ url, baseURL = "", method = "GET", headers = {}, params, auth, data, timeout, maxRedirects }) => {
  const query = params ? formOf(params) : "";
  const whole = (/^\w+:\/\//.test(url) ? "" : baseURL) + url + (query && (url.includes("?") ? "&" : "?") + query);
  const isBare = typeof data === "string" && headerOf(headers, "content-type") === undefined;
  return partsOf({
    method, data, timeout, maxRedirects,
    url: whole,
    headers: isBare ? { ...headers, "Content-Type": "application/x-www-form-urlencoded" } : headers,
    auth: auth ? { type: "basic", parameters: { username: text(auth.username ?? ""), password: text(auth.password ?? "") } } : { type: "none" },
  });
};
