// The `expect` of Wirebench's own API.
const run = require("core/run");
const { inspect } = require("core/inspect");
const { isEqual, lookUp, stepsOf } = require("core/values");
const { AssertionError } = require("expect/assertion");

function ofType(value, ...types) {
  if (types.includes(Array.isArray(value) ? "array" : typeof value)) return value;
  throw new AssertionError(`expected ${inspect(value)} to be of the type ${types.join(" or ")}`);
}

// A value of the wrong type fails with `not` too.
const MATCHERS = {
  toBe: Object.is,
  toEqual: isEqual,
  toBeDefined: (value) => value !== undefined,
  toBeUndefined: (value) => value === undefined,
  toBeNull: (value) => value === null,
  toBeTruthy: (value) => Boolean(value),
  toBeFalsy: (value) => !value,
  toContain: (value, part) => ofType(value, "string", "array").includes(part),
  toMatch: (value, pattern) => (typeof pattern === "string" ? ofType(value, "string").includes(pattern) : ofType(value, "string").search(pattern) >= 0),
  toBeGreaterThan: (value, bound) => ofType(value, "number", "bigint") > bound,
  toBeLessThan: (value, bound) => ofType(value, "number", "bigint") < bound,
  toHaveLength: (value, length) => ofType(value, "string", "array").length === length,
  toHaveProperty(value, path, ...wanted) {
    const found = lookUp(value, stepsOf(path));
    return found.exists && (!wanted.length || isEqual(found.value, wanted[0]));
  },
};

function matchers(value, isNegated) {
  const matcher = (name, holds) => (...given) => {
    if (holds(value, ...given) !== isNegated) return;
    const words = name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
    const claim = [words, ...given.map((each) => inspect(each))].join(" ");
    throw new AssertionError(`expected ${inspect(value)} ${isNegated ? "not " : ""}${claim}`);
  };
  const all = Object.fromEntries(Object.entries(MATCHERS).map(([name, holds]) => [name, matcher(name, holds)]));
  return run.partial("expect(...)", Object.defineProperty(all, "not", { get: () => matchers(value, !isNegated) }));
}

exports.expect = (value) => matchers(value, false);
