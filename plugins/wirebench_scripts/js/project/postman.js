// Postman's API, over a project's request.
const { grant, urlEdits, withQuery } = require("project/grants");
const layer = require("postman/layer");
const { Request, outgoing } = require("postman/request");

const rows = (pairs) => pairs.map(([key, value]) => ({ key, value }));
const pairs = (fields) => fields.map(({ key, value }) => [key, value]);

function plainOf(request) {
  const { method, headers, body, form } = request;
  const content = form ? { mode: "urlencoded", urlencoded: rows(form) } : body === null ? undefined : { mode: "raw", raw: body };
  return new Request({ method, url: withQuery(request), header: rows(headers), body: content }).plain();
}

function partsOf(plain) {
  const { method, url, headers, body, auth } = outgoing(plain);
  const isKnown = !body || ["raw", "urlencoded"].includes(body.mode);
  return {
    method,
    url,
    headers: pairs(headers),
    body: body?.mode === "raw" ? body.text : null,
    form: body?.mode === "urlencoded" ? pairs(body.fields) : null,
    other: [auth, isKnown || body],
  };
}

exports.begin = (given) => {
  const secrets = grant(given);
  const [iteration, iterationCount] = given.iteration;
  const request = plainOf(given.request);
  const own = layer.begin({
    ...given,
    request,
    event: given.response ? "test" : "prerequest",
    info: { requestName: given.name, location: given.location, iteration, iterationCount },
  });
  own.globals.secrets = secrets;
  function end() {
    const { request: edited, ...output } = own.end();
    return edited ? { ...output, edits: urlEdits(partsOf(request), partsOf(edited)) } : output;
  }
  return { ...own, end };
};
