// Bruno's API, over a project's request.
const { grant, urlEdits, withQuery } = require("project/grants");
const layer = require("bruno/layer");
const { prepared } = require("bruno/request");

const text = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));

function savedOf({ request, name, tags }) {
  const { method, headers, body, form } = request;
  const contentType = /^\s*[[{]/.test(body) ? "application/json" : /^\s*</.test(body) ? "application/xml" : "text/plain";
  const fields = form?.map(([key, value]) => ({ name: key, value }));
  const content = form ? { kind: "form", fields } : body === null ? null : { kind: "raw", text: body, contentType };
  const url = withQuery(request);
  return { name, tags, method, url, pathParams: {}, headers: Object.fromEntries(headers), disabledHeaders: {}, body: content };
}

function partsOf({ method, url, headers, data }) {
  const type = Object.entries(headers).find(([name]) => name.toLowerCase() === "content-type")?.[1];
  const isForm = data && typeof data === "object" && /x-www-form-urlencoded/i.test(type);
  const fields = isForm && (Array.isArray(data) ? data.map(({ name, value }) => [name, value]) : Object.entries(data));
  const isSet = ([, value]) => value !== undefined && value !== null && value !== false;
  return {
    method: String(method).toUpperCase(),
    url: String(url),
    headers: Object.entries(headers).filter(isSet).map(([name, value]) => [name, text(value)]),
    body: isForm || data === undefined || data === null ? null : text(data),
    form: isForm ? fields.map(([name, value]) => [name, text(value)]) : null,
  };
}

exports.begin = (given) => {
  const secrets = grant(given);
  const [iterationIndex, totalIterations] = given.iteration;
  const request = prepared(savedOf(given));
  const before = partsOf(request);
  const own = layer.begin({ ...given, request, iterationIndex, totalIterations, collectionName: given.location[0] });
  own.globals.secrets = secrets;
  // An imported `assert` row reads its variables with this, which gives 7 for "7" as Bruno does.
  own.globals.operand = require("bruno/asserts").operand;
  function end() {
    const { request: edited, ...output } = own.end();
    return edited && !given.response ? { ...output, edits: urlEdits(before, partsOf(edited)) } : output;
  }
  return { ...own, end };
};
