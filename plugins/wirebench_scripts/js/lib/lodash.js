// The parts of lodash that scripts use. Postman's global `_` is version 3, and `require` gives 4.
const run = require("core/run");
const { typeOf } = require("core/inspect");
const { isEqual, lookUp, stepsOf } = require("core/values");

const isObject = (value) => value === Object(value);
const isListLike = (value) => Array.isArray(value) || typeof value === "string";
const entries = (all) => (isListLike(all) ? [...all].map((value, index) => [index, value]) : Object.entries(all ?? {}));
const values = (all) => entries(all).map((entry) => entry[1]);
const list = (all) => (isListLike(all) ? [...all] : []);
const text = (value) => String(value ?? "");
const found = (value, path) => lookUp(value, isObject(value) && !Array.isArray(path) && path in value ? [path] : stepsOf(path));
const get = (value, path, fallback) => (found(value, path).value === undefined ? fallback : found(value, path).value);

function isMatch(value, wanted) {
  if (Array.isArray(wanted)) return Array.isArray(value) && wanted.every((part) => value.some((each) => isMatch(each, part)));
  if (typeOf(wanted) !== "object") return isEqual(value, wanted);
  return Object.keys(wanted).every((key) => isObject(value) && key in value && isMatch(value[key], wanted[key]));
}

/** A function, or one of its shorthands: a path, `[path, value]`, or a part of an object. */
function iteratee(given) {
  if (typeof given === "function") return given;
  if (given === undefined || given === null) return (value) => value;
  if (Array.isArray(given)) return (value) => isMatch(get(value, given[0]), given[1]);
  return isObject(given) ? (value) => isMatch(value, given) : (value) => get(value, given);
}

const onEntry = (all, given) => ([key, value]) => iteratee(given)(value, key, all);
const map = (all, change) => entries(all).map(onEntry(all, change));
const filter = (all, keeps) => entries(all).filter(onEntry(all, keeps)).map((entry) => entry[1]);
const each = (all, visit) => (entries(all).every((entry) => onEntry(all, visit)(entry) !== false), all);
const uniqBy = (all, key) => [...Map.groupBy(list(all), (value) => iteratee(key)(value)).values()].map((group) => group[0]);
const groupBy = (all, key) => ({ ...Object.groupBy(values(all), (value) => iteratee(key)(value)) });
const mapValues = (all, change) => Object.fromEntries(entries(all).map((entry) => [entry[0], onEntry(all, change)(entry)]));
const pickBy = (all, keeps) => Object.fromEntries(entries(all).filter(onEntry(all, keeps)));
const compare = (a, b) => (a === b ? 0 : a === undefined || a > b ? 1 : b === undefined || a < b ? -1 : 0);
const shuffle = (all) => orderBy(values(all).map((value) => [Math.random(), value]), 0).map((pair) => pair[1]);
const cloneDeep = (value) =>
  Array.isArray(value) ? value.map(cloneDeep) : typeOf(value) === "object" ? mapValues(value, cloneDeep) : value;

function orderBy(all, keys = [], orders = []) {
  const ways = ([keys].flat().length ? [keys].flat() : [undefined]).map(iteratee);
  const sign = (index) => ([orders].flat()[index] === "desc" ? -1 : 1);
  return values(all).sort((a, b) => ways.reduce((order, way, index) => order || sign(index) * compare(way(a), way(b)), 0));
}

function set(target, path, value) {
  const steps = stepsOf(path);
  const parent = steps.slice(0, -1).reduce(
    (node, step, index) => (isObject(node[step]) ? node[step] : (node[step] = /^\d+$/.test(steps[index + 1]) ? [] : {})), target);
  parent[steps.at(-1)] = value;
  return target;
}

function unset(target, path) {
  const steps = stepsOf(path);
  return delete lookUp(target, steps.slice(0, -1)).value?.[steps.at(-1)];
}

function merge(target, ...sources) {
  for (const [key, value] of sources.flatMap(entries)) {
    if (isObject(value) && isObject(target[key])) merge(target[key], value);
    else if (value !== undefined) target[key] = cloneDeep(value);
  }
  return target;
}

