// The words about one value: what it is, what it equals, and how large it is.
const { typeOf } = require("core/inspect");
const { isEqual } = require("core/values");
const { Assertion, chainable, method, shown, word } = require("expect/assertion");

const STATES = {
  ok: Boolean,
  true: (value) => value === true,
  false: (value) => value === false,
  null: (value) => value === null,
  undefined: (value) => value === undefined,
  NaN: Number.isNaN,
  finite: Number.isFinite,
  extensible: Object.isExtensible,
  sealed: Object.isSealed,
  frozen: Object.isFrozen,
};
for (const [name, holds] of Object.entries(STATES)) {
  word(name, function (subject) {
    this.assert(holds(subject), () => `be ${name === "ok" ? "truthy" : name}`);
  });
}

word("exist exists", function (subject) {
  this.assert(subject !== null && subject !== undefined, () => "exist");
});

word("empty", function (subject) {
  if (subject === null || !["string", "object"].includes(typeof subject)) {
    this.reject(`.empty was passed non-string primitive ${shown(subject)}`);
  }
  const hasLength = ["string", "array", "set", "map"].includes(typeOf(subject));
  this.assert((hasLength ? lengthOf(this) : Object.keys(subject).length) === 0, () => "be empty");
});

chainable("a an", "article", function (subject, type) {
  this.assert(typeOf(subject) === type.toLowerCase(), () => `be ${/^[aeiou]/i.test(type) ? "an" : "a"} ${type}`);
});

function deeplyEqual(subject, expected) {
  this.assert(isEqual(subject, expected), () => `deeply equal ${shown(expected)}`);
}

method("eql eqls", 1, deeplyEqual);
method("equal equals eq", 1, function (subject, expected) {
  if (this.flags.deep) deeplyEqual.call(this, subject, expected);
  else this.assert(subject === expected, () => `equal ${shown(expected)}`);
});

function lengthOf(assertion) {
  const { subject } = assertion.flags;
  if (subject instanceof Map || subject instanceof Set) return subject.size;
  if (subject === null || subject === undefined || !("length" in Object(subject))) {
    assertion.reject(`expected ${shown(subject)} to have property 'length'`);
  }
  return subject.length;
}

chainable("length lengthOf", "length", function (subject, expected) {
  const length = lengthOf(this);
  this.assert(length == expected, () => `have a length of ${expected} but got ${length}`);
});

function comparison(names, count, holds) {
  const relation = names.split(" ")[0].replace(/least|most/, "at $&");
  method(names, count, function (subject, ...values) {
    const bounds = values.slice(0, count);
    const size = this.flags.length ? lengthOf(this) : subject;
    const type = typeOf(size);
    if (type !== "number" && type !== "date") this.reject(`expected ${shown(size)} to be a number or a date`);
    if (bounds.length < count || bounds.some((bound) => typeOf(bound) !== type)) {
      this.reject(`the argument to ${relation} must be a ${type}`);
    }
    const verb = this.flags.length ? "have a length" : "be";
    this.assert(holds(size, ...bounds), () => `${verb} ${relation} ${bounds.map(shown).join("..")}`);
  });
}

comparison("above gt greaterThan", 1, (size, bound) => size > bound);
comparison("least gte greaterThanOrEqual", 1, (size, bound) => size >= bound);
comparison("below lt lessThan", 1, (size, bound) => size < bound);
comparison("most lte lessThanOrEqual", 1, (size, bound) => size <= bound);
comparison("within", 2, (size, low, high) => size >= low && size <= high);

method("closeTo approximately", 2, function (subject, expected, delta) {
  if ([subject, expected, delta].some((value) => typeof value !== "number")) {
    this.reject("closeTo compares numbers only");
  }
  this.assert(Math.abs(subject - expected) <= delta, () => `be close to ${expected} +/- ${delta}`);
});

method("match matches", 1, function (subject, pattern) {
  this.assert(pattern.exec(subject), () => `match ${pattern}`);
});

method("string", 1, function (subject, part) {
  if (typeof subject !== "string") this.reject(`expected ${shown(subject)} to be a string`);
  this.assert(subject.includes(part), () => `contain ${shown(part)}`);
});

method("instanceof instanceOf", 1, function (subject, type) {
  this.assert(subject instanceof type, () => `be an instance of ${type.name}`);
});

method("satisfy satisfies", 1, function (subject, matcher) {
  this.assert(matcher(subject), () => `satisfy ${shown(matcher)}`);
});

method("respondTo respondsTo", 1, function (subject, name) {
  const holder = typeof subject === "function" && !this.flags.itself ? subject.prototype : subject;
  this.assert(typeof holder[name] === "function", () => `respond to ${shown(name)}`);
});

function fits(error, wanted) {
  if (typeof wanted === "function") return error instanceof wanted;
  if (wanted instanceof Error) return error === wanted;
  const message = String(error?.message ?? error);
  return wanted instanceof RegExp ? wanted.test(message) : message.includes(wanted ?? "");
}

method("throw throws Throw", 2, function (subject, kind, text) {
  if (typeof subject !== "function") this.reject(`expected ${shown(subject)} to be a function`);
  let hasThrown = false;
  try {
    subject();
  } catch (error) {
    hasThrown = fits(error, kind) && fits(error, text);
    this.flags.subject = error;
  }
  this.assert(hasThrown, () => "throw an error");
});

method("jsonSchema", 2, function (subject, schema, options) {
  const value = subject?.[Symbol.for("body")] ? subject.json() : subject;
  const { problems, requireSound } = require("lib/json-schema");
  requireSound(schema, this.constructor === Assertion && !options?.unknownFormats);
  const [first] = problems(schema, value);
  this.assert(!first, () => `satisfy the schema${first ? `: data${first.dataPath} ${first.message}` : ""}`);
});
