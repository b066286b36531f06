// JSON Schema, drafts 4 to 7, for tv4, Ajv and `jsonSchema`. A script cannot call Python's validator.
const run = require("core/run");
const { typeOf } = require("core/inspect");
const { isEqual } = require("core/values");

const DATE = "\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])";
const TIME = "([01]\\d|2[0-3]):[0-5]\\d:([0-5]\\d|60)(\\.\\d+)?";
const ZONE = "(z|[+-]\\d\\d(:?\\d\\d)?)";
const OCTET = "(25[0-5]|2[0-4]\\d|[01]?\\d\\d?)";
const LABEL = "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?";
const FORMATS = {
  date: DATE,
  time: `${TIME}${ZONE}?`,
  "date-time": `${DATE}[t ]${TIME}${ZONE}`,
  email: `[\\w.!#$%&'*+/=?^\`{|}~-]+@${LABEL}(\\.${LABEL})*`,
  hostname: `${LABEL}(\\.${LABEL})*\\.?`,
  ipv4: `(${OCTET}\\.){3}${OCTET}`,
  ipv6: "([0-9a-f]{0,4}:){2,7}[0-9a-f.]*",
  uri: "[a-z][a-z0-9+.-]*:\\S*",
  url: "(https?|ftp)://\\S+",
  "uri-reference": "\\S*",
  "json-pointer": "(/([^~/]|~[01])*)*",
  uuid: "(urn:uuid:)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
};
// Bruno's validator knows these too. Postman's refuses a schema that has one.
const OPENAPI_FORMATS = {
  byte: "([a-z0-9+/]{4})*([a-z0-9+/]{2}==|[a-z0-9+/]{3}=)?",
  duration: "P(?=.)((\\d+Y)?(\\d+M)?(\\d+D)?(T(?=\\d)(\\d+H)?(\\d+M)?(\\d+S)?)?|\\d+W)",
  ...Object.fromEntries(["int32", "int64", "float", "double", "binary", "password"].map((name) => [name, "[^]*"])),
};

const hasType = (value, type) => (type === "integer" ? Number.isInteger(value) : typeOf(value) === type);
const sizeOf = (value) => (typeof value === "string" ? [...value] : Object.keys(value)).length;
const SIZES = { string: "Length", array: "Items", object: "Properties" };

class Validation {
  /** `known` has schemas by their ids. Without `formats`, a format is not checked. */
  constructor({ known = new Map(), formats = {}, missing, nullable }) {
    Object.assign(this, { known, formats, missing, nullable });
  }