function random(...given) {
  const bounds = given.filter((value) => typeof value !== "boolean").map(Number);
  const [low, high] = (bounds.length > 1 ? bounds : [0, bounds[0] ?? 1]).sort((a, b) => a - b);
  const isWhole = !given.includes(true) && bounds.every(Number.isInteger);
  return low + (isWhole ? Math.floor(Math.random() * (high - low + 1)) : Math.random() * (high - low));
}

function range(start, end, step) {
  if (end === undefined) [start, end] = [0, start];
  step ??= end < start ? -1 : 1;
  return Array.from({ length: Math.ceil((end - start) / (step || 1)) }, (_, index) => start + index * step);
}

const words = (value) => (text(value).match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\d+/gu) ?? []).map((word) => word.toLowerCase());

const common = {
  get, set, unset, merge, cloneDeep, isEqual, isMatch, isObject, values, map, filter, each, groupBy,
  mapValues, random, range, shuffle, forEach: each, forOwn: each, forIn: each, toArray: values,
  assign: Object.assign, extend: Object.assign, isArray: Array.isArray, now: Date.now,
  isInteger: Number.isInteger, isFinite: Number.isFinite, isNaN: Number.isNaN,
  isNil: (value) => value === null || value === undefined,
  isPlainObject: (value) => typeOf(value) === "object",
  isEmpty: (value) => !(value?.size > 0 && value[Symbol.iterator]) && !entries(value).length,
  has: (value, path) => found(value, path).exists,
  keys: (all) => Object.keys(all ?? {}),
  size: (all) => entries(all).length,
  clone: (value) => (Array.isArray(value) ? [...value] : typeOf(value) === "object" ? { ...value } : value),
  defaults: (target, ...sources) => (sources.flatMap(entries).forEach(([key, value]) => target[key] === undefined && (target[key] = value)), target),
  pick: (all, ...paths) => paths.flat().reduce((kept, path) => (found(all, path).exists ? set(kept, path, get(all, path)) : kept), {}),
  omit: (all, ...paths) => paths.flat().reduce((kept, path) => (unset(kept, path), kept), cloneDeep(all ?? {})),
  find: (all, fits) => entries(all).find(onEntry(all, fits))?.[1],
  findLast: (all, fits) => entries(all).findLast(onEntry(all, fits))?.[1],
  findKey: (all, fits) => entries(all).find(onEntry(all, fits))?.[0],
  findIndex: (all, fits) => entries(all).findIndex(onEntry(all, fits)),
  some: (all, fits) => entries(all).some(onEntry(all, fits)),
  every: (all, fits) => entries(all).every(onEntry(all, fits)),
  reject: (all, drops) => filter(all, (...given) => !iteratee(drops)(...given)),
  reduce: (all, join, ...start) => values(all).reduce((sum, value, index) => join(sum, value, isListLike(all) ? index : Object.keys(all)[index]), ...start),
  remove(all, drops) {
    const dropped = filter(all, drops);
    all.splice(0, all.length, ...all.filter((value) => !dropped.includes(value)));
    return dropped;
  },
  countBy: (all, key) => mapValues(groupBy(all, key), "length"),
  sortBy: (all, ...keys) => orderBy(all, keys.flat()),
  includes: (all, part) => (typeof all === "string" ? all : values(all)).includes(part),
  indexOf: (all, value) => list(all).indexOf(value),
  first: (all) => list(all)[0],
  head: (all) => list(all)[0],
  last: (all) => list(all).at(-1),
  take: (all, count = 1) => list(all).slice(0, count),
  drop: (all, count = 1) => list(all).slice(count),
  chunk: (all, size = 1) => range(0, list(all).length, size).map((start) => all.slice(start, start + size)),
  compact: (all) => list(all).filter(Boolean),
  flatten: (all) => list(all).flat(),
  flattenDeep: (all) => list(all).flat(Infinity),
  uniq: (all) => uniqBy(all),
  union: (...lists) => uniqBy(lists.flatMap(list)),
  without: (all, ...others) => list(all).filter((value) => !others.includes(value)),
  difference: (all, ...others) => common.without(all, ...others.flat()),
  intersection: (all, ...others) => uniqBy(all).filter((value) => others.every((other) => list(other).includes(value))),
  sample: (all) => values(all)[random(values(all).length - 1)],
  times: (count, make) => range(count).map((index) => iteratee(make)(index)),
  sum: (all) => list(all).reduce((sum, value) => sum + (value ?? 0), 0),
  min: (all) => orderBy(all)[0],
  max: (all) => orderBy(all).at(-1),
  round: (value, places = 0) => Number(`${Math.round(`${value}e${places}`)}e${-places}`),
  inRange: (value, start, end = 0) => value >= Math.min(start, end) && value < Math.max(start, end),
  camelCase: (value) => words(value).map((word, index) => (index ? common.capitalize(word) : word)).join(""),
  snakeCase: (value) => words(value).join("_"),
  kebabCase: (value) => words(value).join("-"),
  capitalize: (value) => text(value).replace(/^./, (start) => start.toUpperCase()),
};
for (const type of ["String", "Number", "Boolean", "Function", "Date", "Null", "Undefined", "RegExp"]) {
  common[`is${type}`] = (value) => typeOf(value) === type.toLowerCase();
}
for (const name of ["startsWith", "endsWith", "repeat"]) common[name] = (value, ...rest) => text(value)[name](...rest);
common.trim = (value, others) => (typeof others === "string" ? run.unsupported("_.trim with characters") : text(value).trim());

