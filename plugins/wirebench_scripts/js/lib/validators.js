// tv4 and Ajv 6, as two fronts of one validator.
const run = require("core/run");
const { problems, requireSound } = require("lib/json-schema");

const bare = (id) => String(id).replace(/#$/, "");

function freshApi() {
  const known = new Map();
  const api = {
    error: null,
    missing: [],
    valid: true,
    freshApi,
    addSchema: (id, schema = id) => void known.set(bare(schema === id ? schema.id : id), schema),
    getSchema: (id) => known.get(bare(id)),
    getSchemaUris: () => [...known.keys()],
    getMissingUris: () => api.missing,
    dropSchemas: () => known.clear(),
    reset: () => void Object.assign(api, { error: null, missing: [], valid: true }),
    validateMultiple(value, schema, _, bansUnknown) {
      if (bansUnknown) run.unsupported("tv4's banUnknownProperties");
      const missing = [];
      const whole = typeof schema === "string" ? { $ref: schema } : schema;
      const errors = problems(whole, value, { known, missing, formats: null });
      return { errors, missing, valid: !errors.length };
    },
    validateResult(...given) {
      const { errors, missing, valid } = api.validateMultiple(...given);
      return { error: errors[0] ?? null, missing, valid };
    },
    validate: (...given) => Object.assign(api, api.validateResult(...given)).valid,
  };
  return run.partial("tv4", api);
}

const ALTERING = ["coerceTypes", "removeAdditional", "useDefaults", "$data"];

function Ajv(options = {}) {
  for (const name of ALTERING) if (options[name]) run.unsupported(`Ajv's option ${name}`);
  const known = new Map();
  const formats = {};
  const lookUp = (schema) => (typeof schema === "string" ? { $ref: schema } : schema);
  const ajv = {
    errors: null,
    addSchema(schema, id) {
      for (const each of [schema].flat()) known.set(bare(id ?? each.$id ?? each.id), each);
      return front;
    },
    addFormat: (name, rule) => ((formats[name] = rule.validate ?? rule), front),
    getSchema: (id) => (known.has(id.split("#")[0]) ? ajv.compile(id) : undefined),
    compile(schema) {
      if (options.validateSchema !== false) requireSound(lookUp(schema));
      return function validate(value) {
        const found = problems(lookUp(schema), value, { known, nullable: options.nullable, formats: options.format === false ? null : formats });
        for (const each of options.jsonPointers ? [] : found) {
          each.dataPath = each.dataPath.replace(/\/(\d+)(?=\/|$)/g, "[$1]").replaceAll("/", ".");
        }
        validate.errors = found.length ? found.slice(0, options.allErrors ? undefined : 1) : null;
        return !found.length;
      };
    },
    validate(schema, value) {
      const validate = ajv.compile(schema);
      const isValid = validate(value);
      ajv.errors = validate.errors;
      return isValid;
    },
    errorsText: (errors = ajv.errors) => errors?.map((each) => `data${each.dataPath} ${each.message}`).join(", ") ?? "No errors",
  };
  const front = run.partial("ajv", ajv);
  return front;
}

module.exports = { Ajv, tv4: freshApi() };
