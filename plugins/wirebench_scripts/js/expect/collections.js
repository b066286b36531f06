// The words about what a value holds: members, keys and properties.
const { typeOf } = require("core/inspect");
const { isEqual, lookUp, stepsOf } = require("core/values");
const { chainable, method, shown } = require("expect/assertion");

const sameness = (flags) => (flags.deep ? isEqual : (a, b) => a === b);

function propertyOf(subject, name, flags) {
  if (flags.own && !Object.hasOwn(subject, name)) return { exists: false };
  return lookUp(subject, flags.nested ? stepsOf(name) : [name]);
}

function includes(assertion, subject, part) {
  const same = sameness(assertion.flags);
  const type = typeOf(subject);
  if (type === "string") return subject.indexOf(part) !== -1;
  if (["array", "set", "map"].includes(type)) return [...subject.values()].some((each) => same(each, part));
  if (part !== Object(part) || subject === null || subject === undefined) {
    assertion.reject(`the given combination of arguments (${type} and ${typeOf(part)}) is invalid for this assertion`);
  }
  return Object.keys(part).every((name) => {
    const found = propertyOf(subject, name, assertion.flags);
    return found.exists && same(found.value, part[name]);
  });
}

chainable("include includes contain contains", "contains", function (subject, part) {
  this.assert(includes(this, subject, part), () => `include ${shown(part)}`);
});

function property(subject, name, ...expected) {
  if (subject === null || subject === undefined) this.reject("Target cannot be null or undefined.");
  if (!["string", "number", "symbol"].includes(typeof name)) {
    this.reject("the argument to property must be a string, number, or symbol");
  }
  const { exists, value } = propertyOf(subject, name, this.flags);
  const holds = exists && (!expected.length || sameness(this.flags)(value, expected[0]));
  const detail = () => (exists && expected.length ? ` of ${shown(expected[0])}, but got ${shown(value)}` : "");
  this.assert(holds, () => `have property ${shown(name)}${detail()}`);
  this.flags.subject = value;
}

method("property", 2, property);
method("ownProperty haveOwnProperty", 2, function (...values) {
  this.flags.own = true;
  property.apply(this, values);
});

method("keys key", Infinity, function (subject, ...values) {
  const isKeyed = subject instanceof Map || subject instanceof Set;
  const actual = isKeyed ? [...subject.keys()] : Object.keys(subject);
  const listed = typeOf(values[0]) === "object" && !isKeyed ? Object.keys(values[0]) : values.flat();
  const wanted = isKeyed ? listed : listed.map(String);
  if (!wanted.length) this.reject("keys required");
  const { any, contains } = this.flags;
  const has = (key) => actual.some((each) => sameness(this.flags)(each, key));
  const holds = any ? wanted.some(has) : wanted.every(has) && (contains || wanted.length === actual.length);
  this.assert(holds, () => `${contains ? "contain" : "have"} ${any ? "any of the " : ""}keys ${shown(wanted)}`);
});

method("members", 1, function (subject, wanted) {
  for (const list of [subject, wanted]) {
    if (!Array.isArray(list)) this.reject(`expected ${shown(list)} to be an array`);
  }
  const { contains, ordered } = this.flags;
  const same = sameness(this.flags);
  const left = [...subject];
  const isFound = (member, position) => {
    if (ordered) return same(member, subject[position]);
    const index = left.findIndex((each) => same(member, each));
    if (index >= 0 && !contains) left.splice(index, 1);
    return index >= 0;
  };
  const holds = (contains || subject.length === wanted.length) && wanted.every(isFound);
  this.assert(holds, () => `${contains ? "be a superset of" : "have the same members as"} ${shown(wanted)}`);
});

method("oneOf", 1, function (subject, list) {
  if (!Array.isArray(list)) this.reject(`expected ${shown(list)} to be an array`);
  const { contains } = this.flags;
  const fits = (each) => (contains ? subject.indexOf(each) !== -1 : sameness(this.flags)(subject, each));
  this.assert(list.some(fits), () => `${contains ? "contain" : "be"} one of ${shown(list)}`);
});