function library(functions) {
  const wrap = (value, isExplicit) => {
    const chain = { value: () => value, valueOf: () => value, toJSON: () => value };
    for (const [name, act] of Object.entries(functions)) {
      chain[name] = (...rest) => {
        const result = act(value, ...rest);
        const isFinal = !isExplicit && (!isObject(result) || /^(find|get|first|head|last|reduce|m[ia][nx]|sample$)/.test(name));
        return isFinal ? result : wrap(result, isExplicit);
      };
    }
    return run.partial("_(...)", chain);
  };
  return run.partial("_", Object.assign((value) => wrap(value), functions, { chain: (value) => wrap(value, true) }));
}

// Version 3 also takes a key and a value as two arguments, and a key for these four.
const withPair = (name) => (all, key, ...value) => common[name](all, value.length && typeof key === "string" ? [key, value[0]] : key);

exports.version3 = library({
  ...common,
  ...Object.fromEntries(["find", "findIndex", "filter", "reject", "some", "every"].map((name) => [name, withPair(name)])),
  uniq: uniqBy,
  min: (all, key) => orderBy(all, key)[0],
  max: (all, key) => orderBy(all, key, "desc")[0],
  sum: (all, key) => common.sum(map(all, key)),
  sample: (all, count) => (count === undefined ? common.sample(all) : shuffle(all).slice(0, count)),
  pluck: map, where: filter, findWhere: common.find, contains: common.includes, any: common.some, all: common.every,
  sortByOrder: orderBy, pairs: entries,
});

exports.version4 = library({
  ...common,
  orderBy, pickBy, uniqBy, toPairs: entries, entries, fromPairs: Object.fromEntries, toString: text, toNumber: Number,
  omitBy: (all, drops) => pickBy(all, (...given) => !iteratee(drops)(...given)),
  keyBy: (all, key) => mapValues(groupBy(all, key), common.last),
  flatMap: (all, change) => map(all, change).flat(),
  sumBy: (all, key) => common.sum(map(all, key)),
  minBy: (all, key) => orderBy(all, key)[0],
  maxBy: (all, key) => orderBy(all, key, "desc")[0],
  sampleSize: (all, count = 1) => shuffle(all).slice(0, count),
  concat: (...parts) => [].concat(...parts),
  join: (all, separator) => list(all).join(separator),
  capitalize: (value) => common.capitalize(text(value).toLowerCase()),
  toLower: (value) => text(value).toLowerCase(),
  toUpper: (value) => text(value).toUpperCase(),
  ...Object.fromEntries(["padStart", "padEnd", "split", "replace"].map((name) => [name, (value, ...rest) => text(value)[name](...rest)])),
});
