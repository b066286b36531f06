// Deep equality and property paths, for the assertion words and for lodash.
const { typeOf } = require("core/inspect");

function isEqual(a, b, seen = []) {
  if (Object.is(a, b)) return true;
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return false;
  const type = typeOf(a);
  if (type !== typeOf(b) || type === "error") return false;
  if (["date", "number", "string", "boolean"].includes(type)) return Object.is(a.valueOf(), b.valueOf());
  if (type === "regexp") return String(a) === String(b);
  if (type === "set" || type === "map") return isEqual([...a].sort(), [...b].sort(), seen);
  if (seen.some((pair) => pair[0] === a && pair[1] === b)) return true;
  const keys = Object.keys(a);
  if (keys.length !== Object.keys(b).length || (type === "array" && a.length !== b.length)) return false;
  const inner = [...seen, [a, b]];
  return keys.every((key) => Object.hasOwn(b, key) && isEqual(a[key], b[key], inner));
}

/** The keys of a path such as `a.b[0]["c.d"]`. */
function stepsOf(path) {
  if (Array.isArray(path)) return path;
  const found = String(path).matchAll(/\[(["'])(.*?)\1\]|((?:\\.|[^.[\]])+)/g);
  return [...found].map((step) => step[2] ?? step[3].replace(/\\(.)/g, "$1"));
}

function lookUp(value, steps) {
  for (const step of steps) {
    if (value === null || value === undefined || !(step in Object(value))) return { exists: false };
    value = value[step];
  }
  return { exists: true, value };
}

module.exports = { isEqual: (a, b) => isEqual(a, b), stepsOf, lookUp };
