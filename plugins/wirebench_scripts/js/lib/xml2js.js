// XML as objects, in the shape that xml2js gives. No DTD is read, so no entity is expanded.
const run = require("core/run");

const TOKEN = /<!--[^]*?-->|<\?[^]*?\?>|<!DOCTYPE[^>[]*(?:\[[^]*?\])?\s*>|<!\[CDATA\[([^]*?)\]\]>|<\/([^\s>]+)\s*>|<([^\s/<>!]+)((?:\s+[^\s=/>]+\s*=\s*(?:"[^"]*"|'[^']*'))*)\s*(\/?)>|([^<]+)|(<)/gi;
const ATTRIBUTE = /([^\s=]+)\s*=\s*(["'])([^]*?)\2/g;
const ENTITIES = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'", nbsp: "\xa0" };
const DEFAULTS = {
  explicitArray: true, explicitRoot: true, explicitCharkey: false, trim: false, normalize: false,
  normalizeTags: false, ignoreAttrs: false, mergeAttrs: false, async: false, attrkey: "$", charkey: "_",
  emptyTag: "", tagNameProcessors: [], attrNameProcessors: [], valueProcessors: [], attrValueProcessors: [],
};

const unescaped = (text) =>
  text.replace(/&(#x?)?(\w+);/g, (whole, number, name) =>
    number ? String.fromCodePoint(parseInt(name, number === "#" ? 10 : 16)) : (ENTITIES[name] ?? whole));
const processed = (value, processors, name) => processors.reduce((each, change) => change(each, name), value);

function parse(source, given = {}) {
  for (const name of Object.keys(given)) if (given[name] && !(name in DEFAULTS)) run.unsupported(`xml2js's option ${name}`);
  const options = { ...DEFAULTS, ...given };
  const add = (fields, key, value) => {
    if (!Object.hasOwn(fields, key)) fields[key] = options.explicitArray ? [value] : value;
    else if (Array.isArray(fields[key])) fields[key].push(value);
    else fields[key] = [fields[key], value];
  };
  const opened = (name, attributes) => {
    const fields = {};
    for (const [, key, , text] of options.ignoreAttrs ? [] : attributes.matchAll(ATTRIBUTE)) {
      const pair = [processed(key, options.attrNameProcessors), processed(unescaped(text), options.attrValueProcessors, key)];
      if (options.mergeAttrs) add(fields, ...pair);
      else (fields[options.attrkey] ??= {})[pair[0]] = pair[1];
    }
    return { name, fields, text: "" };
  };
  const valueOf = ({ name, fields, text }) => {
    const isBare = !Object.keys(fields).length;
    if (!text.trim()) return isBare ? options.emptyTag || text : fields;
    if (options.normalize) text = text.replace(/\s{2,}/g, " ");
    text = processed(options.trim || options.normalize ? text.trim() : text, options.valueProcessors, name);
    return isBare && !options.explicitCharkey ? text : { [options.charkey]: text, ...fields };
  };
  const open = [];
  for (const [, cdata, end, start, attributes, isEmpty, text, stray] of String(source).matchAll(TOKEN)) {
    if (stray || (!open.length && text?.trim()) || (end && end !== open.at(-1)?.name)) throw new Error("The XML is not well-formed");
    if (start) open.push(opened(start, attributes));
    else if (open.length) open.at(-1).text += cdata ?? unescaped(text ?? "");
    if (!end && !isEmpty) continue;
    const element = open.pop();
    const name = processed(options.normalizeTags ? element.name.toLowerCase() : element.name, options.tagNameProcessors);
    if (!open.length) return options.explicitRoot ? { [name]: valueOf(element) } : valueOf(element);
    add(open.at(-1).fields, name, valueOf(element));
  }
  if (open.length) throw new Error("Unclosed root tag");
  return null;
}

function parseString(source, options, callback = options) {
  let result;
  try {
    result = parse(source, callback === options ? {} : options);
  } catch (error) {
    return void callback(error);
  }
  callback(null, result);
}

const parseStringPromise = (source, options) => new Promise((resolve) => resolve(parse(source, options)));

function Parser(options = {}) {
  this.parseString = (source, callback) => parseString(source, options, callback);
  this.parseStringPromise = (source) => parseStringPromise(source, options);
}

const processors = {
  stripPrefix: (name) => name.replace(/^(?!xmlns).*:/, ""),
  normalize: (name) => name.toLowerCase(),
  firstCharLowerCase: (name) => name.charAt(0).toLowerCase() + name.slice(1),
  parseNumbers: (text) => (isNaN(text) ? text : Number(text)),
  parseBooleans: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : text),
};

exports.xml2js = run.partial("xml2js", { Parser, parseString, parseStringPromise, processors });
exports.xml2Json = (source) => {
  let result;
  parseString(source, { explicitArray: false, trim: true }, (_, parsed) => (result = parsed));
  return result;
};