  resolve(reference, root) {
    const [address, pointer = ""] = reference.split("#");
    const idOf = (schema) => String(schema.$id ?? schema.id ?? "").replace(/#$/, "");
    const beside = idOf(root).replace(/[^/]*$/, address);
    const document = !address || address === idOf(root) ? root : (this.known.get(address) ?? this.known.get(beside));
    const search = (node) =>
      node && typeof node === "object" ? (idOf(node) === reference ? node : Object.values(node).map(search).find(Boolean)) : undefined;
    const steps = decodeURIComponent(pointer).split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    const found = /^[^/]/.test(pointer) ? undefined : steps.reduce((node, step) => node?.[step], document);
    return [found ?? search(root), document ?? root];
  }

  check(schema, value, dataPath, root) {
    const found = [];
    const need = (holds, keyword, message, params = {}) => holds || found.push({ keyword, dataPath, message, params });
    const inner = (child, item = value, step) =>
      this.check(child, item, step === undefined ? dataPath : `${dataPath}/${step}`, root);
    const descend = (...given) => inner(...given).forEach((problem) => found.push(problem));
    const fits = (child, item) => !inner(child, item).length;
    need(schema !== false, "false schema", "boolean schema is false");
    if (!schema || typeof schema !== "object") return found;
    if (typeof schema.$ref === "string") {
      const [target, document] = this.resolve(schema.$ref, root);
      if (target !== undefined) return this.check(target, value, dataPath, document);
      if (!this.missing) throw new Error(`can't resolve reference ${schema.$ref}`);
      this.missing.push(schema.$ref);
      return found;
    }
    const types = [schema.type ?? []].flat().concat(this.nullable && schema.nullable ? "null" : []);
    need(!schema.type || types.some((type) => hasType(value, type)), "type", `should be ${types}`);
    need(!schema.enum || schema.enum.some((each) => isEqual(each, value)), "enum", "should be equal to one of the allowed values");
    need(!("const" in schema) || isEqual(schema.const, value), "const", "should be equal to constant");
    for (const child of schema.allOf ?? []) descend(child);
    need(!schema.anyOf || schema.anyOf.some((child) => fits(child)), "anyOf", "should match some schema in anyOf");
    need(!schema.oneOf || schema.oneOf.filter((child) => fits(child)).length === 1, "oneOf", "should match exactly one schema in oneOf");
    need(schema.not === undefined || !fits(schema.not), "not", "should NOT be valid");
    if (schema.if !== undefined) descend(fits(schema.if) ? schema.then : schema.else);
    const type = typeOf(value);
    for (const [bound, sign] of SIZES[type] ? [["min", 1], ["max", -1]] : []) {
      const limit = schema[bound + SIZES[type]];
      need(limit === undefined || sign * (sizeOf(value) - limit) >= 0, bound + SIZES[type], `should have a ${bound}imum size of ${limit}`);
    }
    if (["number", "string", "array", "object"].includes(type)) this[type](schema, value, { need, descend, fits });
    return found;
  }

  number(schema, value, { need }) {
    const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
    const bits = this.formats && { int32: 31, int64: 63 }[schema.format];
    need(!bits || (Number.isInteger(value) && value >= -(2 ** bits) && value < 2 ** bits), "format", `should match format "${schema.format}"`);
    const above = exclusiveMinimum === true ? minimum : exclusiveMinimum;
    const below = exclusiveMaximum === true ? maximum : exclusiveMaximum;
    need(!(value < minimum), "minimum", `should be >= ${minimum}`);
    need(!(value > maximum), "maximum", `should be <= ${maximum}`);
    need(typeof above !== "number" || value > above, "exclusiveMinimum", `should be > ${above}`);
    need(typeof below !== "number" || value < below, "exclusiveMaximum", `should be < ${below}`);
    need(!multipleOf || Number.isInteger(value / multipleOf), "multipleOf", `should be multiple of ${multipleOf}`);
  }

  string({ pattern, format }, value, { need }) {
    need(!pattern || new RegExp(pattern).test(value), "pattern", `should match pattern "${pattern}"`);
    if (!format || !this.formats) return;
    const known = FORMATS[format] ?? OPENAPI_FORMATS[format];
    const rule = this.formats[format] ?? (known && new RegExp(`^(${known})$`, "i"));
    if (!rule) run.unsupported(`The schema format '${format}'`);
    need(typeof rule === "function" ? rule(value) : new RegExp(rule).test(value), "format", `should match format "${format}"`);
  }

  array({ items, additionalItems, contains, uniqueItems }, value, { need, descend, fits }) {
    value.forEach((item, index) => descend(Array.isArray(items) ? (items[index] ?? additionalItems) : items, item, index));
    need(contains === undefined || value.some((item) => fits(contains, item)), "contains", "should contain a valid item");
    const isFirst = (item, index) => value.findIndex((other) => isEqual(item, other)) === index;
    need(!uniqueItems || value.every(isFirst), "uniqueItems", "should NOT have duplicate items");
  }

  object(schema, value, { need, descend }) {
    const { properties = {}, patternProperties = {}, additionalProperties, dependencies = {} } = schema;
    const present = (name) =>
      need(value[name] !== undefined, "required", `should have required property '${name}'`, { missingProperty: name });
    if (Array.isArray(schema.required)) schema.required.forEach(present);
    for (const [name, item] of Object.entries(value)) {
      const own = Object.keys(patternProperties).filter((pattern) => new RegExp(pattern).test(name)).map((pattern) => patternProperties[pattern]);
      if (Object.hasOwn(properties, name)) own.push(properties[name]);
      if (!own.length && additionalProperties === false) {
        need(false, "additionalProperties", "should NOT have additional properties", { additionalProperty: name });
      } else for (const child of own.length ? own : [additionalProperties]) descend(child, item, name);
      descend(schema.propertyNames, name);
      if (Array.isArray(dependencies[name])) dependencies[name].forEach(present);
      else descend(dependencies[name]);
    }
  }
}

exports.problems = (schema, value, options = {}) => {
  if (!options.missing && typeof schema !== "boolean" && typeOf(schema) !== "object") {
    throw new Error("schema should be object or boolean");
  }
  return new Validation(options).check(schema, value, "", schema);
};

const TYPES = ["array", "boolean", "integer", "null", "number", "object", "string"];

/** Ajv refuses a schema with such a slip, which would otherwise check nothing. */
exports.requireSound = function requireSound(schema, isPostman) {
  if (typeof schema === "boolean") return;
  const isSound =
    typeOf(schema) === "object" &&
    [schema.type ?? []].flat().every((type) => TYPES.includes(type)) &&
    ["required", "enum", "allOf", "anyOf", "oneOf"].every((key) => !(key in schema) || Array.isArray(schema[key]));
  if (!isSound) throw new Error("schema is invalid");
  if (isPostman && Object.hasOwn(OPENAPI_FORMATS, schema.format)) throw new Error(`unknown format "${schema.format}" is used in schema`);
  const named = ["properties", "patternProperties", "definitions"].flatMap((key) => Object.values(schema[key] ?? {}));
  const listed = ["items", "additionalProperties", "allOf", "anyOf", "oneOf", "not"].flatMap((key) => schema[key] ?? []);
  [...named, ...listed].forEach((each) => requireSound(each, isPostman));
};
