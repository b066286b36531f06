// `req`, over the plain request that goes from script to script.
const { withoutComments } = require("core/comments");
const run = require("core/run");
const { headerList, headerOf } = require("bruno/headers");

const COMMENT_LINE = /^[ \t]*\/\/.*\r?\n/gm;
const TYPES = {
  form: "application/x-www-form-urlencoded",
  multipart: "multipart/form-data",
  graphql: "application/json",
  file: "application/octet-stream",
};

function dataOf({ kind, text, fields, variables, contentType }) {
  if (kind === "graphql") return { query: text, variables: withoutComments(variables) || "{}" };
  if (kind === "form" || kind === "multipart") return fields;
  return contentType === "application/json" && kind === "raw" ? withoutComments(text.replace(COMMENT_LINE, "")) : text;
}

/** A saved request as scripts see it: its body is `data`, and a token is already a header. */
function prepared(saved) {
  if (saved.omitted) return saved;
  const { body, auth, ...others } = saved;
  const request = { ...others, auth: auth ?? { type: "none" }, omitted: [], mode: body?.kind };
  const { type, parameters } = request.auth;
  if (type === "bearer") request.headers.Authorization = `Bearer ${parameters.token ?? ""}`;
  if (type === "apikey" && !/^query/.test(parameters.placement) && parameters.key) {
    request.headers[parameters.key] = parameters.value ?? "";
  }
  if (body && (body.text || body.contentType !== "application/json")) {
    request.data = dataOf(body);
    if (headerOf(request.headers, "content-type") === undefined || (body.kind === "file" && body.contentType)) {
      request.headers["content-type"] = body.contentType || TYPES[body.kind];
    }
  }
  return request;
}

const isJson = (headers) => /^[^;]*json/i.test(headerOf(headers, "content-type") ?? "");

function parsed(text) {
  try {
    return typeof text === "string" ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

const URL_PARTS = /^(?:[^/?#]*:\/\/)?(?:[^/?#]*@)?([^/?#]*)([^?#]*)\??([^#]*)/;
const withPathParams = (path, values) =>
  path.replace(/(?<=\/):([^/]+)|(?<=\([^/)]*):(\w+)/g, (whole, name, inner) =>
    String(values[name ?? inner] ?? "").trim() ? values[name ?? inner] : whole);

function api(request) {
  const setter = (name) => (value) => void (request[name] = req[name] = value);
  const part = (index) => URL_PARTS.exec(request.url)[index];
  const req = {
    ...Object.fromEntries(["url", "method", "headers", "timeout", "name", "tags"].map((name) => [name, request[name]])),
    headerList: headerList(request),
    getUrl: () => request.url,
    getHost: () => part(1),
    getPath: () => withPathParams(part(2), request.pathParams),
    getQueryString: () => part(3),
    getPathParams: () => Object.entries(request.pathParams).map(([name, value]) => ({ name, value, type: "path" })),
    getMethod: () => request.method,
    getName: () => request.name,
    getTags: () => request.tags,
    getTimeout: () => request.timeout ?? undefined,
    getAuthMode: () => request.auth.type,
    getExecutionMode: () => "cli",
    getHeaders: () => request.headers,
    getHeader: (name) => request.headers[name],
    getBody: ({ raw } = {}) => (!raw && isJson(request.headers) ? parsed(request.data) : request.data),
    setUrl: setter("url"),
    setMethod: setter("method"),
    setHeaders: setter("headers"),
    setTimeout: setter("timeout"),
    setMaxRedirects: setter("maxRedirects"),
    setHeader: (name, value) => void (request.headers[name] = value),
    deleteHeader: (name) => void (delete request.headers[name], request.omitted.push(String(name))),
    deleteHeaders: (names) => names.forEach(req.deleteHeader),
    disableParsingResponseJson: () => void (request.keepsText = true),
    setBody(data, { raw } = {}) {
      const isObject = data !== null && typeof data === "object";
      if (ArrayBuffer.isView(data)) run.unsupported("A body of bytes");
      request.data = !raw && isObject && isJson(request.headers) ? JSON.stringify(data) : data;
      request.mode = "raw";
      req.body = data;
    },
  };
  req.body = isJson(request.headers) ? req.getBody() : undefined;
  return run.lacking("req", req, ["onFail"]);
}

module.exports = { api, parsed, prepared, withPathParams };
